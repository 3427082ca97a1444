"""The tensors that branches depend on, by how many nodes each guards: the candidates for `pin`."""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from ...dialects.tensorflow import kinds
from ...graph import Graph, Output
from ...graph.functions import reachable_functions
from ..engine.specs import spell_spec
from ..tensorflow.cond_states import cond_states_of
from .fates import FUNCTIONAL_CHOICE, selector_of

_SAME_FLAG = kinds.IDENTITY | kinds.ANY_SWITCH | {"LogicalNot"}


class Guard(NamedTuple):
    tensor: Output
    guarded: int
    """The nodes in its branches, those in the functions of an If or Case included."""
    choosers: tuple[int, ...]
    """The Switch, If and Case nodes that it drives."""
    values: tuple[str, ...]
    """One for each way that they can go, as `pin` takes it."""

    def pin_spec(self, graph: Graph, value: str) -> str:
        settings = {"tensor": graph.tensor_name(self.tensor), "value": value}
        function = graph[self.tensor.node].function
        return spell_spec("pin", settings | ({"function": function} if function else {}))


def predicates_of(graph: Graph) -> list[Guard]:
    """The greatest first. A flag counts once, however it is switched, entered or negated on its way."""
    return graph.cached(_find_guards)


def _find_guards(graph: Graph) -> list[Guard]:
    states = cond_states_of(graph)
    sources: dict[Output, Output] = {}
    choosers: dict[Output, list[int]] = defaultdict(list)
    ways: dict[Output, int] = {}
    guarded: Counter[Output] = Counter()
    size = cache(graph.size)
    for node in graph.all_nodes():
        selector = selector_of(node)
        if selector is None or not (node.id in states.switches or node.op in FUNCTIONAL_CHOICE):
            continue
        source = _source_of(graph, selector, sources)
        choosers[source].append(node.id)
        count = states.switches[node.id].ways if node.op in kinds.SWITCH_N else len(node.attr("branches", ()))
        ways[source] = max(ways.get(source, 0), count)
        if node.op in FUNCTIONAL_CHOICE:
            guarded[source] += sum(map(size, reachable_functions(graph, [node])))
    for state, count in Counter(states.of.values()).items():
        tested = (predicate.tensor for predicate in state.branches if predicate.kind != "liveness")
        guarded.update(dict.fromkeys((_source_of(graph, tensor, sources) for tensor in tested), count))
    guards = (
        Guard(
            source, guarded[source], tuple(nodes), tuple(map(str, range(ways[source]))) or ("false", "true")
        )
        for source, nodes in choosers.items()
    )
    return sorted(guards, key=lambda guard: -guard.guarded)


def _source_of(graph: Graph, tensor: Output, known: dict[Output, Output]) -> Output:
    passed: dict[Output, None] = {}
    while tensor not in known and tensor not in passed:
        passed[tensor] = None
        node = graph[tensor.node]
        if node.inputs and (
            node.op in _SAME_FLAG or (node.op in kinds.ENTER and node.attr("is_constant", False))
        ):
            tensor = node.inputs[0]
        elif node.op == "IdentityN" and tensor.port < len(node.inputs):
            tensor = node.inputs[tensor.port]
    source = known.get(tensor, tensor)
    known.update(dict.fromkeys(passed, source))
    return source
