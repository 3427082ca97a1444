"""What goes into a model and what comes out, in any dialect.

A signature or the graph's own results say so. Many TensorFlow files have neither, and then the outputs are
a guess: the values of the forward computation that no other part of it reads.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from ..dialects import dialect_of
from ..dialects.effects import is_stateful
from ..dialects.names import chosen_name
from ..dialects.ports import known_shape, output_ports, output_type
from ..dialects.sources import sources_of
from ..graph import Graph, Node, Output
from ..graph.dtypes import RESOURCE, UNKNOWN
from ..graph.functions import reachable_functions
from ..graph.graph import split_tensor_name, successors_of
from ..graph.info import Signature
from ..graph.reach import reach
from ..passes.control.nesting import has_token_flow
from ..passes.tensorflow.cond_states import ALWAYS, cond_states_of
from ..passes.tensorflow.frames import frames_of

_FEW_OUTPUTS = 4
_DECORATION = re.compile(r"[\W\d_]")


class Endpoint(NamedTuple):
    name: str
    output: Output


@dataclass(frozen=True)
class Interface:
    inputs: list[Endpoint]
    outputs: list[Endpoint]
    is_declared: bool
    """Whether the file or the user named the outputs."""
    signature: str = ""
    sources: tuple[Node, ...] = ()
    """Queues and input pipelines that the model reads."""
    weights: tuple[Node, ...] = ()
    leftovers: tuple[int, ...] = ()
    """Nodes that might be outputs too, but look like by-products."""
    is_training: bool = False
    """Whether the graph computes gradients as well."""


def interface_of(graph: Graph) -> Interface:
    return graph.cached(_with_guessed_outputs)


def declared_interface(graph: Graph) -> Interface:
    """Without a guess at the outputs, which takes far longer than the rest."""
    return graph.cached(_find_interface)


def _find_interface(graph: Graph) -> Interface:
    if signature := main_signature(graph):
        inputs, outputs = (_endpoints(graph, side.items()) for side in (signature.inputs, signature.outputs))
        fetched = _endpoints(graph, ((name, name) for name in graph.info.fetches))
        return Interface(inputs, fetched or outputs, True, signature.name)
    dialect, nodes = dialect_of(graph), graph.nodes()
    conventions = dialect.conventions
    is_source = cache(conventions.data_source_ops.fullmatch)
    is_housekeeping = cache(conventions.housekeeping_names.fullmatch)
    inputs, outputs, sources, weights = [], [], [], []
    for node in nodes:
        traits = dialect.traits(node)
        if traits.weight or (traits.input and _is_handle(graph, node)):
            weights.append(node)
        elif traits.input and not is_housekeeping(node.name.partition("/")[0]):
            inputs.append(Endpoint(node.name, node.out()))
        elif traits.output and node.inputs:
            outputs.append(Endpoint(node.attr("name", "") or node.name, node.out()))
        elif is_source(node.op):
            sources.append(node)
    outputs = _endpoints(graph, ((name, name) for name in graph.info.fetches)) or outputs
    return Interface(inputs, outputs, bool(outputs), sources=tuple(sources), weights=tuple(weights))


def _with_guessed_outputs(graph: Graph) -> Interface:
    found = declared_interface(graph)
    if found.is_declared:
        return found
    nodes, weights = graph.nodes(), list(found.weights)
    scope = dialect_of(graph).conventions.gradient_scope
    gradients = [node.id for node in nodes if scope in node.name] if scope else []
    origins = [*(each.output.node for each in found.inputs), *(n.id for n in (*found.sources, *weights))]
    guessed, leftovers = _likely_outputs(graph, _forward_results(graph, nodes, origins, weights, gradients))
    return replace(found, outputs=guessed, leftovers=leftovers, is_training=bool(gradients))


def main_signature(graph: Graph) -> Signature | None:
    served = [each for each in graph.info.signatures if each.outputs and not each.name.startswith("__")]
    return min(served, key=lambda signature: signature.name != "serving_default", default=None)


def _endpoints(graph: Graph, tensors: Iterable[tuple[str, str]]) -> list[Endpoint]:
    """From pairs of a public name and a tensor's name. A pass may have removed some."""
    found = ((name, *split_tensor_name(tensor)) for name, tensor in tensors)
    return [Endpoint(name, node.out(max(port, 0))) for name, at, port in found if (node := graph.find(at))]


