"""Small files in each format, written from the formats' schemas, and ways to look at what they give."""

import io
import os
import struct
import subprocess
import sys
import tarfile
import zipfile

import pytest

from passlens import LoadError
from passlens.formats.loading import load_bytes
from passlens.formats.tensorflow.records import masked_crc
from passlens.graph.schema import message

from .reference import REFERENCE

CONTAINERS = REFERENCE / "containers"

PBTXT = """node {
  name: "x"
  op: "Placeholder"
  attr {
    key: "dtype"
    value {
      type: DT_FLOAT
    }
  }
}
node {
  name: "значение"
  op: "Neg"
  input: "x"
  device: "/device:CPU:1"
}
"""

DOT = """digraph g {
  x [op=Placeholder, dtype=int32]; p [op=Placeholder, dtype=bool];
  "два слова" [op=Const, value=2];
  s [op=Switch]; neg [op=Neg, device="/CPU:1"]; m [op=Merge];
  x -> s; p -> s;
  s -> neg [src_port=1];
  neg -> m; s:F -> m;
  p -> "два слова" [style=dashed];
}
"""

GE_PROTO = """name: "model"
graph {
  name: "root"
  op { name: "x" type: "Data" output_desc { dtype: DT_INT32 shape { dim: 2 dim: -1 } layout: "ND" } id: 0 }
  op { name: "guard" type: "Assert" input: "x:0" id: 1 }
  op {
    name: "c" type: "Const" input: "guard:-1" id: 2
    attr { key: "value" value { t { desc { dtype: DT_INT32 shape { } } data: "\\007\\000\\000\\000" } } }
  }
  op { name: "w" type: "Constant" attr { key: "value" value { t { desc { dtype: DT_FLOAT } } } } }
  op {
    name: "a:b" type: "Conv" input: "x:0" input: "" input: "c:0" input: "" input: "w:-1"
    attr { key: "strides" value { list { i: 1 i: 2 val_type: VT_LIST_INT } } }
    attr { key: "to" value { dt: 3 } }
  }
  op { name: "if" type: "If" input: "a:b:1" subgraph_name: "then" }
  op { name: "out" type: "NetOutput" input: "if:0" }
}
graph {
  name: "then"
  op { name: "x" type: "Data" }
  op { name: "out" type: "NetOutput" input: "x:0" }
}
"""

GE_ONNX = """ir_version: 6
producer_name: "GE"
graph {
  node { input: "" output: "x:0" name: "x" op_type: "ge:Data" attribute { name: "id" i: 4 type: INT } }
  node { input: "x:-1" output: "c:1" name: "c" op_type: "ge:Const" attribute { name: "flag" type: INT } }
  node {
    input: "x:0" input: "" input: "c:1" name: "conv" op_type: "ge:Conv"
    attribute { name: "output_desc_shape:0" ints: 1 ints: 2 type: INTS }
  }
  node {
    name: "body" op_type: "subgraph"
    attribute { name: "graph" g { name: "body" node { name: "y" op_type: "ge:Data" } } type: GRAPH }
  }
}
"""


def read(content, name="file"):
    return load_bytes(content.encode() if isinstance(content, str) else content, name)


def refusal(content, name="file"):
    with pytest.raises(LoadError) as caught:
        read(content, name)
    assert str(caught.value).isprintable()
    return str(caught.value)


def wiring(graph, function=""):
    """`{name: "op input input ^control"}` for the nodes that a file would list."""
    return {
        node.name: " ".join([node.op, *(graph.tensor_name(edge.source) for edge in node.in_edges())])
        for node in graph.nodes(function)
        if not node.is_implicit
    }


def remarks(graph):
    return [problem.code for problem in graph.info.problems]


def event_file(*events):
    data = b""
    for fields in ({"file_version": "brain.Event:2"}, *events):
        payload = message("Event")(**fields).SerializeToString()
        length = struct.pack("<Q", len(payload))
        data += (
            length + struct.pack("<I", masked_crc(length)) + payload + struct.pack("<I", masked_crc(payload))
        )
    return data


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def pbtxt(*lines):
    """`pbtxt("x Placeholder", "y Neg x")`: a name, an op and the inputs of each node."""
    nodes = (line.split() for line in lines)
    spell = 'node {{ name: "{}" op: "{}" {} }}\n'.format
    return "".join(
        spell(name, op, " ".join(f'input: "{each}"' for each in inputs)) for name, op, *inputs in nodes
    )


_DUMPED_PROGRAM = """
import tensorflow as tf

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

@tf.function
def total(n):
    i = s = tf.constant(0)
    while i < n:
        with tf.device("CPU:1"):
            s += i
        i += 1
    return s

total(tf.constant(4))
"""


def dump_with_tensorflow(folder):
    """Has real TensorFlow dump every stage of a loop on two devices."""
    program = folder / "program.py"
    program.write_text(_DUMPED_PROGRAM)
    settings = {
        "TF_DUMP_GRAPH_PREFIX": str(folder / "dumps"),
        "TF_DUMP_GRAPH_NAME_FILTER": "*",
        "TF_DUMP_GRAPH_GROUPS": "main,graph_opt_pass",
        "TF_CPP_VMODULE": "meta_optimizer=4,graph_partition=2",
    }
    subprocess.run([sys.executable, program], env=os.environ | settings, check=True, capture_output=True)
    return folder / "dumps"
