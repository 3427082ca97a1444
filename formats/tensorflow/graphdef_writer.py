"""Graph to GraphDef message. Whatever no pass changed is written as it was read."""

from collections.abc import Callable, Iterable
from functools import partial

from ...dialects import dialect_of
from ...graph import Function, Graph, Node, PasslensError
from ...graph.collector import collector_paused
from ...graph.dtypes import UNKNOWN
from ...graph.node import ARGUMENT, IMPLICIT_OPS
from ...graph.schema import Proto, message
from ...graph.values import encode
from ..protobuf.messages import copy_without
from . import GRAPHDEF_DIALECTS
from .graphdef_reader import library_of
from .output_names import OutputNames

Speller = Callable[[Node, int], str]
"""How an input names that output of that node."""


@collector_paused()
def to_graph_def(
    graph: Graph, nodes: Iterable[Node] | None = None, functions: Iterable[str] | None = None
) -> Proto:
    """The whole graph, or only these top-level nodes and these functions."""
    if graph.info.dialect not in GRAPHDEF_DIALECTS:
        raise PasslensError(f"{dialect_of(graph).title} graphs cannot be written as a GraphDef")
    graph_def = shell_of(graph)
    _write_nodes(graph, graph.nodes() if nodes is None else nodes, graph_def.node, _spell_plainly)

    spell = partial(_spell_in_function, OutputNames(graph, _signatures_of_ops(graph)))
    for name in _in_file_order(graph, graph.functions if functions is None else functions):
        _write_function(graph, graph.functions[name], graph_def.library.function.add(), spell)
    if functions is None and graph.info.graph_def is not None:
        for shadowed in library_of(graph.info.graph_def)[1]:
            graph_def.library.function.append(shadowed)
    return graph_def


def shell_of(graph: Graph) -> Proto:
    """The GraphDef that was read, less its nodes and functions, whose weights are not copied on the way."""
    read = graph.info.graph_def
    if read is None:
        return message("GraphDef")()
    shell = copy_without(read, "node", "library")
    if read.HasField("library"):
        shell.library.SetInParent()
        shell.library.CopyFrom(copy_without(read.library, "function"))
    return shell


def _in_file_order(graph: Graph, names: Iterable[str]) -> list[str]:
    read = {} if graph.info.graph_def is None else library_of(graph.info.graph_def)[0]
    position = {name: index for index, name in enumerate(read)}
    return sorted(names, key=lambda name: (position.get(name, len(position)), name))


def _spell_plainly(producer: Node, port: int) -> str:
    return f"{producer.name}:{port}" if port else producer.name


def _spell_in_function(output_names: OutputNames, producer: Node, port: int) -> str:
    if producer.op == ARGUMENT:
        return _spell_plainly(producer, port)
    if output_names.graph.info.dialect != "tensorflow":
        return f"{producer.name}:output:{port}"
    names = output_names.of(producer)
    if port >= len(names):
        raise PasslensError(
            f"output {port} of `{producer.name}` cannot be named in function `{producer.function}`, "
            f"because the op `{producer.op}` is unknown or has no such output"
        )
    return f"{producer.name}:{names[port]}".removesuffix(":")


def _write_nodes(graph: Graph, nodes: Iterable[Node], node_defs: Proto, spell: Speller) -> None:
    """This is most of the time that a large graph takes to save."""
    by_id, add = graph.by_id, node_defs.add
    for _, name, op, inputs, controls, device, attrs, _, _, control_slots, _, _ in nodes:
        if op in IMPLICIT_OPS:
            continue
        proto, read = add(), []
        if attrs.source is not None:
            proto.CopyFrom(attrs.source)
            read = proto.input[:]
            if proto.op != op:
                proto.ClearField("experimental_type")  # It describes the outputs of the old op.
        proto.name, proto.op, proto.device = name, op, device
        if attrs.has_changes:
            attrs.write_changes(proto.attr)

        spellings = []
        for src, port in inputs:
            spellings.append(spell(by_id[src], port))
        for src in controls:
            spellings.append(f"^{by_id[src].name}")
        if control_slots and len(control_slots) == len(controls):
            spellings = _with_controls_at(control_slots, spellings)
        if read != spellings and not (read and _spelled_alike(read, spellings)):
            proto.input[:] = spellings


def _with_controls_at(slots: tuple[int, ...], spellings: list[str]) -> list[str]:
    """Put the control inputs, which come last, back where the file had them."""
    mixed = spellings[: -len(slots)]
    for slot, control in zip(slots, spellings[-len(slots) :], strict=True):
        mixed.insert(slot, control)
    return mixed


