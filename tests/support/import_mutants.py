"""Reference graphs with one seeded edit each, of the kinds that TensorFlow's importer may object to."""

import random

from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from support.real_tensorflow import tensorflow
from support.reference import CASES, expected, load_case

SMALL_CASES = [case for case in CASES if not case.startswith("bad_") and expected(case)["nodes"] < 60]
NAMES = ["a b", "_x", "-x", "/x", "x+y", "é", ".x", "9", "a>b", "a-b", "x/", "x,y", "x@1"]
OPS = ["BatchMatrixInverse", "TopK", "Neg", "Cholesky", "Switch", "Merge", "Identity", "NoOp", "Inv", "Sum"]
DEVICES = ["cpu", "/cpu:x", "/device:CPU:0/bogus", "/job:1", "/cpu:0", "/device:CPU:*"]


def _rename(graph_def, node, rng):
    old, node.name = node.name, rng.choice(NAMES)
    for other in graph_def.node:
        other.attr.pop("_class", None)
        for slot, spelling in enumerate(other.input):
            if spelling.lstrip("^").partition(":")[0] == old:
                other.input[slot] = spelling.replace(old, node.name)


def _edit_attribute(graph_def, node, rng):
    if not node.attr:
        return
    value = node.attr[name := rng.choice(sorted(node.attr))]
    match rng.randrange(8):
        case 0:
            del node.attr[name]
        case 1:
            value.Clear()
        case 2:
            value.i = rng.choice([-1, 0, 1, 3])
        case 3:
            value.s = b"odd"
        case 4:
            value.list.type.append(1)
        case 5:
            node.attr["unheard_of"].b = True
        case _:
            value.type = rng.choice([0, 1, 3, 7, 10, 101])


def _edit_versions(graph_def, node, rng):
    versions = graph_def.versions
    match rng.randrange(3):
        case 0:
            versions.min_consumer = rng.choice([12, 2474, 2475])
        case 1:
            versions.bad_consumers.append(rng.choice([2473, 2474]))
        case _:
            versions.producer = rng.choice([-1, 6, 12, 13, 9999])
            if node.op in ("Identity", "Neg") and node.attr["T"].type == 1:
                node.op = "BatchMatrixInverse"


def _edit_inputs(graph_def, node, rng):
    other = rng.choice(graph_def.node).name
    spelling = rng.choice([other, other, f"^{other}", f"{other}:1", f"{other}:7", f"{other}:-1", "", "gone"])
    if node.input and rng.random() < 0.6:
        node.input[rng.randrange(len(node.input))] = spelling
    elif node.input and rng.random() < 0.5:
        del node.input[rng.randrange(len(node.input))]
    else:
        node.input.append(spelling)


def _edit_shape(graph_def, node, rng):
    sized = [each for each in graph_def.node if each.op == "Placeholder"]
    if sized and rng.random() < 0.7:
        shape = rng.choice(sized).attr["shape"].shape
    else:
        shape = node.attr["_output_shapes"].list.shape.add()
    shape.unknown_rank = False
    shape.dim.add(size=rng.choice([-2, 1, 5]))


def _edit_library(graph_def, node, rng):
    if not graph_def.library.function:
        return
    function = rng.choice(graph_def.library.function)
    signature = function.signature
    match rng.randrange(6):
        case 5:
            graph_def.library.gradient.add(function_name=signature.name, gradient_func="gone")
        case 0:
            signature.name = rng.choice(["Neg", "other"])
        case 1:
            signature.input_arg.add(name="extra", type=1)
        case 2 if signature.output_arg:
            del function.ret[signature.output_arg.pop().name]
        case 3 if function.ret:
            del function.ret[min(function.ret)]
        case _:
            graph_def.library.function.remove(function)


def _edit_op(graph_def, node, rng):
    node.op = rng.choice(OPS)


def _edit_device(graph_def, node, rng):
    node.device = rng.choice(DEVICES)


EDITS = [_rename, *[_edit_attribute] * 4, _edit_versions, *[_edit_inputs] * 2, _edit_shape, _edit_library]
EDITS += [_edit_op, _edit_device]


def mutant(seed):
    """The case, the name of the edit, and the edited graph."""
    rng = random.Random(seed)
    case, edit = rng.choice(SMALL_CASES), rng.choice(EDITS)
    if edit is _edit_library and rng.random() < 0.8:
        case = rng.choice([each for each in SMALL_CASES if each.startswith("tf2_")])
    original = to_graph_def(load_case(case))
    graph_def = type(original).FromString(original.SerializeToString())
    edit(graph_def, rng.choice(graph_def.node), rng)
    return case, edit.__name__, read_graph_def(graph_def)


def import_error(graph):
    """What `import_graph_def` says against the file as it was read; empty if it accepts it."""
    tf = tensorflow()
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(tf.GraphDef.FromString(graph.info.graph_def.SerializeToString()), name="")
    except (TypeError, ValueError, tf.errors.OpError) as error:
        return str(error)
    return ""
