"""One HTML file that shows and steps through a pipeline or a run, with the app's renderer and no server.

The page holds the answers that the server would give: each picture, and each step's moment.
"""

import base64
import gzip
import html
import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ...graph import Graph
from ...graph.replay import Replay
from ...graph.wording import printable
from ...passes.engine.stage import Stage, run_stage
from ..debugger.moments import moment
from ..debugger.timeline import Timeline
from ..drawing.picture import Picture, ViewOptions, draw_graph, draw_recording, draw_stage
from ..findings import explanation

FORMAT_VERSION = 1
MOST_STEPS = 3000
"""For each stage. Later steps are left out, and the page says so."""

_ASSETS = Path(__file__).parents[2] / "assets"
_ENTRY = "standalone/viewer.js"
_STYLES = ("shell/*.css", "canvas/*.css", "debugger/*.css", "standalone/*.css")
_IMPORT = re.compile(r'(\bfrom |^import )"(\.[^"]+)"', re.MULTILINE)
_MOST_BOX_STEPS = 400_000  # A moment's size grows with its picture, so large pictures get fewer steps.

Scene = dict[str, Any]


def pipeline_scenes(
    source: Graph, stages: Sequence[Stage], options_for: Callable[[Graph], ViewOptions]
) -> Iterator[Scene]:
    yield scene("input", [], [pane("Input", source, draw_graph(source, options_for(source)))])
    for stage in stages:
        before, after = options_for(stage.before), options_for(stage.after)
        recorded = run_stage(stage.before, stage.spec, record=True)
        notes = [
            stage.spec.definition.summary,
            *explanation(stage),
            *(p.message for p in stage.problems[:10]),
        ]
        panes = [
            pane("Before", stage.before, draw_stage(stage, "before", before)),
            pane("After", stage.after, draw_stage(stage, "after", after)),
        ]
        timeline = Timeline(Replay(recorded.before, recorded.journal))
        yield scene(stage.name, notes, panes) | steps("During", timeline, draw_recording(recorded, after))


def scene(title: str, notes: list[str], panes: list[Scene]) -> Scene:
    return {"title": printable(title), "notes": list(map(printable, notes)), "panes": panes}


def pane(title: str, graph: Graph, picture: Picture) -> Scene:
    return {"title": title, "size": graph.total_size(), "picture": picture.to_json()}


def steps(title: str, timeline: Timeline, picture: Picture) -> Scene:
    total = len(timeline.replay)
    count = min(total, MOST_STEPS, _MOST_BOX_STEPS // (len(picture.drawn) + 1))
    moments = [moment(timeline, number, picture) for number in range(count + 1)]
    whole = timeline.outline
    outline = whole | {
        "count": count,
        "depths": whole["depths"][: count + 1],
        "edits": [number for number in whole["edits"] if number <= count],
        "phases": [phase for phase in whole["phases"] if phase["step"] <= count],
    }
    during = pane(title, timeline.replay.graph, picture)
    return {"stepping": {"pane": during, "outline": outline, "moments": moments, "total": total}}


def standalone_page(title: str, scenes: Iterable[Scene], opening: int = 1) -> str:
    """Everything from the graph is inside one base64 string, so no name can be read as markup."""
    data = {"version": FORMAT_VERSION, "title": printable(title), "opening": opening, "scenes": list(scenes)}
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    styles = "".join(file.read_text("utf-8") for pattern in _STYLES for file in sorted(_ASSETS.glob(pattern)))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(printable(title))} · passlens</title>
<link rel="icon" href="data:,">
<style>{styles}</style>
<script type="importmap">{json.dumps({"imports": _modules()})}</script>
</head>
<body>
<script type="application/octet-stream" id="content">{base64.b64encode(packed).decode()}</script>
<script type="module">import "{_ENTRY}";</script>
</body>
</html>
"""


def _modules() -> dict[str, str]:
    """The viewer's modules as data URLs. Those have no folder, so relative imports become bare names."""
    urls: dict[str, str] = {}
    pending = [_ENTRY]
    for name in pending:

        def bare(match: re.Match[str], folder: str = posixpath.dirname(name)) -> str:
            imported = posixpath.normpath(posixpath.join(folder, match[2]))
            if imported not in pending:
                pending.append(imported)
            return f'{match[1]}"{imported}"'

        source = _IMPORT.sub(bare, (_ASSETS / name).read_text("utf-8"))
        urls[name] = f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source.encode()).decode()}"
    return urls
