"""Damages a valid GraphDef in the ways that tools and people do."""

import random
from functools import cache

import passlens
from passlens.dialects.tensorflow import kinds
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.graph.dtypes import BOOL, RESOURCE, DType
from passlens.graph.schema import message
from passlens.graph.values import FunctionRef, Shape, encode
from passlens.teaching.samples import load_sample

from .gallery import TENSORFLOW_SAMPLES
from .reference import CASES, expected, load_case

OPS = sorted(kinds.CONTROL_FLOW | kinds.IF | kinds.WHILE | kinds.CASE | kinds.CALL | kinds.SEND | kinds.RECV)
OPS += ["Const", "Identity", "IdentityN", "NoOp", "ControlTrigger", "Placeholder", "AddN", "Assign", "Custom"]
VALUES = [
    -1,
    0,
    3,
    2**40,
    0.5,
    True,
    "",
    "while",
    (),
    ("loc:@x",),
    (BOOL,),
    BOOL,
    RESOURCE,
    DType(101),
    DType(77),
]
VALUES += [Shape(None), FunctionRef("absent"), None]
DEVICES = ["", "/cpu:1", "/device:GPU:0", "/job:a/task:3", "nonsense", "/device:CPU:*"]


@cache
def originals():
    graphs = [load_case(case) for case in CASES if expected(case)["nodes"] < 50]
    graphs += [load_sample(name) for name in TENSORFLOW_SAMPLES]
    for case in (
        "devices_cond_in_loop",
        "devices_control_edges",
        "while_in_cond",
        "variable_resource_in_loop",
    ):
        graphs += [
            passlens.run_pipeline(load_case(case), passes).graph for passes in ("partition", "functionalize")
        ] * 2
    return [to_graph_def(graph).SerializeToString() for graph in graphs]


def mutant(seed):
    pick = random.Random(seed)
    return read_graph_def(damage_graph_def(message("GraphDef").FromString(pick.choice(originals())), pick))


def damage_graph_def(graph_def, pick):
    """In place."""
    functions = graph_def.library.function
    for _ in range(pick.choice([1, 1, 1, 2, 4])):
        nodes = pick.choice([graph_def.node, *(function.node_def for function in functions)])
        if functions and pick.random() < 0.3:
            _damage_function(pick, pick.choice(functions))
        elif nodes:
            _damage_node(pick, nodes, pick.choice(nodes))
    return graph_def


def _damage_node(pick, nodes, node):
    other = pick.choice(nodes)
    spelling = pick.choice([other.name, f"{other.name}:1", *other.input, *other.input])
    slot = pick.randrange(len(node.input) or 1)
    match pick.randrange(11):
        case 0:
            nodes.remove(node)
        case 1 | 2:
            node.input[slot : slot + 1] = [spelling]
        case 3:
            del node.input[slot : slot + 1]
        case 4:
            node.input.insert(pick.choice([slot, len(node.input)]), spelling)
        case 5:
            node.input.append(f"^{other.name}")
        case 6:
            node.op = pick.choice(OPS)
        case 7:
            encode(pick.choice(VALUES), node.attr[pick.choice([*sorted(node.attr), "_class"])])
        case 8:
            node.attr.pop(pick.choice([*sorted(node.attr), "T"]), None)
        case 9:
            node.device = pick.choice(DEVICES)
        case 10:
            nodes.append(node)
            nodes[-1].name += pick.choice(["", "_copy"])


def _damage_function(pick, function):
    signature = function.signature
    match pick.randrange(5):
        case 0:
            del signature.input_arg[-1:]
        case 1:
            del signature.output_arg[-1:]
        case 2:
            function.ret.clear()
        case 3:
            signature.name += "_lost"
        case 4:  # It calls itself.
            call = function.node_def.add(
                name="again", op=signature.name, input=[a.name for a in signature.input_arg]
            )
            for result in signature.output_arg[:1]:
                function.ret[result.name] = f"{call.name}:{result.name}:0"
