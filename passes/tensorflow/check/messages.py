"""What in a sound graph is behind another tool's message: an input, an output, an op, or its control flow."""

import re
from collections.abc import Iterator

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Problem
from ....graph.dtypes import BOOL
from ....graph.wording import counted
from ...check.diagnosis import SUSPECTS
from ...check.matching import codes_for, nodes_in
from ...engine.context import describe_problem
from ...pin.predicates import deciding_input, predicates_of
from ..cond_states import cond_states_of
from ..training_flags import training_flags
from .conditions import if_mortal, unread_values_in_branches

_MOST_SUSPECTS = 10
_WIRING = kinds.CONTROL_FLOW | kinds.IF | kinds.WHILE | kinds.CASE
_NAMES_AN_OP = re.compile(
    r"""(?:TF op|Unknown op|of type|Unknown layer type:?|Custom op|Node type) \\?["']?(\w+)"""
    r"|optimization(?:\s|\\n)+(\w+(?:, \w+)*)"
)
"""Where Core ML Tools, OpenCV and TensorFlow.js put the op that they lack."""


@SUSPECTS.register("tensorflow")
def suspects(graph: Graph, message: str) -> Iterator[Problem]:
    codes = set(codes_for(message))
    if "needs-feed" in codes:
        yield from _unfed_inputs(graph, nodes_in(graph, message))
    if "dead-fetch" in codes and not graph.info.wanted():
        yield from _values_that_can_be_dead(graph)
    if "takes-no-control-flow" in codes:
        yield from _control_flow(graph)
    if "target-lacks-op" in codes:
        yield from _lacking_ops(graph, message)


def flags_of(graph: Graph) -> list[Node]:
    """The inputs that are themselves the test of a conditional, those that guard most first."""
    guards = (guard for guard in predicates_of(graph) if guard.values == ("false", "true"))
    inputs = (deciding_input(graph, guard) for guard in guards)
    found = [flag.node for flag in training_flags(graph)]
    found += (node for node in inputs if node and node.attrs.get("dtype") == BOOL)
    return list({node.id: node for node in found}.values())


def _unfed_inputs(graph: Graph, named: list[Node]) -> Iterator[Problem]:
    flags, training = flags_of(graph), {flag.node.id: flag for flag in training_flags(graph)}
    for node in (node for node in named if node.op in ("Placeholder", "PlaceholderV2")):
        if flag := training.get(node.id):
            template = "{} is an input that switches on training, as in {}, and every run must feed it."
            yield describe_problem(graph, "warning", "needs-pinning", template, node, flag.guarded)
        elif node in flags:
            template = "{} is an input that chooses between branches, and every run must feed it."
            yield describe_problem(graph, "warning", "needs-pinning", template, node)
        else:
            readers = graph.consumers(node)
            template = "{} is an input with no default. " + (
                "It is read by {}." if readers else "Nothing reads it."
            )
            yield describe_problem(graph, "note", "needs-feed", template, node, readers)


def _values_that_can_be_dead(graph: Graph) -> Iterator[Problem]:
    """Without the fetch, these are guesses. A value that other nodes read may have been fetched as well."""
    states = cond_states_of(graph)
    for node in list(unread_values_in_branches(graph, states))[-_MOST_SUSPECTS:]:
        for problem in if_mortal(graph, states, node.out(), "{} may be what was fetched"):
            yield problem._replace(severity="note")


def _control_flow(graph: Graph) -> Iterator[Problem]:
    nodes, code = [node for node in graph.all_nodes() if node.op in _WIRING], "takes-no-control-flow"
    for guard in predicates_of(graph)[:_MOST_SUSPECTS]:
        template = "The graph branches on {}, at {}, and so has {} under a condition."
        args = (guard.tensor, [graph[node] for node in guard.choosers], counted(guard.guarded, "node"))
        yield describe_problem(graph, "warning", code, template, *args)
    if loops := [node for node in nodes if node.op in kinds.LOOP_COND | kinds.WHILE]:
        yield describe_problem(graph, "warning", code, "The graph loops at {}.", loops)


def _lacking_ops(graph: Graph, message: str) -> Iterator[Problem]:
    named = (op for match in _NAMES_AN_OP.finditer(message) for op in (match[1] or match[2]).split(", "))
    for op in dict.fromkeys(named):
        if op not in _WIRING and (nodes := [node for node in graph.all_nodes() if node.op == op]):
            template = "The tool has no rule for {}, the op of {}."
            yield describe_problem(graph, "warning", "target-lacks-op", template, op, nodes)
