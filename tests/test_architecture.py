import ast
import subprocess
import sys

import networkx
import pytest

from support.reference import ROOT, case_path

LAYERS = [
    "graph",
    "isolation",
    "dialects",
    "formats",
    "runtime",
    "passes",
    "bisection",
    "teaching",
    "views",
    "components",
    "cli",
]
FRAMEWORKS = {"tensorflow", "onnxruntime", "jax", "jaxlib", "torch"}
WEB = {"dash", "dash_mantine_components", "flask", "waitress", "werkzeug"}


def imports_of(path):
    """The layer or outside package that each import in a file names."""
    package = path.relative_to(ROOT).parts[:-1]
    for statement in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(statement, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            base = package[: len(package) - statement.level + 1] if statement.level else ()
            parts = [*base, *(statement.module or "").split(".")]
            yield from [parts[0]] if parts[0] else (alias.name for alias in statement.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "passlens"}
    if layer != "components":
        forbidden |= WEB
    files = list((ROOT / layer).rglob("*.py"))
    assert files
    assert [(str(file), name) for file in files for name in imports_of(file) if name in forbidden] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_frameworks_are_imported_in_one_folder(layer):
    """Or in a format's `bindings.py`, which also runs only in a worker."""
    files = [file for file in (ROOT / layer).rglob("*.py") if ROOT / "runtime/frameworks" not in file.parents]
    files = [file for file in files if not file.match("formats/*/bindings.py")]
    assert [(str(file), name) for file in files for name in imports_of(file) if name in FRAMEWORKS] == []


def test_the_engine_runs_without_dash_or_tensorflow():
    program = f"""
import sys, passlens
passlens.run_pipeline(passlens.load({str(case_path("devices_loop_two"))!r}), "loops partition")
print(sorted({{"dash", "flask", "tensorflow"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_the_first_pictures_are_drawn_without_dash():
    program = """
import sys
from passlens.components.shell.application import Application
from passlens.components.shell.workspace import Workspace
client = Application(Workspace()).flask.test_client()
assert b"main.mjs" in next(client.get("/").iter_encoded())
assert len(client.post("/api/pictures", json={}).json["panes"]) == 2
print(sorted({"dash", "dash_mantine_components", "plotly"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def modules_imported(path, statements):
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.level:
            base = path.parents[statement.level - 1].joinpath(*(statement.module or "").split("."))
            for alias in statement.names:
                candidates = (base / f"{alias.name}.py", base.with_suffix(".py"), base / "__init__.py")
                yield next(each for each in candidates if each.is_file())


def test_no_modules_import_each_other():
    """A package's `__init__` may gather its own modules, so it is left out."""
    files = [file for layer in LAYERS for file in (ROOT / layer).rglob("*.py") if file.stem != "__init__"]
    imports = {
        file: list(modules_imported(file, ast.walk(ast.parse(file.read_text("utf-8"))))) for file in files
    }
    circles = [
        group for group in networkx.strongly_connected_components(networkx.DiGraph(imports)) if len(group) > 1
    ]
    assert [sorted(str(file.relative_to(ROOT)) for file in group) for group in circles] == []
