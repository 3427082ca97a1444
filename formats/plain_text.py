"""Undoes what editors, terminals and loggers do to a graph's text. Every line keeps its number."""

import json
import re
from collections.abc import Callable
from itertools import islice

from ..graph import Problem
from ..graph.wording import counted
from .sources.files import HEAD_BYTES

_MOST_LINES_BEFORE, _MOST_LINES_AFTER = 200, 10_000

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]|\x1b[^\[(]")
_CODE_FENCE = re.compile(rb"\s*+```[\w-]*")
_COLOUR = re.compile(rb"\x1b(?:\[[\d;?]*+[A-Za-z]|\(B)")

_DATE, _TIME, _LEVEL = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d++(?:[.,]\d++)?", "(?:DEBUG|INFO|WARNING|ERROR)"
_PREFIXES = (
    rf"[IWEF]\d{{4}} {_TIME} ++\d++ [^\s\]]++\] ?",  # glog and Abseil
    rf"{_DATE} {_TIME}: [IWEF] (?:\d++ )?[^\s\]]++\] ?",  # TensorFlow and XLA
    rf"{_LEVEL}:{_DATE} {_TIME}:[\w.]++:\d++: ",  # JAX
    rf"{_LEVEL}:[\w.]++:|{_DATE} {_TIME}(?: - [\w.]++)?(?: -)? \[?{_LEVEL}\]?(?: -|:)? ",  # Python's logging
    rf"\[?(?:{_DATE}[T ])?{_TIME}(?:Z|[+-]\d\d:?\d\d)?\]?(?: |(?=\r?$))",  # CI services and containers
    r"\[rank\d++\]: ?|\((?:\w++ )?pid=\d++[^)\n]{0,99}\) ?|Out\[\d++\]: ?",  # torchrun, Ray and IPython
)
_PREFIX = re.compile(rf"^(?:{'|'.join(_PREFIXES)})++".encode(), re.MULTILINE)
_PROMPT = re.compile(
    rb"(?:\([\w.-]++\) )?(?:\[?[\w.-]++@[\w.-]++[: ][^\n]{0,200}?[$#%]|\$"
    rb"|PS [A-Z]:[^\n>]*+>|>>>|In \[\d++\]:)(?: |$)"
)
_CODE = re.compile(rb'[{}]| = |^\s*+\w++: (?:"|\S++\s*+$)')
"""The last line of a graph has one of these, in any format."""


def as_text(data: bytes) -> bytes | None:
    """In UTF-8, without a Markdown fence or a terminal's colours. None if it is not text."""
    encoding = json.detect_encoding(data)
    if encoding != "utf-8":
        try:
            data = data[3:] if encoding == "utf-8-sig" else data.decode(encoding).encode()
        except UnicodeError:
            return None
    if _CONTROL_BYTE.search(data, 0, 4096):
        return None
    first = data.find(b"\x1b")
    if first >= 0 and data.count(b'"', data.rfind(b"\n", 0, first) + 1, first) % 2 == 0:  # Not in a string.
        data = _COLOUR.sub(b"", data)
    if b"\r" in data[:HEAD_BYTES] and b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    if fence := _CODE_FENCE.match(data):
        return b"\n" * fence[0].count(b"\n") + data[fence.end() :].rstrip().removesuffix(b"```")
    return data


def is_from_a_log(text: bytes) -> bool:
    """Whether it starts with a logger's prefix or a prompt, or a message or a prompt follows it."""
    first, last = text[:1024].lstrip(), text[-1024:].rstrip().rpartition(b"\n")[2]
    is_followed = _PROMPT.match(last) or (_PREFIX.match(last) and not _CODE.search(last))
    return bool(_PREFIX.match(first) or _PROMPT.match(first) or is_followed)


def graph_in_log(log: bytes, starts_graph: Callable[[bytes], object]) -> tuple[bytes, tuple[Problem, ...]]:
    """The log without its prefixes and the lines around the graph, and a remark if there were such lines."""
    text = _PREFIX.sub(b"", log)
    line_starts = (line.start() for line in re.finditer(rb"[^\n]++", text[:HEAD_BYTES]))
    candidates = islice(line_starts, _MOST_LINES_BEFORE)
    start = next((at for at in candidates if starts_graph(text[at : at + HEAD_BYTES])), None)
    if start is None:
        return text, ()
    end = max(start, end_of_graph(text))
    skipped = [line for line in (text[:start] + text[end:]).splitlines() if line.strip()]
    said = f"Not read: {counted(len(skipped), 'line')} of the log around the graph."
    remark = Problem("note", "skipped", said)
    if any(_CODE.search(line) and not _PROMPT.match(line) for line in skipped):
        remark = Problem("warning", "skipped", f"{said} They may be the rest of it, if its start is missing.")
    return b"\n" * text.count(b"\n", 0, start) + text[start:end], (remark,) if skipped else ()


def end_of_graph(text: bytes) -> int:
    """Where the messages and prompts that follow it begin."""
    end = len(text)
    for _ in range(_MOST_LINES_AFTER):
        start = text.rfind(b"\n", 0, end) + 1
        if _CODE.search(line := text[start:end]) and not _PROMPT.match(line):
            return min(end + 1, len(text))
        end = max(0, start - 1)
    return len(text)
