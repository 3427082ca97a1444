"""Graph to GraphDef message. Whatever no pass changed is written as it was read."""

from collections.abc import Callable, Iterable

from ...dialects import dialect_of
from ...graph import Function, Graph, Node, Output, PasslensError
from ...graph.dtypes import UNKNOWN
from ...graph.node import ARGUMENT
from ...graph.schema import Proto, message
from ...graph.values import encode
from ..protobuf.messages import copy_without
from . import GRAPHDEF_DIALECTS
from .graphdef_reader import OutputNames, library_of

Speller = Callable[[Output], str]


def to_graph_def(
    graph: Graph, nodes: Iterable[Node] | None = None, functions: Iterable[str] | None = None
) -> Proto:
    """The whole graph, or only these top-level nodes and these functions."""
    if graph.info.dialect not in GRAPHDEF_DIALECTS:
        raise PasslensError(f"{dialect_of(graph).title} graphs cannot be written as a GraphDef")
    graph_def = shell_of(graph)
    for node in graph.nodes() if nodes is None else nodes:
        if not node.is_implicit:
            _write_node(graph, node, graph_def.node.add(), lambda output: _spell_plainly(graph, output))

    signatures = {name: _signature(graph, function) for name, function in graph.functions.items()}
    output_names = OutputNames(graph, signatures)
    for name in _in_file_order(graph, graph.functions if functions is None else functions):
        definition = graph_def.library.function.add()
        _write_function(graph, graph.functions[name], signatures[name], definition, output_names)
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


def _spell_plainly(graph: Graph, output: Output) -> str:
    name = graph[output.node].name
    return f"{name}:{output.port}" if output.port else name


def _write_node(graph: Graph, node: Node, proto: Proto, spell: Speller) -> None:
    if node.attrs.source is not None:
        proto.CopyFrom(node.attrs.source)
        if proto.op != node.op:
            proto.ClearField("experimental_type")  # It describes the outputs of the old op.
    proto.name, proto.op, proto.device = node.name, node.op, node.device
    node.attrs.write_changes(proto.attr)

    spellings = [spell(source) for source in node.inputs]
    slots = node.control_slots if len(node.control_slots) == len(node.controls) else ()
    for index, source in enumerate(node.controls):
        spellings.insert(slots[index] if slots else len(spellings), f"^{graph[source].name}")
    if not _spelled_alike(list(proto.input), spellings):
        proto.input[:] = spellings


def _spelled_alike(read: list[str], spellings: list[str]) -> bool:
    """Whether the file's own spelling (`a:0` for `a`, or a whole list at once) still says the same."""
    if read == spellings:
        return True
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


def _signature(graph: Graph, function: Function) -> Proto:
    signature = message("OpDef")()
    if function.source is not None:
        signature.CopyFrom(function.source.signature)
    signature.name, signature.is_stateful = function.name, function.is_stateful
    _declare(signature.input_arg, [(graph[a].name, graph[a]) for a in function.arguments])
    _declare(signature.output_arg, [(graph[r].attr("name", ""), graph[r]) for r in function.results])
    control_names = [graph[r].attr("name", "") for r in function.control_results]
    if function.source is None or set(control_names) != set(function.source.control_ret):
        signature.control_output[:] = control_names
    return signature


def _declare(arg_defs: Proto, parameters: list[tuple[str, Node]]) -> None:
    """Make `arg_defs` list `parameters`, keeping what the file said about those that it had."""
    read = {arg.name: arg.SerializeToString() for arg in arg_defs}
    del arg_defs[:]
    for name, node in parameters:
        arg = arg_defs.add()
        arg.MergeFromString(read.get(name, b""))
        arg.name, arg.type = name, node.attr("T", UNKNOWN)


def _write_function(
    graph: Graph, function: Function, signature: Proto, proto: Proto, output_names: OutputNames
) -> None:
    def spell(output: Output) -> str:
        producer = graph[output.node]
        if producer.op == ARGUMENT:
            return _spell_plainly(graph, output)
        if graph.info.dialect != "tensorflow":
            return f"{producer.name}:output:{output.port}"
        names = output_names.of(producer)
        if output.port >= len(names):
            raise PasslensError(
                f"output {output.port} of `{producer.name}` cannot be named in function `{function.name}`, "
                f"because the op `{producer.op}` is unknown or has no such output"
            )
        return f"{producer.name}:{names[output.port]}".removesuffix(":")

    if function.source is not None:
        proto.CopyFrom(function.source)
        proto.ClearField("node_def")
    declared = {arg.name for arg in proto.signature.output_arg}
    _write_argument_attrs(graph, function, proto)
    proto.signature.CopyFrom(signature)
    for node in graph.nodes(function.name):
        if not node.is_implicit:
            _write_node(graph, node, proto.node_def.add(), spell)

    read = dict(proto.ret)
    for name in declared:  # An entry that the signature never declared has no node, and stays.
        if read.get(name):
            del proto.ret[name]
    for result in (graph[node_id] for node_id in function.results):
        name, spellings = result.attr("name", ""), [spell(source) for source in result.inputs]
        if spellings:
            kept = name in read and _spelled_alike([read[name]], spellings)
            proto.ret[name] = read[name] if kept else spellings[0]
        if result.controls:
            raise PasslensError(f"result `{name}` of function `{function.name}` cannot have control inputs")
    _write_control_results(graph, function, proto)


def _write_argument_attrs(graph: Graph, function: Function, proto: Proto) -> None:
    """Both maps go by position, and arguments may have moved since `proto` was read."""
    old_position = {arg.name: index for index, arg in enumerate(proto.signature.input_arg)}
    had_entry, unique_ids = set(proto.arg_attr), dict(proto.resource_arg_unique_id)
    proto.ClearField("arg_attr")
    proto.ClearField("resource_arg_unique_id")
    for index, node_id in enumerate(function.arguments):
        argument = graph[node_id]
        was = old_position.get(argument.name)
        if was in had_entry:
            proto.arg_attr.get_or_create(index)
        if was in unique_ids:
            proto.resource_arg_unique_id[index] = unique_ids[was]
        for key, value in argument.attrs.without("T").items():
            encode(value, proto.arg_attr[index].attr[key])


def _write_control_results(graph: Graph, function: Function, proto: Proto) -> None:
    proto.ClearField("control_ret")
    for result in (graph[node_id] for node_id in function.control_results):
        must_run = [graph[source].name for source in result.controls]
        if len(must_run) != 1:  # An entry names exactly one node.
            proto.node_def.add(name=result.name, op="NoOp", input=[f"^{name}" for name in must_run])
            must_run = [result.name]
        proto.control_ret[result.attr("name", "")] = must_run[0]