def _forward_results(
    graph: Graph, nodes: list[Node], origins: list[int], weights: list[Node], gradients: list[int]
) -> list[Node]:
    """The values that no node reads, except to take a gradient, to save them or to log them."""
    dialect, successors = dialect_of(graph), successors_of(graph)
    conventions = dialect.conventions
    updates = {
        reader.id
        for weight in weights
        for reader in graph.consumers(weight)
        if len(reader.inputs) > 1 and is_stateful(graph, reader) and dialect.effect(graph, reader).is_action
    }
    is_housekeeping_op = cache(conventions.housekeeping_ops.fullmatch)
    is_housekeeping_name = cache(conventions.housekeeping_names.fullmatch)
    aside = {*gradients, *updates}
    if weights:
        aside.update(
            n.id for n in nodes if is_housekeeping_op(n.op) or is_housekeeping_name(n.name.partition("/")[0])
        )
        aside.update(n.id for n in nodes if dialect.traits(n).no_op)
    ends = [
        node
        for node in nodes
        if aside.issuperset(readers := successors[node.id])
        and node.id not in aside
        and updates.isdisjoint(readers)
        and _can_be_a_result(graph, node)
    ]
    if len(ends) <= _FEW_OUTPUTS or not origins:
        return ends
    # An initial value depends on no input and no weight, and a mere read of a weight computes nothing.
    computed = reach(origins, lambda node_id: () if node_id in aside else successors[node_id])
    stored = {weight.id for weight in weights}
    return [node for node in ends if node.id in computed and node.inputs[0].node not in stored]


def _can_be_a_result(graph: Graph, node: Node) -> bool:
    """Pivots only steer a branch, and a value inside a loop or a branch cannot always be fetched."""
    if not node.inputs or output_ports(graph, node) == []:
        return False
    dialect, scopes = dialect_of(graph), node.name.split("/")
    if any(map(dialect.conventions.housekeeping_names.fullmatch, scopes[:-1])):
        return False
    if dialect.traits(node).forwards and dialect.traits(graph[node.inputs[0].node]).switch:
        return False
    if dialect.traits(node).switch or scopes[-1] == dialect.conventions.predicate_copy:
        return False
    if not has_token_flow(graph):
        return True
    frame = frames_of(graph).output_frame(node)
    return not (frame and frame.parent) and cond_states_of(graph).of.get(node.id, ALWAYS) is ALWAYS


def _likely_outputs(graph: Graph, ends: list[Node]) -> tuple[list[Endpoint], tuple[int, ...]]:
    """Among many, those that a person named; or else the last, since a model is built from its inputs on."""
    is_housekeeping = dialect_of(graph).conventions.housekeeping_ops.fullmatch
    likely: dict[int, Endpoint] = {}
    for node in ends:
        summaries = (reader for reader in graph.consumers(node) if is_housekeeping(reader.op))
        if named := next((each for each in (node, *summaries) if _is_named_by_hand(graph, each)), None):
            likely[node.id] = Endpoint(named.name, node.out())
    if len(ends) <= _FEW_OUTPUTS or not likely:
        last = {sources_of(graph).origin(node.out()): node for node in _last(ends)}.values()
        likely = {n.id: likely.get(n.id) or Endpoint(_telling_name(graph, n), n.out()) for n in last}
    outermost_first = sorted(
        likely.values(), key=lambda endpoint: graph[endpoint.output.node].name.count("/")
    )
    return outermost_first, tuple(node.id for node in ends if node.id not in likely)


