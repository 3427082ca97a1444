"""The server's memory after 30 uploads of 100 MB, each drawn, rewritten, verified and run."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from harness import Result, at_most, memory_megabytes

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


def _post(url: str, body: bytes, kind: str) -> dict[str, Any]:
    with build_opener(ProxyHandler({})).open(Request(url, body, {"Content-Type": kind})) as response:
        answer = json.load(response)
    assert "error" not in answer, answer
    return answer


def _open(url: str, path: Path) -> None:
    """What a page asks for, in the foreground and the background; and then a run."""
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="model.pb"\r\n\r\n'
    body = head + path.read_bytes() + b"\r\n--cut--\r\n"
    state = {"graph": _post(f"{url}api/upload", body, "multipart/form-data; boundary=cut")["graph"]}
    requests = [("page", {}), ("finish", {}), ("verify", {}), ("types", {}), ("page", {"stage": "end"})]
    for route, more in (*requests, ("page", {"mode": "run", "fetch": "layer0"})):
        _post(f"{url}api/{route}", json.dumps(state | more).encode(), "application/json")


def measure() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder, server_process() as (server, url):
        path = Path(folder, "model.pb")
        for number in range(UPLOADS):
            _write_model(path, number)
            _open(url, path)
        beside = f"peak of the server alone {memory_megabytes('VmHWM', server.pid):.0f} MB"
        measured = f"The server and its workers after {UPLOADS} uploads of 100 MB"
        yield at_most(measured, _with_children(server.pid) / 1024, 1.5, "GB", beside)
