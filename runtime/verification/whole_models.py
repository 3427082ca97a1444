"""Tests two large ONNX models that have no control flow by running each whole, in ONNX Runtime.

Every node of such a model runs every time, so stepping would add nothing but time. It can only find them the
same. Whatever else happens is left to the stepped runs, which allow for rounding and locate a difference.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ...dialects import dialect_of
from ...graph import TOP, Graph, Output, PasslensError
from ...graph.control import Branch, Loop
from ...graph.dtypes import UNKNOWN
from ...graph.functions import add_result
from ...graph.wording import counted
from ..feeds import resolve_feeds, resolve_fetches
from ..frameworks.onnx_kernels import can_run_whole, run_whole
from ..values import plain_value
from .subject import Subject
from .verdict import Verdict

_FEWEST_NODES = 100
"""A smaller model is stepped, which is quick and also tries each changed node on its own."""
_MOST_WATCHED = 50


def applies_to(subject: Subject) -> bool:
    sides = ((subject.before, subject.old_nodes), (subject.after, subject.new_nodes))
    if subject.before.info.dialect != "onnx" or len(subject.old_nodes) < _FEWEST_NODES:
        return False
    controls = (dialect_of(graph).control(graph, node) for graph, nodes in sides for node in nodes)
    is_straight = not any(isinstance(control, Branch | Loop) for control in controls)
    feeds_only_inputs = all(subject.before[tensor.node].is_implicit for tensor in subject.fixed)
    return is_straight and feeds_only_inputs and all(can_run_whole(graph) for graph, _ in sides)


def same_as_wholes(subject: Subject, all_feeds: Sequence[Mapping[str, Any]]) -> Verdict | None:
    """They are compared at their outputs, and at changed nodes that have a counterpart."""
    before, after, request = subject.before, subject.after, subject.request
    terms = [(old, after[new]) for new, old in subject.edits.terms.items()]
    terms = [pair for pair in terms if not any(node.function or node.is_implicit for node in pair)]
    watched = terms[:_MOST_WATCHED]
    olds = [*resolve_fetches(before, subject.scope.before), *(old.out() for old, _ in watched)]
    news = [*resolve_fetches(after, subject.scope.after), *(new.out() for _, new in watched)]
    try:
        resolved = (resolve_feeds(before, feeds).items() for feeds in all_feeds)
        by_name = [{before.value_name(at): plain_value(value) for at, value in each} for each in resolved]
        was, now = (
            _results(graph, values, by_name, subject) for graph, values in ((before, olds), (after, news))
        )
    except PasslensError:
        return None
    ran = [(old, new) for old, new in zip(was, now, strict=True) if old is not None]
    if not ran or any(new is None or not all(map(request.tolerances.agree, old, new)) for old, new in ran):
        return None
    extent = f"{counted(len(ran), 'run')} of the whole models in ONNX Runtime, with its optimizers off"
    compared = f"Values were compared at {counted(len(watched), 'changed node')}, as well as at the outputs."
    evidence = (("Runs", f"{extent}."), ("Reached", f"Every node ran. {compared}"))
    return Verdict("same", f"Same results in {extent}.", len(ran), evidence=evidence)


def _results(
    graph: Graph, values: Sequence[Output], all_feeds: Sequence[Mapping[str, Any]], subject: Subject
) -> list[list[Any] | None]:
    """None for a run that fails. A sequence is not compared here."""
    graph = graph.fork()
    names = [graph.unique_name(f"passlens/compared{at}") for at in range(len(values))]
    for name, value in zip(names, values, strict=True):
        add_result(graph, TOP, name, value, UNKNOWN)
    results = run_whole(graph, all_feeds, lambda: subject.request.narrator.progress(0, 1))
    chosen = [None if isinstance(each, str) else [each[name] for name in names] for each in results]
    if any(value is None or isinstance(value, list) for each in chosen for value in each or ()):
        raise PasslensError("a value is no tensor")
    return chosen