def _telling_name(graph: Graph, node: Node) -> str:
    """For a nameless copy or Merge: the name of what it hands on."""
    origin = graph[sources_of(graph).origin(node.out()).node]
    if not dialect_of(graph).traits(origin).merge:
        return origin.name if origin.function == node.function else node.name
    named = [source for source, _ in origin.inputs if chosen_name(graph, graph[source])]
    return graph[named[0]].name if len(named) == 1 else node.name


def _ops(graph: Graph) -> set[str]:
    return {node.op for node in graph.by_id.values()}


def _last(nodes: list[Node]) -> list[Node]:
    """A node that a pass made stands where its origins stood."""
    return sorted(nodes, key=lambda node: min(node.origins, default=node.id))[-_FEW_OUTPUTS:]


def _is_named_by_hand(graph: Graph, node: Node) -> bool:
    """Even a dull name counts, as in `loss/value`, unless it is the op's own or a pass left it on a copy."""
    if dialect_of(graph).traits(node).forwards:
        stem = node.name.rpartition("/")[2].rstrip("_0123456789")
        return bool(chosen_name(graph, node)) and stem not in graph.cached(_ops)
    name, op = (_DECORATION.sub("", text).lower() for text in (node.name.rpartition("/")[2], node.op))
    return name not in op and op not in name


def callbacks_of(graph: Graph) -> list[Node]:
    ops = dialect_of(graph).conventions.callback_ops
    return [node for node in graph.by_id.values() if node.op in ops] if ops else []


def updates_of(graph: Graph) -> list[Node]:
    """The nodes that change a variable, other than to initialise it or to restore it."""
    dialect, origin = dialect_of(graph), sources_of(graph).origin
    is_housekeeping, found = dialect.conventions.housekeeping_names.fullmatch, []
    for node in graph.by_id.values() if declared_interface(graph).weights else ():
        if len(node.inputs) > 1 and is_stateful(graph, node) and dialect.effect(graph, node).is_action:
            weight = graph[origin(node.inputs[0]).node]
            is_own = node.name.startswith(f"{weight.name}/") or is_housekeeping(node.name.partition("/")[0])
            if dialect.traits(weight).weight and not is_own:
                found.append(node)
    return found


class Parameters(NamedTuple):
    elements: int
    is_exact: bool
    """If not, the file leaves out the shape of some weight, and there are more."""


def parameters_of(graph: Graph) -> Parameters:
    """The elements of the floating-point weights and constant tensors that the model's results depend on.

    An optimizer's own state is therefore left out.
    """
    return graph.cached(_count_parameters)


def _count_parameters(graph: Graph) -> Parameters:
    dialect, interface = dialect_of(graph), interface_of(graph)
    results = [*(each.output.node for each in interface.outputs), *interface.leftovers]
    nodes = [graph[node_id] for node_id in reach(results, lambda node_id: graph[node_id].producers())]
    nodes += (node for name in reachable_functions(graph, nodes) for node in graph.nodes(name))
    count, is_exact = 0, True
    for node in nodes:
        traits = dialect.traits(node)
        if not (traits.weight or traits.constant or (traits.input and _is_handle(graph, node))):
            continue
        if (value := dialect.constant_value(node)) is not None:
            dtype, dims = value.dtype, value.shape.dims
        else:
            dtype = node.attr("dtype", UNKNOWN) or output_type(graph, node.out())
            dims = node.attr("shape", known_shape(graph, node.out())).dims
        if dims is None or min(dims, default=0) < 0 or dtype == RESOURCE:
            is_exact = False
        elif "float" in str(dtype) and (dims or traits.weight):
            count += math.prod(dims)
    return Parameters(count, is_exact)


def _is_handle(graph: Graph, node: Node) -> bool:
    """A function that was saved by itself takes its variables as inputs."""
    return output_type(graph, node.out()) == RESOURCE
