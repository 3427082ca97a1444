"""Launch to first picture, beside Netron, TensorBoard and Model Explorer.

The clock starts when a viewer's process is launched, and stops at the first frame after it has drawn
nodes. Each launch has a new process and a new browser with an empty cache. That browser is running already,
the file is in the system's cache, and TensorBoard's event file is written beforehand. Each viewer is first
launched once untimed, so that its bytecode is compiled, as installing it with pip does.

The peers live in an environment of their own, which is made on first use, because they pin other versions
of protobuf. Of them, only Netron opens ONNX as it is installed. The two models come from Hugging Face.
passlens draws before its panels have loaded, so the time until those are there is given too.

python benchmarks/launch.py GRAPH... FOLDER     saves each viewer's first picture of each graph
"""

import json
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from harness import HERE, REPEATS, Result, Spread, browser_page, unpacked
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import Page

import passlens

HOST = "127.0.0.1"
TARGETS = {"1k": 0.37, "10k": 0.26, "100k": 0.20}
MODELS = ("Xenova/all-MiniLM-L6-v2", "onnx-community/Kokoro-82M-v1.0-ONNX")
MODEL_TARGET = 0.33
PATIENCE = 40
PANELS = "html[data-drawn] :is(.stage-time, #model-size)"  # An ONNX model opens with no stages.

_START_MODEL_EXPLORER = """
import sys
from model_explorer import server
server._check_new_version = lambda *args, **kwargs: {"version": ""}
server.start(host=sys.argv[1], port=int(sys.argv[2]), no_open_in_browser=True)
"""
# Model Explorer paints with WebGL, so there is no element to wait for. Mark its first real draw call.
_MARK_WEBGL_DRAW = """
for (const name of ["drawArraysInstanced", "drawElementsInstanced"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...args) {
    if (args.at(-1) > 0) document.documentElement.dataset.drawn = "";
    return draw.apply(this, args);
  };
}
"""
_WRITE_EVENTS = """
import pathlib, sys, time
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter
writer = EventFileWriter(sys.argv[2])
writer.add_event(Event(wall_time=time.time(), graph_def=pathlib.Path(sys.argv[1]).read_bytes()))
writer.close()
"""


class Launch(NamedTuple):
    command: list[object]
    path: str
    drawn: str
    """A selector that matches once nodes are drawn."""


Viewer = Callable[[Path, int, Page, str], Launch]


@cache
def peer_python() -> Path:
    home = Path(os.environ.get("PASSLENS_PEERS", Path(tempfile.gettempdir(), "passlens-peers")))
    python = home / "bin" / "python"
    if not (home / "bin" / "netron").exists():
        venv.create(home, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "netron", "tensorboard", "ai-edge-model-explorer"],
            check=True,
        )
    return python


def ours(graph: Path, port: int, page: Page, scratch: str) -> Launch:
    return Launch(
        [sys.executable, HERE.parent / "app.py", graph, "--no-browser", "--port", port],
        "/",
        "html[data-drawn]",
    )


def netron(graph: Path, port: int, page: Page, scratch: str) -> Launch:
    page.context.add_cookies([{"name": "consent", "value": "1", "url": f"http://{HOST}:{port}"}])
    command = [peer_python(), "-c", "import netron; netron.main()", graph, "--host", HOST, "--port", port]
    return Launch(command, "/", "body.default .graph-node")


def tensorboard(graph: Path, port: int, page: Page, scratch: str) -> Launch:
    subprocess.run([peer_python(), "-c", _WRITE_EVENTS, graph, scratch], check=True)
    command = [peer_python(), "-m", "tensorboard.main", "--logdir", scratch, "--load_fast", "false"]
    return Launch([*command, "--host", HOST, "--port", port], "/#graphs", "tf-graph-scene g.node")


def model_explorer(graph: Path, port: int, page: Page, scratch: str) -> Launch:
    page.add_init_script(_MARK_WEBGL_DRAW)
    data = json.dumps({"models": [{"url": str(graph), "adapterId": "builtin_graphdef"}]})
    return Launch(
        [peer_python(), "-c", _START_MODEL_EXPLORER, HOST, port], f"/?data={quote(data)}", "html[data-drawn]"
    )


class Peer(NamedTuple):
    name: str
    package: str
    viewer: Viewer
    settings: str
    """All that differs from its defaults, but for the host and the port."""

    def __str__(self) -> str:
        program = f"import importlib.metadata as each; print(each.version({self.package!r}))"
        version = subprocess.check_output([peer_python(), "-c", program], text=True).strip()
        return f"{self.name} {version} ({self.settings})"


NETRON = Peer("Netron", "netron", netron, "its cookie notice accepted")
PEERS = (
    NETRON,
    Peer("TensorBoard", "tensorboard", tensorboard, "`--load_fast false`"),
    Peer("Model Explorer", "ai-edge-model-explorer", model_explorer, "no check for updates"),
)


