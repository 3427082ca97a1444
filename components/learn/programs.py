"""Programs as graphs: `graph=program:`, with the text in `program` and `form=functional` for If and While."""

from typing import TYPE_CHECKING, Any

from ...graph import PasslensError
from ...graph.cache import SharedCache
from ...teaching.source_lines import lines_through
from ..shell.extensions import route, source_kind
from ..shell.view import View
from ..shell.workspace import Source

if TYPE_CHECKING:
    from ...teaching.compiler import Program

GRAPH = "program:"

_programs: "SharedCache[Program]" = SharedCache(100_000, lambda program: 100 + len(program.lines))


def compiled(source: str, form: str = "") -> "Program":
    from ...teaching.compiler import compile_program  # It loads NumPy.

    chosen = "functional" if form == "functional" else "switch"
    return _programs.get((source, chosen), lambda: compile_program(source, chosen))


@source_kind("program")
def program_source(view: View, _: str) -> Source:
    program = compiled(view["program"], view["form"])
    key = ("program", program.source, view["form"])
    return Source(key, f"Program {program.graph.info.name}", lambda: program.graph)


@route("compile")
def check_program(view: View) -> dict[str, Any]:
    """The fault in `program`, or else the nodes of its line `_line`."""
    try:
        program = compiled(view["program"], view["form"])
    except PasslensError as error:
        place = {name: getattr(error, name, None) for name in ("line", "column", "end_column")}
        return {"fault": {"reason": getattr(error, "reason", str(error)), **place}}
    return {"edited": [node for node, line in program.lines.items() if line == view.number("_line")]}


@route("lines")
def source_lines(view: View) -> dict[str, Any]:
    """The line of each node in either pane, by id."""
    if view.graph_key != GRAPH:
        return {"lines": {}, "present": []}
    lines = lines_through(compiled(view["program"], view["form"]).lines, view.stages)
    before = view.stage.before if view.stage else view.graph
    return {"lines": lines, "present": [node for node in lines if node in view.graph or node in before]}
