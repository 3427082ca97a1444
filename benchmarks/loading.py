"""How long loading takes, beside protobuf's text parser, and how much memory a 500 MB frozen model needs."""

import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from google.protobuf import text_format

import passlens
from passlens.formats.saving import to_bytes
from passlens.graph.schema import message

GRAPHS = Path(__file__).parent / "graphs"
WEIGHTS, WEIGHT_BYTES = 100, 5_000_000

# Linux counts the peak of the parent in a child's ru_maxrss, but not in VmHWM.
_PEAK = """import re, sys, passlens
passlens.load(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""


def seconds(work: Callable[[], object]) -> float:
    """The least processor time of three runs."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def time_loading(scratch: Path) -> None:
    for size in ("10k", "100k"):
        binary, text = GRAPHS / f"random_{size}.pb.gz", scratch / f"{size}.pbtxt"
        text.write_bytes(to_bytes(passlens.load(binary), text.name))
        for path in (binary, text):
            took = seconds(lambda path=path: passlens.load(path))
            print(f"load {path.name} ({path.stat().st_size / 1e6:.1f} MB): {took:.2f} s")
    text = (scratch / "10k.pbtxt").read_bytes()
    took = seconds(lambda: text_format.Parse(text, message("GraphDef")()))
    print(f"protobuf's parser alone on 10k.pbtxt: {took:.2f} s")


def measure_memory(scratch: Path) -> None:
    plain, packed = scratch / "frozen.pb", scratch / "frozen.pb.gz"
    with plain.open("wb") as plain_stream, gzip.open(packed, "wb", compresslevel=0) as packed_stream:
        for index in range(WEIGHTS):  # GraphDefs joined end to end are one GraphDef.
            value = {"tensor": {"dtype": 4, "tensor_content": bytes(WEIGHT_BYTES)}}
            part = message("GraphDef")(node=[{"name": f"w{index}", "op": "Const", "attr": {"value": value}}])
            plain_stream.write(part.SerializeToString())
            packed_stream.write(part.SerializeToString())
    for path in (plain, packed):
        peak = 1024 * int(subprocess.check_output([sys.executable, "-c", _PEAK, path]))
        print(
            f"peak memory for {path.name}: {peak / 1e6:.0f} MB, {peak / plain.stat().st_size:.2f} x its size"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        time_loading(Path(folder))
        measure_memory(Path(folder))
