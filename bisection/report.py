"""The files of a bug report: the small graph, its feeds, a script and a page of Markdown.

Text from a graph reaches the script only through `repr`, and the page only inside code.
"""

import os
import platform
import re
import sys
from importlib import metadata
from itertools import groupby
from pathlib import Path

import numpy as np

from ..formats.atomic import writing
from ..formats.writing import to_bytes
from ..graph import Graph, PasslensError
from ..graph.tensors import to_array
from ..graph.values import Tensor
from ..graph.wording import counted, printable
from ..runtime.array_files import npz_bytes
from ..runtime.pruning import default_fetches
from ..runtime.values import Value, is_array
from .finding import Finding, Reproducer
from .pipeline import Step
from .shrinking import size_of

_COMPANIONS = (".npz", ".py", ".md")
_WHAT_HAPPENS = "## What happens"
_MOST_LISTED, _MOST_ELEMENTS = 60, 64

_HEAD = '''"""Exits with an error for as long as the fault is there."""

from pathlib import Path

import numpy as np

here = Path(__file__).parent
path = here / {model!r}
feeds = dict(np.load(here / {feeds!r}))
'''
_OWN_PASSES = """
import runpy

import passlens

for plugin in {plugins!r}:
    runpy.run_path(plugin)
result = passlens.run_pipeline(passlens.load(path), {passes!r}, fetches={fetches!r})
assert not result.failure, result.failure.message
verdict = passlens.verify(result.source, result.graph, feeds=feeds)
assert verdict.outcome != "differs", verdict.summary
print(verdict.summary)
"""
_TAIL = """
for old, new in zip(expected, got, strict=True):
    print("expected", old, "got", new, sep="\\n")
    assert np.shape(old) == np.shape(new) and np.asarray(old).dtype == np.asarray(new).dtype
    if np.asarray(old).dtype.kind in "biuOSU":
        np.testing.assert_array_equal(new, old)
    else:
        old, new = (np.asarray(each, complex if np.iscomplexobj(old) else float) for each in (old, new))
        np.testing.assert_allclose(new, old, rtol={rtol}, atol={atol:.1e})
"""


def paths_for(path: Path) -> list[Path]:
    if path.suffix.lower() in (*_COMPANIONS, ".gz") or not path.suffix:
        raise PasslensError(
            f"{path.name} cannot name a reproducer: end it as an uncompressed graph file ends"
        )
    return [path, *map(path.with_suffix, _COMPANIONS)]


def others_files(path: Path) -> list[Path]:
    """What a report under that name would replace beside it, unless it is an earlier report."""
    page = path.with_suffix(".md")
    is_report = page.is_file() and _WHAT_HAPPENS.encode() in page.read_bytes()
    return [] if is_report else [each for each in paths_for(path)[1:] if each.exists()]


