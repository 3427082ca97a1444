"""The contents of files that are far past a limit."""

import gzip
import struct
import tarfile

from passlens.formats.protobuf import wire
from passlens.formats.writing import to_bytes
from passlens.graph import Function
from passlens.graph.dtypes import FLOAT32, INT32
from passlens.graph.functions import add_argument, add_result
from passlens.graph.values import Shape

from .faults import constant, doubling_loop, typed
from .files import event_file, zipped
from .sketch import sketch

EMPTY_NODE = b"\x0a\x00"


def binary(graph):
    return to_bytes(graph, "graph.pb")


def gzip_bomb():
    return gzip.compress(bytes(2**24)) * 256


def gzip_bomb_gzipped():
    """The layer between is as large as the content, so neither may be held."""
    return gzip.compress(gzip.compress(bytes(2**24), 0)) * 64


def gzip_bomb_in_a_zip():
    return zipped({"saved_model.pb.gz": gzip_bomb()})


def zip_bomb():
    """The size that the directory claims is refused before anything is unpacked."""
    data = zipped({"graph.pb": b"x" * 12345})
    return data.replace(struct.pack("<I", 12345), struct.pack("<I", 2**32 - 2))


def zip_of_gzips_that_add_up():
    packed = gzip.compress(event_file({"graph_def": binary(sketch("a NoOp"))}) + bytes(10**6))
    return zipped({f"{n}/events.gz": packed for n in range(20)})


def field(number, payload):
    return wire.tag(number, wire.SIZED) + wire.sized(payload)


def nodes_in_a_graph():
    return binary(sketch("a NoOp")) + EMPTY_NODE * 10_000_000


def nodes_after_large_ones():
    return binary(sketch(*(f"{'a' * 2000}{n} NoOp" for n in range(300)))) + nodes_in_a_graph()


def nodes_in_a_function():
    function = field(1, field(1, b"f")) + field(3, b"") * 10_000_000
    return binary(sketch("a NoOp")) + field(2, field(1, function))


def nodes_in_a_meta_graph():
    return field(2, nodes_in_a_graph())


def nodes_in_a_saved_model():
    return field(2, field(2, nodes_in_a_graph()))


def nodes_in_a_run():
    return field(3, nodes_in_a_graph())


def nodes_in_an_event_file():
    return event_file({"graph_def": nodes_in_a_graph()})


def nodes_in_an_onnx_branch():
    branch = field(5, field(6, EMPTY_NODE * 10_000_000))
    return b"\x08\x08" + field(7, field(1, field(4, b"If") + branch))


def nodes_that_are_onnx_weights():
    return b"\x08\x08" + field(7, field(1, field(4, b"If")) + field(5, b"") * 10_000_000)


def nodes_in_onnx_syntax():
    return b"<ir_version: 9> g () => () {\n" + b"a = F()\n" * 3_000_000 + b"}"


def nodes_in_hlo():
    return b"HloModule m\nENTRY e {\n" + b"a = f32[] constant(0)\n" * 1_000_000 + b"}"


def nodes_in_an_hlo_proto():
    first = field(2, field(1, b"a") + field(2, b"add") + field(3, b"\x10\x0b"))
    return field(1, b"m") + field(2, b"e") + field(3, field(1, b"e") + first + field(2, b"") * 10_000_000)


def nodes_in_mlir():
    return b"module {\n" + b'"a.b"() : () -> ()\n' * 1_000_000 + b"}"


def many_hlo_modules():
    return b"HloModule m\nENTRY e {\na = f32[] constant(0)\n}\n" * 1_000_000


def many_mlir_modules():
    return b"module {}\n// -----\n" * 1_000_000


def many_mlir_dumps():
    return b"// -----// IR Dump After CSE (cse) //----- //\nmodule {\n}\n" * 1_000_000


def deep_hlo():
    return b"HloModule m\nENTRY e {\na = f32[1] constant(" + b"{" * 10**6


