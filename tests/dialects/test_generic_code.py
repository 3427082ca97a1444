"""Generic code asks the dialect and the pass. It names no op, no dialect and no pass to decide what to do."""

import ast
from functools import cache

import onnx.defs
import pytest

from passlens.dialects import all_dialects
from passlens.dialects.tensorflow.ops import builtin_ops
from passlens.passes.engine.registry import catalogue
from support.reference import ROOT


def generic_files():
    own_folders = [ROOT / "passes" / name for name in (*all_dialects(), "foreign")]
    files = [file for folder in ("views", "components", "passes") for file in (ROOT / folder).rglob("*.py")]
    files += [*(ROOT / "dialects").glob("*.py"), *(ROOT / "graph").glob("*.py"), *(ROOT / "cli").glob("*.py")]
    return sorted(file for file in files if not any(folder in file.parents for folder in own_folders))


@cache
def op_names():
    """Less the ops with which TensorFlow tests itself."""
    return {*builtin_ops(), *(schema.name for schema in onnx.defs.get_all_schemas())} - {"A", "B", "None"}


def strings_in(tree):
    return [
        each.value
        for each in ast.walk(tree)
        if isinstance(each, ast.Constant) and isinstance(each.value, str)
    ]


def ops_named(tree):
    """Some ops, such as Size and Shape, are also the words of labels in calls, or the names of types."""
    calls = (each for each in ast.walk(tree) if isinstance(each, ast.Call))
    labels = {
        id(argument)
        for call in calls
        if getattr(call.func, "attr", "") not in ("startswith", "endswith", "add", "get")
        for argument in call.args
    }
    labels |= {id(getattr(each, "returns", None)) for each in ast.walk(tree)}
    constants = (each for each in ast.walk(tree) if isinstance(each, ast.Constant) and id(each) not in labels)
    return [each.value for each in constants if each.value in op_names()]


def dialects_imported(tree):
    modules = [
        f".{each.module}.{alias.name}."
        for each in ast.walk(tree)
        if isinstance(each, ast.ImportFrom)
        for alias in each.names
    ]
    return [module for module in modules for name in all_dialects() if f".dialects.{name}." in module]


def names_compared(tree):
    names = {"dialect": all_dialects(), "name": catalogue()}
    return [
        text
        for each in ast.walk(tree)
        if isinstance(each, ast.Compare) and getattr(each.left, "attr", "") in names
        for text in strings_in(each)
        if text in names[each.left.attr]
    ]


@pytest.mark.parametrize("find", [ops_named, dialects_imported, names_compared])
def test_generic_code_names_nothing_of_a_dialect(find):
    found = {
        str(file.relative_to(ROOT)): find(ast.parse(file.read_text("utf-8"))) for file in generic_files()
    }
    assert len(found) > 100
    assert {file: names for file, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("find", "code"),
    [
        (ops_named, "node.op in ('Switch', 'x')"),
        (ops_named, "node.op.startswith('Scan')"),
        (dialects_imported, "from ..dialects.tensorflow import kinds"),
        (names_compared, "stage.name == 'prune'"),
        (names_compared, "graph.info.dialect != 'onnx'"),
    ],
)
def test_each_kind_of_offence_is_seen(find, code):
    assert find(ast.parse(code))
