"""The server's memory after 30 uploads of 100 MB, each opened in the browser with its whole pipeline."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import App, Result, at_most, browser_page, memory_megabytes

import passlens
from passlens.graph import dtypes
from passlens.graph.tensors import from_array
from support.browser import server_process

UPLOADS = 30
_WEIGHTS, _ELEMENTS = 10, 2_500_000


def _write_model(path: Path, number: int) -> None:
    graph = passlens.load(Path(passlens.__file__).parent / "sample_graphs" / "tour.pbtxt").fork()
    for index in range(_WEIGHTS):
        value = from_array(np.full(_ELEMENTS, number + index / 16), dtypes.FLOAT32)
        weight = graph.add(f"weight{index}", "Const", attrs={"dtype": dtypes.FLOAT32, "value": value})
        graph.add(f"layer{index}", "Relu", [weight.out()], attrs={"T": dtypes.FLOAT32})
    passlens.save(graph, path)


def _with_children(pid: int) -> float:
    children = (each.read_text().split() for each in Path(f"/proc/{pid}/task").glob("*/children"))
    return sum(
        memory_megabytes("VmRSS", each) for each in (pid, *(child for ids in children for child in ids))
    )


def measure() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder, server_process() as (server, url), browser_page() as page:
        app, path = App(page, url).open(), Path(folder, "model.pb")
        for number in range(UPLOADS):
            _write_model(path, number)
            earlier = app.state.get("graph", "")
            with page.expect_file_chooser() as chooser:
                page.keyboard.press("o")
            chooser.value.set_files(path)
            page.wait_for_function("key => (passlens.state.graph ?? '') !== key", arg=earlier)
            app.settle().go(stage="end")
        beside = f"peak of the server alone {memory_megabytes('VmHWM', server.pid):.0f} MB"
        measured = f"The server and its workers after {UPLOADS} uploads of 100 MB"
        yield at_most(measured, _with_children(server.pid) / 1024, 1.5, "GB", beside)