def deep_mlir():
    return b"module {" * 10**6


def deep_onnx_syntax():
    return b"<ir_version: 9> g (" + b"seq(" * 10**5


def deep_torch_program():
    return b'{"graph_module": ' + b"[" * 10**6


def nodes_in_text():
    return b'node { name: "a" op: "NoOp" }' + b"node{}" * 10_000_000


def nodes_in_dot():
    return b"digraph {" + b" ".join(b"n%d" % n for n in range(1_000_000)) + b"}"


def nodes_in_json():
    return b'{"node": [' + b"{}," * 2_000_000 + b"{}]}"


def inputs_left_empty():
    edges = (b"a -> n%d [dst_port=99999];" % n for n in range(5000))
    return b"digraph {" + b"".join(edges) + b"}"


def calling(callee_of, count):
    """Function `f0` is called, and each function calls another twice in a row."""
    graph = typed("x Const", "out f0 x")
    for name in (f"f{number}" for number in range(count)):
        argument = add_argument(graph, name, "a", FLOAT32)
        callee = callee_of(int(name[1:]))
        first = graph.add("first", callee, [argument.out()], function=name)
        second = graph.add("second", callee, [first.out()], function=name)
        result = add_result(graph, name, "r", second.out(), FLOAT32)
        graph.put_function(name, Function(name, (argument.id,), (result.id,)))
    return binary(graph)


def doubling_calls():
    return calling(lambda number: f"f{number + 1}" if number < 60 else "Neg", 61)


def endless_recursion():
    return calling(lambda number: "f0", 1)


def busy_constant():
    sources, users = [f"a{n}" for n in range(10_000)], [f"b{n} Neg c" for n in range(10_000)]
    return binary(sketch(*(f"{a} NoOp" for a in sources), f"c Const ^{' ^'.join(sources)}", *users))


def huge_constant():
    attrs = constant(1)
    Shape((10**6, 10**6)).write(attrs["value"].proto.tensor_shape)
    return binary(typed("c Const", "out Neg c", c=attrs))


def huge_broadcast():
    shapes = {"tall": constant([10**5, 1], INT32), "wide": constant([1, 10**5], INT32)}
    lines = ("one Const", "tall Const", "wide Const", "a Fill tall one", "b Fill wide one", "out AddV2 a b")
    return binary(typed(*lines, **shapes))


def many_large_values():
    fills = [f"f{n} Fill size one" for n in range(1000)]
    total = "out AddN " + " ".join(fill.split()[0] for fill in fills)
    attrs = {"size": constant([2**22], INT32), "out": {"N": len(fills)}}
    return binary(typed("one Const", "size Const", *fills, total, **attrs))


def many_members():
    return zipped({f"{n}.txt": "" for n in range(5000)})


def millions_of_members():
    data = zipped({"a": ""})
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    directory = data[start:end] * 1_000_000
    ending = data[end : end + 12] + struct.pack("<I", len(directory)) + data[end + 16 :]
    return data[:start] + directory + ending


def many_folders():
    folder = tarfile.TarInfo("a")
    folder.type = tarfile.DIRTYPE
    return folder.tobuf() * 5000


def deep_text():
    return b'node { name: "a" op: "NoOp" ' + b"attr { value { func { " * 10**6


def deep_dot():
    return b"digraph { a -> b " + b"subgraph { " * 10**6


def deep_json():
    return b'{"nodes": ' + b"[" * 10**6


def dense_dot():
    group = "{" + " ".join(f"n{n}" for n in range(50_000)) + "}"
    return f"digraph {{ {group} -> {group} }}".encode()


def endless_loop():
    return binary(doubling_loop(two=constant(1)))


def long_program():
    return b"def f(x: int):\n" + b"    x += 1\n" * 10**6


def long_chain():
    return binary(sketch("n0 NoOp", *(f"n{n + 1} NoOp ^n{n}" for n in range(5000))))
