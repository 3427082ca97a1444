"""Protobuf text, checked against protobuf's own parser and writer."""

import gzip
import random

import pytest
from google.protobuf import text_format

from passlens.formats.protobuf.parsing import parse_text
from passlens.formats.protobuf.text_writer import to_text
from passlens.formats.writing import to_bytes
from passlens.graph import LimitError
from passlens.graph.schema import message
from support.files import CONTAINERS, PBTXT, read, refusal, wiring
from support.needs import corpus_path


def same_as_clean(content, clean):
    return to_bytes(read(content, "misnamed.bin"), "x.pb") == to_bytes(read(clean), "x.pb")


@pytest.mark.parametrize(
    "text",
    [
        PBTXT.replace("{", "<").replace("}", ">"),
        PBTXT.replace(" {", ": {").replace('"\n', '",\n').replace("}\n", "};\n"),
        PBTXT.replace('"', "'"),
        "# it's {\n" + PBTXT.replace("\n", ' # "}\n').replace("name:", "name # c\n :\n"),
        PBTXT.replace('"Placeholder"', "\"Place\"\n 'holder'").replace("DT_FLOAT", "1"),
        PBTXT.replace('input: "x"', 'input: ["x"]').replace("з", r"\320\267").replace("н", r"\u043d"),
        "node: [" + PBTXT.replace("}\nnode {", "}, {").removeprefix("node") + "]",
        "goo.gle/debugstr  \n" + PBTXT,
        "made_by { tool: 'mine' }\n" + PBTXT.replace('op: "Neg"', 'op: "Neg"\n 12: 0x0a\n [ext.x] { y: Z }'),
        "# caf\xe9\n".encode("latin-1") + PBTXT.encode(),
    ],
)
def test_each_spelling_of_protobuf_text_gives_the_same_graph(text):
    assert same_as_clean(text, PBTXT)


@pytest.mark.parametrize(
    "value",
    [
        "list { i: [0x1F, -010, 9223372036854775807, -9223372036854775808, +3] i: [] }",
        "list { f: [1, -.5, 1e-3, 2.5f, 1e99, -inf, Infinity] b: [true, False, t, 0] }",
        r"""s: "\a\b\f\v\x7\x41\1\18"'\'"\\n' """,
        "tensor { dtype: DT_DOUBLE double_val: 0.1 uint64_val: 18446744073709551615 tensor_shape { } }",
        "func { attr { key: 'g' value { func { attr { key: 'h' value { list { } } } } } } }",
    ],
)
def test_values_are_read_as_protobuf_reads_them(value):
    text = f'attr {{ key: "k" value {{ {value} }} }}'
    assert parse_text(message("NodeDef"), text.encode()) == (
        text_format.Parse(text, message("NodeDef")()),
        [],
    )


def test_a_unicode_escape_gives_utf_8():
    """Not compared with protobuf's own parser, which leaves it unread in version 4."""
    assert parse_text(message("AttrValue"), rb's: "\U0001F600"')[0].s == "\U0001f600".encode()


def test_spellings_that_the_specification_allows_and_protobuf_s_python_does_not():
    text = b"list { i: - 2 i: [- # why\n 010] f: -\n inf b: [00, 0x1] }"
    expected = message("AttrValue")(list={"i": [-2, -8], "f": [-float("inf")], "b": [False, True]})
    assert parse_text(message("AttrValue"), text) == (expected, [])


@pytest.mark.parametrize("suffix", [".pbtxt", ".txtpb", ".textproto", ".textpb"])
def test_each_suffix_of_protobuf_text_writes_text(suffix):
    assert to_bytes(read(PBTXT), "g" + suffix) == PBTXT.encode()


def test_a_packed_any_is_read():
    asset = '[type.googleapis.com/tensorflow.AssetFileDef] { filename: "v" }'
    text = "collection_def { value { any_list { value { " + asset + " } } } }"
    meta_graph, problems = parse_text(message("MetaGraphDef"), text.encode())
    [packed] = meta_graph.collection_def[""].any_list.value
    assert (message("AssetFileDef").FromString(packed.value).filename, problems) == ("v", [])


