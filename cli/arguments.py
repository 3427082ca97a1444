"""Arguments that several subcommands share."""

import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..formats.loading import load
from ..graph import Graph, PasslensError
from .terminal import say_problems

_PACKAGE = Path(__file__).parent.parent
_EXAMPLE_FOLDERS = (Path("sample_graphs"), Path("docs/examples"))


def input_path(word: str) -> str:
    """The manual names its examples from a clone's root. Anywhere else, the installed ones serve."""
    path = Path(word)
    is_example = any(folder in path.parents for folder in _EXAMPLE_FOLDERS)
    return str(_PACKAGE / path) if is_example and not path.exists() and (_PACKAGE / path).exists() else word


def add_file(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=input_path, metavar="FILE", help="a graph file or a SavedModel folder")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON for a program to read")


def add_passes(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "-p",
        "--pass",
        dest="passes",
        action="append",
        default=[],
        required=required,
        metavar="PASS",
        help="NAME or NAME{key=value key=value}; repeat for a pipeline",
    )
    add_plugins(parser, "passes")


def add_plugins(parser: ArgumentParser, what: str) -> None:
    about = f"a Python file with {what} of your own"
    parser.add_argument("--plugin", action="append", default=[], metavar="FILE.py", help=about)


def add_feeds_and_fetches(parser: ArgumentParser) -> None:
    parser.add_argument("--fetch", action="append", default=[], metavar="T", help="a tensor that is wanted")
    parser.add_argument(
        "--feed", action="append", default=[], metavar="T=V", help="a tensor's value, in JSON"
    )
    parser.add_argument(
        "--feeds", dest="feed", action="append", type=Path, metavar="IN.npz", help="arrays by tensor name"
    )


def add_output(parser: ArgumentParser, help_text: str, *, required: bool = True) -> None:
    parser.add_argument("-o", "--output", required=required, metavar="OUT", help=help_text)
    parser.add_argument("--force", action="store_true", help="allow OUT to be the input itself")


def load_file(path: str) -> Graph:
    """Says what the reader skipped, since any answer is about the rest."""
    graph = load(path)
    say_problems(graph.info.problems)
    return graph


def parse_feeds(feeds: list[str | Path], graph: Graph | None = None) -> dict[str, Any]:
    """From `--feed` and `--feeds`. With the graph, a file's arrays need not be named after tensors."""
    values = {}
    for feed in feeds:
        given = _arrays_in(feed, graph) if isinstance(feed, Path) else _parse_feed(feed)
        for tensor, value in given.items():
            if tensor in values:
                raise PasslensError(f"`{tensor}` is fed twice")
            values[tensor] = value
    return values


def _parse_feed(feed: str) -> dict[str, Any]:
    tensor, equals, text = feed.partition("=")
    if not equals:
        raise PasslensError(f"--feed {feed} has no value: write it as {feed}=VALUE")
    try:
        return {tensor: json.loads(text)}
    except (ValueError, RecursionError):
        example = 'such as 3, 1.5, true, [1, 2] or "text"'
        raise PasslensError(f"the value fed to `{tensor}` is not JSON ({example}): {text}") from None


def _arrays_in(path: Path, graph: Graph | None) -> dict[str, Any]:
    # Imported lazily, to start without NumPy.
    from ..runtime.array_files import read_arrays
    from ..runtime.inputs import matched_feeds

    return read_arrays(path) if graph is None else matched_feeds(graph, read_arrays(path))


def protect_input(output: str | Path, *inputs: str | Path | None, force: bool) -> None:
    target = Path(output)
    if (
        not force
        and target.exists()
        and any(path and Path(path).exists() and target.samefile(path) for path in inputs)
    ):
        raise PasslensError(f"{output} is the input; write elsewhere, or add --force to replace it")
