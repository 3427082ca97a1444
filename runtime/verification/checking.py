"""Proves that two graphs are the same, or else tests them. `passes.verification` checks validity first."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...dialects import dialect_of
from ...graph import Graph, LimitError, Node, PasslensError
from ...graph.dialect import Feature
from ...graph.wording import counted
from ..feeds import resolve_feeds, resolve_fetches
from ..inputs import node_of
from ..proof import ASSUMED, Proof, prove
from ..pruning import is_instantiated, named_outputs
from .scope import nodes_in_scope
from .subject import Request
from .surroundings import changed_interface, changed_weights, have_other_checkpoints
from .testing import compare_by_running
from .verdict import Verdict


def prove_or_test(before: Graph, after: Graph, request: Request) -> Verdict:
    """Takes for granted that the rewritten graph is valid."""
    fetches = request.fetches or before.info.fetches
    if verdict := changed_interface(before, after, has_fetches=bool(fetches)):
        return verdict
    request = request._replace(fetches=fetches or tuple(named_outputs(before)) or before.info.wanted())
    if have_other_checkpoints(before, after) and (verdict := _by_weights(before, after, request)):
        return verdict
    proof = prove(before, after, request.fetches, request.feeds, request.narrator)
    if proof.proved:
        return _proved(proof, request.feeds)
    verdict = _tested(before, after, request, proof)
    if verdict.outcome == "inconclusive" and not verdict.subjects:
        verdict = replace(verdict, subjects=_mismatched_nodes(before, after, proof))
    return replace(verdict, evidence=(("Proof", f"None: {proof.reason}."), *verdict.evidence))


def refuse_unusable(before: Graph, after: Graph, request: Request) -> None:
    """Raises PasslensError for a question that has no answer."""
    old, new = dialect_of(before), dialect_of(after)
    if old is not new:
        which = f"{before.info.name} is in the {old.title} dialect and {after.info.name} in {new.title}"
        raise PasslensError(f"{which}; only graphs of one dialect can be verified against each other")
    resolve_fetches(before, request.fetches)
    resolve_feeds(before, request.feeds)


def _proved(proof: Proof, feeds: Mapping[str, Any]) -> Verdict:
    inputs = f"all inputs with {', '.join(f'`{name}`' for name in feeds)} as given" if feeds else "all inputs"
    claim = f"the same for {inputs}{' and any number of trips' if proof.loops else ''}"
    counts = ((proof.outputs, "output"), (proof.effects, "side effect"), (proof.loops, "loop"))
    matched = ", ".join(counted(count, noun) for count, noun in counts if count)
    evidence = (
        ("Proof", f"Both graphs have the same normal form{f': {matched}' if matched else ''}."),
        ("Assumed", ASSUMED),
    )
    return Verdict("same", f"Proved {claim}.", proved=True, evidence=evidence)


def _tested(before: Graph, after: Graph, request: Request, proof: Proof) -> Verdict:
    dialect = dialect_of(before)
    if Feature.EXECUTION not in dialect.features:
        summary = (
            f"Inconclusive: {dialect.title} graphs cannot be run, and there is no proof: {proof.reason}."
        )
        return Verdict("inconclusive", summary)
    if is_instantiated(before) != is_instantiated(after):
        return Verdict("inconclusive", "Inconclusive: only one graph has its feeds and fetches built in.")
    try:
        return compare_by_running(before, after, request, proof.matched)
    except LimitError as error:
        return Verdict("inconclusive", f"Inconclusive: {error}.")


def _by_weights(before: Graph, after: Graph, request: Request) -> Verdict | None:
    """None if the checkpoints agree on all that is needed. Otherwise only a run can say more."""
    kept = tuple(name for name in request.fetches if node_of(after, name))
    try:
        changed = changed_weights(before, after, nodes_in_scope(after, kept) if kept else after.nodes())
    except PasslensError as error:
        return Verdict("inconclusive", f"Inconclusive: the checkpoints differ, but {error}.")
    if not changed:
        return None
    reason = f"the checkpoints give `{changed[0].name}` different values"
    verdict = _tested(before, after, request._replace(uses_checkpoints=True), Proof(False, reason))
    if verdict.outcome != "differs":
        verdict = Verdict("inconclusive", f"Inconclusive: {reason}, though no run showed a difference.")
    evidence = (("Proof", f"None: {reason}."), *verdict.evidence)
    return replace(verdict, subjects=(*changed, *verdict.subjects), evidence=evidence)


def _mismatched_nodes(before: Graph, after: Graph, proof: Proof) -> tuple[Node, ...]:
    places = ((after, new) if new else (before, old) for old, new in proof.mismatches)
    return tuple(graph[output.node] for graph, output in places if output)