def test_a_saved_model_is_written_and_read_as_protobuf_does():
    model = message("SavedModel").FromString((CONTAINERS / "saved_model_tf2" / "saved_model.pb").read_bytes())
    assert text_format.Parse(to_text(model), type(model)()) == model
    assert parse_text(type(model), text_format.MessageToBytes(model)) == (model, [])


def test_a_large_public_file_is_read_as_protobuf_reads_it():
    text = gzip.decompress(corpus_path("impala_agent.pbtxt.gz").read_bytes())
    graph_def = text_format.Parse(text, message("GraphDef")())
    assert read(text).info.graph_def == graph_def
    assert to_text(graph_def) == text_format.MessageToBytes(graph_def)


def test_any_bytes_and_floats_survive_text():
    chance = random.Random(1)
    tensor = message("TensorProto")(string_val=[chance.randbytes(40) for _ in range(200)])
    tensor.float_val.extend(
        [3.4028235e38, 1e-45, *(chance.uniform(-1, 1) * 10 ** chance.randint(-30, 30) for _ in range(500))]
    )
    assert parse_text(type(tensor), to_text(tensor))[0] == tensor


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('op: "Neg"', "op: Neg", 13, "`op` takes a string in quotes, not `Neg`"),
        ('op: "Neg"', 'op "Neg"', 13, 'cannot read `op "Neg"`'),
        ('op: "Neg"', 'op: "Neg', 13, 'cannot read `op: "Neg`'),
        ('op: "Neg"', "op: “Neg”", 13, "cannot read `op: “Neg”`"),
        ('op: "Neg"', r'op: "N\qg"', 13, r"invalid escape \q"),
        ('op: "Neg"', "op { }", 13, "`op` takes a value, not a message"),
        ('"x"\n  op', '"x\n  op', 2, "cannot read"),
        ("type: DT_FLOAT", "i: 1.5", 7, "`i` takes a whole number, not `1.5`"),
        ("type: DT_FLOAT", "i: 99999999999999999999", 7, "takes a number from"),
        ("type: DT_FLOAT", "shape: 3", 7, "`shape` takes a message in braces"),
        ("type: DT_FLOAT", "i: 1 f: 2", 7, "`f` is a second value"),
        ("type: DT_FLOAT", "i: 1 shape { }", 7, "`shape` is a second value"),
        ("type: DT_FLOAT", "b: 2", 7, "`b` takes true or false"),
        ("}\nnode {\n", "", 10, "`name` is given twice"),
        ("}\nnode {", "}}\nnode {", 10, "cannot read `}`"),
        ("}\nnode {", ">\nnode {", 10, "cannot read `>`"),
        ('1"\n}', '1"', 16, "`node {` of line 11 is never closed"),
    ],
)
def test_a_syntax_error_gives_its_line(old, new, line, cause):
    error = refusal(PBTXT.replace(old, new).replace("\n", "\r\n"), "g.pbtxt")
    assert error.startswith(f"g.pbtxt has an error on line {line}: ")
    assert cause in error


def test_a_name_in_a_legacy_encoding_is_not_guessed_at():
    assert "line 12: `name` takes UTF-8 text" in refusal(PBTXT.encode("cp1251"))


def test_a_misspelled_field_is_reported():
    graph = read(PBTXT.replace("input:", "inputs:"))
    assert wiring(graph)["значение"] == "Neg"
    assert "`inputs` (line 14)" in graph.info.problems[0].message


def test_deep_nesting_is_refused():
    with pytest.raises(LimitError, match="--max-nesting"):
        read(PBTXT + "a {" * 100_000)
    nested = "attr { value { func { " * 60 + "} } }" * 60
    assert "nested deeper than protobuf allows" in refusal(f'node {{ op: "A" {nested} }}')