@contextmanager
def _listening(command: list[object], port: int) -> Iterator[int]:
    quiet = subprocess.DEVNULL
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with subprocess.Popen(
        list(map(str, command)), stdout=quiet, stderr=quiet, env=environment, start_new_session=True
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection((HOST, port), 1):
                    break
                time.sleep(0.02)
            else:
                raise RuntimeError(f"{command} ended before it listened")
            yield server.pid
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


class Launched(NamedTuple):
    page: Page
    pid: int
    drawn: str
    start: float

    def seconds_until(self, selector: str, patience: float = PATIENCE) -> float:
        """From the launch to a frame with such an element; infinity if none came in time."""
        with suppress(BrowserError):
            while not _has(self.page, selector):
                if time.monotonic() - self.start > patience:
                    return math.inf
            self.page.screenshot(clip={"x": 0, "y": 0, "width": 1, "height": 1})  # Waits for a frame.
            return time.monotonic() - self.start
        return math.inf


def _has(page: Page, selector: str) -> bool:
    """One long wait would back off to coarse polling."""
    try:
        page.locator(selector).first.wait_for(state="attached", timeout=200)
    except BrowserError:
        return False
    return True


@contextmanager
def launched(viewer: Viewer, graph: Path) -> Iterator[Launched]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch, browser_page() as page:
        command, path, drawn = viewer(graph, port, page, scratch)
        start = time.monotonic()
        with _listening(command, port) as pid:
            with suppress(BrowserError):
                page.goto(f"http://{HOST}:{port}{path}", wait_until="commit", timeout=PATIENCE * 1000)
            yield Launched(page, pid, drawn, start)


def time_launch(viewer: Viewer, graph: Path, screenshot: Path | None = None) -> float:
    """Seconds, or infinity if no picture came in time."""
    with launched(viewer, graph) as run:
        seconds = run.seconds_until(run.drawn)
        if screenshot and seconds < math.inf:
            run.page.wait_for_timeout(2500)
            run.page.screenshot(path=screenshot)
        return seconds


def _picture_and_panels(graph: Path) -> tuple[float, float]:
    with launched(ours, graph) as run:
        return run.seconds_until(run.drawn), run.seconds_until(PANELS)


def _compare(subject: str, graph: Path, peers: Sequence[Peer], target: float) -> Iterator[Result]:
    """The viewers take turns, so that a slow minute slows them all. A peer that times out is not retried."""
    own: list[tuple[float, float]] = []
    theirs: dict[Peer, list[float]] = {peer: [] for peer in peers}
    for _ in range(REPEATS):
        own.append(_picture_and_panels(graph))
        for peer, times in theirs.items():
            if times != [math.inf]:
                times.append(time_launch(peer.viewer, graph))
    picture, panels = map(Spread.of, zip(*own, strict=True))
    spreads = {peer: Spread.of(times) for peer, times in theirs.items()}
    beside = "; ".join(
        f"{peer}: {spread.text('s') if spread.median < math.inf else f'no picture in {PATIENCE} s'}"
        for peer, spread in spreads.items()
    )
    fastest = min(spread.median for spread in spreads.values())
    ratio = picture.median / fastest
    # A peer that never draws may be broken here, so that alone meets no target.
    figure, is_met = (f": {ratio:.2f} ×", ratio <= target) if fastest < math.inf else ("", None)
    yield Result(
        f"Launch to first picture, {subject}", picture.text("s") + figure, beside, f"{target:g} ×", is_met
    )
    yield Result(f"Launch to panels, {subject}", panels.text("s"))


def _downloaded(name: str, folder: str) -> Path:
    """A copy, since Netron does not follow the links of a download cache."""
    from huggingface_hub import hf_hub_download

    path = Path(folder, f"{name.partition('/')[2]}.onnx")
    return shutil.copyfile(hf_hub_download(name, "onnx/model.onnx"), path)


def measure() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        graphs = {size: unpacked(size, folder) for size in TARGETS}
        models = [_downloaded(name, folder) for name in MODELS]
        for graph in (graphs["1k"], models[0]):
            _picture_and_panels(graph)
        for peer in PEERS:
            time_launch(peer.viewer, graphs["1k"])
        for size, target in TARGETS.items():
            yield from _compare(size, graphs[size], PEERS, target)
        for model in models:
            subject = f"{model.stem} ({model.stat().st_size / 2**20:.0f} MB)"
            yield from _compare(subject, model, [NETRON], MODEL_TARGET)


if __name__ == "__main__":
    *files, shots = map(Path, sys.argv[1:])
    for file in files:
        plain = shots / f"{file.name.partition('.')[0]}.pb"
        passlens.save(passlens.load(file), plain)
        for name, viewer in {"passlens": ours, **{peer.name: peer.viewer for peer in PEERS}}.items():
            source = file if viewer is ours else plain
            print(
                file.name,
                name,
                f"{time_launch(viewer, source, shots / f'{plain.stem} {name}.png'):.1f} s",
                flush=True,
            )