def _spelled_alike(read: list[str], spellings: list[str]) -> bool:
    """Whether the file's own spelling (`a:0` for `a`, or a whole list at once) still says the same."""
    rest = spellings[::-1]
    for spelling in read:
        if rest and spelling in (rest[-1], f"{rest[-1]}:0"):
            rest.pop()
            continue
        element = 0
        while rest and rest[-1] == f"{spelling}:{element}":
            rest.pop()
            element += 1
        if not element or (element > 1 and ":" not in spelling):
            return False
    return not rest


def _signatures_of_ops(graph: Graph) -> dict[str, Proto]:
    """Of the functions that some node has as its op."""
    signatures = {}
    ops = {node.op for node in graph.by_id.values()} if graph.functions else set()
    for name in ops.intersection(graph.functions):
        function, signature = graph.functions[name], message("OpDef")()
        if function.source is not None:
            signature.CopyFrom(function.source.signature)
        _update_signature(graph, function, signature)
        signatures[name] = signature
    return signatures


def _update_signature(graph: Graph, function: Function, signature: Proto) -> None:
    """`signature` starts as the one that was read, if any."""
    arguments, results, control_results = (
        map(graph.by_id.__getitem__, ids)
        for ids in (function.arguments, function.results, function.control_results)
    )
    signature.name, signature.is_stateful = function.name, function.is_stateful
    _declare(signature.input_arg, [(node.name, node) for node in arguments])
    _declare(signature.output_arg, [(node.attr("name", ""), node) for node in results])
    control_names = [node.attr("name", "") for node in control_results]
    if function.source is None or set(control_names) != set(function.source.control_ret):
        signature.control_output[:] = control_names


def _declare(arg_defs: Proto, parameters: list[tuple[str, Node]]) -> None:
    """Make `arg_defs` list `parameters`, keeping what the file said about those that it had."""
    read = {arg.name: arg.SerializeToString() for arg in arg_defs[:]}
    del arg_defs[:]
    for name, node in parameters:
        arg = arg_defs.add()
        if name in read:
            arg.MergeFromString(read[name])
        arg.name, arg.type = name, node.attr("T", UNKNOWN)


def _write_function(graph: Graph, function: Function, proto: Proto, spell: Speller) -> None:
    read: dict[str, str] = {}
    if function.source is not None:
        proto.CopyFrom(function.source)
        proto.ClearField("node_def")
        _move_argument_entries(graph, function, proto)
        read = dict(proto.ret)
        # An entry that the signature never declared has no node, and stays.
        for arg in proto.signature.output_arg:
            if read.get(arg.name):
                proto.ret.pop(arg.name, None)
    _update_signature(graph, function, proto.signature)
    by_id = graph.by_id
    for index, node_id in enumerate(function.arguments):
        for key in (attrs := by_id[node_id].attrs):
            if key != "T":
                encode(attrs[key], proto.arg_attr[index].attr[key])
    _write_nodes(graph, graph.nodes(function.name), proto.node_def, spell)

    returned = proto.ret
    for result in map(by_id.__getitem__, function.results):
        name, spellings = result.attr("name", ""), [spell(by_id[src], port) for src, port in result.inputs]
        if spellings:
            kept = name in read and _spelled_alike([read[name]], spellings)
            returned[name] = read[name] if kept else spellings[0]
        if result.controls:
            raise PasslensError(f"result `{name}` of function `{function.name}` cannot have control inputs")
    _write_control_results(graph, function, proto)


def _move_argument_entries(graph: Graph, function: Function, proto: Proto) -> None:
    """Both maps go by position, and arguments may have moved since `proto` was read."""
    old_position = {arg.name: index for index, arg in enumerate(proto.signature.input_arg)}
    had_entry, unique_ids = set(proto.arg_attr), dict(proto.resource_arg_unique_id)
    proto.ClearField("arg_attr")
    proto.ClearField("resource_arg_unique_id")
    for index, node_id in enumerate(function.arguments):
        was = old_position.get(graph[node_id].name)
        if was in had_entry:
            proto.arg_attr.get_or_create(index)
        if was in unique_ids:
            proto.resource_arg_unique_id[index] = unique_ids[was]


def _write_control_results(graph: Graph, function: Function, proto: Proto) -> None:
    proto.ClearField("control_ret")
    for result in (graph[node_id] for node_id in function.control_results):
        must_run = [graph[source].name for source in result.controls]
        if len(must_run) != 1:  # An entry names exactly one node.
            proto.node_def.add(name=result.name, op="NoOp", input=[f"^{name}" for name in must_run])
            must_run = [result.name]
        proto.control_ret[result.attr("name", "")] = must_run[0]