class Culprit(Finding):
    """A finding that can write its own bug report."""

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Write the reproducer, and under the same stem its feeds, a script and a report.

        Without `force`, it replaces neither the model that was searched nor the user's files of that stem.
        """
        path = Path(path)
        files = {path.with_name(name): data for name, data in files_of(self, path.name).items()}
        source = self.reproducer and self.reproducer.graph.info.path
        is_source = source and source.exists() and path.exists() and path.samefile(source)
        if not force and (kept := [path] if is_source else others_files(path)):
            raise PasslensError(f"the report would replace {kept[0]}; choose another name, or use force=True")
        with writing() as drafts:
            for target, data in files.items():
                drafts.write(target, data)
        return list(files)


def files_of(culprit: Finding, name: str) -> dict[str, bytes]:
    if (reproducer := culprit.reproducer) is None:
        raise PasslensError("no fault was found, so there is no reproducer")
    model, feeds, script, page = (path.name for path in paths_for(Path(name)))
    code = _script(culprit, reproducer, model, feeds)
    files = {
        model: to_bytes(reproducer.graph, model),
        feeds: npz_bytes({name: value for name, value in reproducer.feeds.items() if is_array(value)}),
        script: code.encode(),
        page: _page(culprit, reproducer, model, feeds, code).encode(),
    }
    return {name: data for name, data in files.items() if data or name != script}


def _steps(culprit: Finding) -> list[Step]:
    return [step for step, _ in groupby(part.step for part in culprit.parts)]


def _script(culprit: Finding, reproducer: Reproducer, model: str, feeds: str) -> str:
    """If only other tools are concerned, it needs only them. Nothing can make a dump again."""
    steps, graph = _steps(culprit), reproducer.graph
    if steps[-1].is_dump:
        return ""
    head, tools = _HEAD.format(model=model, feeds=feeds), [step.tool for step in steps if step.tool]
    if len(tools) < len(steps):
        files = (_plugin_file(step) for step in steps if not step.tool)
        return head + _OWN_PASSES.format(
            plugins=list(dict.fromkeys(filter(None, files))),
            passes=[str(step.spec) for step in steps],
            fetches=list(graph.info.fetches),
        )
    calls = "".join(f"\n{tool.optimizer.usage.call(tool.level, tool.departures())}" for tool in tools)
    fetches = list(default_fetches(graph))
    body = tools[0].optimizer.usage.script.format(fetches=fetches, calls=calls)
    return head + body + _TAIL.format(**_tolerance(reproducer.fault.expected))


def _plugin_file(step: Step) -> str:
    function = step.spec.definition.function
    if function.__module__.startswith(f"{__name__.partition('.')[0]}."):
        return ""
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    path = getattr(sys.modules.get(function.__module__), "__file__", None) or (code and code.co_filename)
    return str(Path(path).resolve()) if path and Path(path).is_file() else ""


def _tolerance(expected: Value) -> dict[str, float]:
    if not (is_array(expected) and expected.dtype.kind == "f"):
        return {"rtol": 1e-5, "atol": 0}
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    return {
        "rtol": 1e-2 if expected.dtype.itemsize < 4 else 1e-5,
        "atol": scale * np.finfo(expected.dtype).eps,
    }


def _page(culprit: Finding, reproducer: Reproducer, model: str, feeds: str, script: str) -> str:
    fault, graph = reproducer.fault, reproducer.graph
    effect = "fails" if culprit.outcome == "fails" else "changes what the model computes"
    parts = [
        f"# {' followed by '.join(map(_code, culprit.passes))} {effect}",
        f"{_code(model)} has {counted(size_of(graph), 'node')} besides constants, and {_code(feeds)} has its "
        f"inputs. {reproducer.remark}".strip(),
        _block(_listing(graph)),
        _WHAT_HAPPENS,
        _block(fault.words),
    ]
    if fault.expected is not None:
        values = [*reproducer.feeds.items(), ("expected", fault.expected), ("got", fault.got)]
        parts.append(_block("\n".join(f"{name} = {_array(value)}" for name, value in values)))
    parts += [
        "## In the whole model",
        _block("\n".join([culprit.summary, *map(": ".join, culprit.evidence)])),
    ]
    parts += ["## Script", _block(script, "python")] if script else []
    return "\n\n".join([*parts, "## Versions", _block("\n".join(_versions(culprit, graph)))]) + "\n"


def _listing(graph: Graph) -> str:
    """Each node with all of its attributes and small constants, since any of them may matter."""
    lines = []
    for node in graph.all_nodes()[:_MOST_LISTED]:
        given = [graph.value_name(value) for value in node.inputs]
        given += (f"{name}={_attribute(value)}" for name, value in node.attrs.items() if name[:1] != "_")
        inside = f"  # in {node.function}" if node.function else ""
        lines.append(f"{graph.value_name(node.out())} = {node.op.strip('<>')}({', '.join(given)}){inside}")
    return "\n".join(lines + ["…"] * (len(graph.by_id) > _MOST_LISTED))


def _attribute(value: object) -> str:
    if isinstance(value, Tensor) and np.prod(value.shape.dims or ()) <= _MOST_ELEMENTS:
        try:
            return " ".join(_array(to_array(value)).split())
        except PasslensError:
            pass
    return str(value)


def _array(value: Value) -> str:
    return (
        np.array2string(np.asarray(value), separator=", ", threshold=_MOST_ELEMENTS)
        if is_array(value)
        else str(value)
    )


def _versions(culprit: Finding, graph: Graph) -> list[str]:
    tools = [step.tool.optimizer.extra.module for step in _steps(culprit) if step.tool]
    runtimes = {"onnx": ("onnx", "onnxruntime"), "tensorflow": ("tensorflow",)}.get(graph.info.dialect, ())
    packages, lines = metadata.packages_distributions(), []
    for module in dict.fromkeys([*tools, *runtimes, "numpy", "passlens"]):
        lines += (f"{name} {metadata.version(name)}" for name in dict.fromkeys(packages.get(module, ())))
    return [*lines, f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def _block(text: str, language: str = "text") -> str:
    lines = "\n".join(map(printable, text.rstrip().split("\n")))
    return f"{_fence(text, 3)}{language}\n{lines}\n{_fence(text, 3)}"
