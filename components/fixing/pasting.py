"""Tells an error message that was pasted on the page from a graph that was."""

import re
from typing import Any

from ...formats.near_misses import explain
from ...formats.recognition import recognise
from ...passes.check.matching import codes_for
from ..shell.extensions import route
from ..shell.view import View

_LONGEST_MESSAGE = 3000
"""It goes into the URL."""
_LOG_START = re.compile(r"\s*(?:Traceback |[\w.]*(?:Error|Exception)\b|[EWF]\d{4} |\d{4}-\d\d-\d\d )")
_STACK_FRAME = re.compile(r'^[ \t]*(?:File ".*, line \d+.*(?:\n {4,}\S.*)*|at .*:\d+:\d+\)?)$', re.MULTILINE)


@route("pasted")
def pasted(view: View) -> dict[str, Any]:
    """`_text` is the start and the end of the text. The answer has a `message` unless that is a file."""
    text = view["_text"]
    data = text.encode(errors="replace")
    found = recognise(data).format
    is_file = found is not None or str(explain(data, "")) != str(explain(b"?", ""))
    # An error may quote a node, and so resemble a graph. A log may hold dumps, and then no known error.
    if is_file and not (_LOG_START.match(text) and codes_for(text)):
        return {}
    message = " ".join(_STACK_FRAME.sub("", text).split())
    half = _LONGEST_MESSAGE // 2
    return {
        "message": message if len(message) <= _LONGEST_MESSAGE else f"{message[:half]} … {message[-half:]}"
    }
