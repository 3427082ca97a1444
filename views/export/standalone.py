"""One HTML file that shows and steps through a pipeline or a run, with the app's renderer and no server.

The page holds the answers that the server would give: each picture and listing, and each step's moment.
"""

import base64
import gzip
import html
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ...graph import Graph
from ...graph.replay import Replay
from ...graph.wording import printable
from ...passes.dumps.sequences import is_unreadable, shared_with
from ...passes.engine.stage import Stage, run_stage
from ..debugger.moments import moment
from ..debugger.timeline import Timeline
from ..drawing.picture import Picture, ViewOptions, draw_graph, draw_recording, draw_stage
from ..findings import explanation
from ..listing.table import Table
from ..modules import ASSETS, module_urls

FORMAT_VERSION = 2
MOST_STEPS = 3000
"""For each stage."""
MOST_LISTED = 10_000
"""Nodes in a graph whose listing the page holds."""

_ENTRY = "standalone/viewer.js"
_STYLES = ("shell/*.css", "canvas/*.css", "debugger/*.css", "listing/listing.css", "standalone/*.css")
_MOST_BOX_STEPS = 400_000  # A moment's size grows with its picture, so large pictures get fewer steps.

Scene = dict[str, Any]
"""What one of the page's stage buttons shows. Its `omitted` says what there was no room for."""


@dataclass(frozen=True)
class Opening:
    """Where the page opens."""

    scene: int = 1
    step: int | None = None
    selection: Sequence[int] = ()
    shows_code: bool = False


@dataclass(frozen=True)
class Margin:
    """What stands beside every scene."""

    program: str = ""
    lines: Mapping[int, int] = field(default_factory=dict)
    """The program's line for each node."""
    lesson: str = ""
    """Markdown."""


def pipeline_scenes(
    source: Graph,
    stages: Sequence[Stage],
    options_for: Callable[[Graph], ViewOptions],
    opening: Opening | None = None,
    is_single: bool = False,
) -> Iterator[Scene]:
    yield scene("input", [], [("Input", source, draw_graph(source, options_for(source)))])
    for number, stage in enumerate(stages, 1):
        after = options_for(stage.after)
        notes = [
            stage.spec.definition.summary,
            *explanation(stage),
            *(p.message for p in stage.problems[:10]),
        ]
        if is_unreadable(stage):
            yield scene(
                stage.name, notes, [("Last readable dump", stage.after, draw_graph(stage.after, after))]
            )
            continue
        panes = [("After", stage.after, draw_stage(stage, "after", after))]
        if not is_single:
            title = " ".join(["Before", *shared_with(stage)[:1]])
            panes.insert(0, (title, stage.before, draw_stage(stage, "before", options_for(stage.before))))
        recorded = run_stage(stage.before, stage.spec, record=True)
        timeline = Timeline(Replay(recorded.before, recorded.journal))
        held = opening.step if opening and opening.scene == number else None
        shown = scene(stage.name, notes, panes)
        yield with_steps(shown, "During", timeline, draw_recording(recorded, after), held or 0)


def scene(title: str, notes: list[str], panes: Sequence[tuple[str, Graph, Picture]]) -> Scene:
    graphs = tuple(graph for _, graph, _ in panes)
    is_listed = all(len(graph.by_id) <= MOST_LISTED for graph in graphs)
    return {
        "title": printable(title),
        "notes": list(map(printable, notes)),
        "panes": [_pane(*each) for each in panes],
        "listing": graphs if is_listed else None,
        "omitted": [] if is_listed else [f"A graph of over {MOST_LISTED:,} nodes comes without its code."],
    }


def _pane(title: str, graph: Graph, picture: Picture) -> dict[str, Any]:
    return {"title": printable(title), "size": graph.total_size(), "picture": picture.to_json()}


def with_steps(shown: Scene, title: str, timeline: Timeline, picture: Picture, held: int = 0) -> Scene:
    """If not all steps fit, the scene gets the first ones; or those around `held`, if that is later."""
    total = len(timeline.replay)
    room = min(total, MOST_STEPS, _MOST_BOX_STEPS // (len(picture.drawn) + 1))
    last = room if held <= room else min(total, held + room // 2)
    first, whole = last - room, timeline.outline
    outline = whole | {
        "count": last,
        "depths": whole["depths"][: last + 1],
        "edits": [number for number in whole["edits"] if first <= number <= last],
        "phases": [phase for phase in whole["phases"] if first <= phase["step"] <= last],
    }
    stepping = {
        "pane": _pane(title, timeline.replay.graph, picture),
        "outline": outline,
        "first": first,
        "moments": [moment(timeline, number, picture) for number in range(first, last + 1)],
    }
    cut = f"Of the {total:,} steps of `{shown['title']}`, the page holds only {first:,} to {last:,}."
    return shown | {"stepping": stepping, "omitted": shown["omitted"] + [cut] * (room < total)}


def omissions(scenes: Iterable[Scene]) -> list[str]:
    return list(dict.fromkeys(text for each in scenes for text in each["omitted"]))


def standalone_page(
    title: str, scenes: Iterable[Scene], opening: Opening | None = None, margin: Margin | None = None
) -> str:
    """Everything from the graph is inside one base64 string, so no name can be read as markup."""
    scenes, margin = list(scenes), margin or Margin()
    # Stages that change nothing share their listing.
    listed = list(dict.fromkeys(each["listing"] for each in scenes if each["listing"]))
    data = {
        "version": FORMAT_VERSION,
        "title": printable(title),
        "opening": asdict(opening or Opening()),
        "margin": asdict(margin) | {"lesson": _elements(margin.lesson) if margin.lesson else []},
        "scenes": [each | {"listing": each["listing"] and listed.index(each["listing"])} for each in scenes],
        "listings": list(map(_listing, listed)),
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    styles = "".join(file.read_text("utf-8") for pattern in _STYLES for file in sorted(ASSETS.glob(pattern)))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(printable(title))} · passlens</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
<script type="importmap">{json.dumps({"imports": module_urls([_ENTRY])})}</script>
</head>
<body>
<script type="application/octet-stream" id="content">{base64.b64encode(packed).decode()}</script>
<script type="module">import "{_ENTRY}";</script>
</body>
</html>
"""


def _listing(graphs: Sequence[Graph]) -> dict[str, Any]:
    table = Table(graphs)
    return table.outline() | {"texts": [table.text(row) for row in range(len(table.rows))]}


def _elements(markdown: str) -> list[Any]:
    """Strings, and `[tag, attributes, children]`. HTML stays text, and an image is never fetched."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def children(parent: SyntaxTreeNode) -> Iterator[Any]:
        for node in parent.children:  # The parser limits the nesting.
            if node.type == "inline" or node.hidden:
                yield from children(node)
            elif node.type in ("fence", "code_block"):
                yield ["pre", {}, [node.content]]
            elif node.tag and node.type != "softbreak":
                yield [node.tag, node.attrs, list(children(node)) or [node.content] * (node.tag == "code")]
            else:
                yield node.content or " " * (node.type == "softbreak")

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    return list(children(SyntaxTreeNode(parser.parse(markdown))))
