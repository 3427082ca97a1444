"""Hands MLIR to the worker, and words its refusals."""

import math
import re
from collections.abc import Callable
from itertools import accumulate

from ...graph import PasslensError, limits
from ...graph.wording import printable
from ...isolation.extras import XLA
from ...isolation.worker import ForeignError, in_worker
from ..faults import Unreadable, check_line_count, syntax_error
from .ir import BYTECODE_MAGIC, Module

GENERIC_FORM = "print it in generic form, with --mlir-print-op-generic"

_LONGEST_CAUSE = 300
_LEAST_SHARE, _BYTES_FOR_WHOLE_TIME = 1 / 8, 10**6
_STRING_OR_COMMENT = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?|//[^\n]*+|->|[<>]=')
_OP_LINE = re.compile(rb'^[ \t]*+(?:%|"?\w++\.\w)', re.MULTILINE)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"{[(<>)]}"))
_STEPS = bytes.maketrans(b"{[(<>)]}", b"\x01" * 4 + b"\xff" * 4)
_COLOUR = re.compile(rb"\x1b\[[\d;]*+m")
_HARD_SPACE = "\N{NO-BREAK SPACE}".encode()
_OTHER_SYNTAX = re.compile(r"custom op|not found|unknown|unregistered|dialect", re.IGNORECASE)


def cleaned(text: bytes) -> bytes:
    """Without what terminals, editors and web pages add. MLIR itself prints none of it, even in a string."""
    return _COLOUR.sub(b"", text).replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(_HARD_SPACE, b" ")


def parse(
    data: bytes,
    file_name: str = "",
    passes: tuple[str, ...] = (),
    first_line: int = 1,
    waiting: Callable[[], None] = lambda: None,
) -> Module:
    """`data` starts at `first_line` of its file. Raises Unreadable, or Rejected if there are passes."""
    is_text = not data.startswith(BYTECODE_MAGIC)
    check_line_count(_OP_LINE, data if is_text else b"")
    depths = _depths(data) if is_text else [0]
    limits.NESTING.check(max(depths), file_name or "the MLIR")
    if not XLA.is_installed:
        raise Unreadable(XLA.missing("is MLIR, which"))
    # jaxlib can loop for ever on damaged bytecode, so a small file is not given the whole time.
    share = 1 if is_text or passes else min(1, _LEAST_SHARE + len(data) / _BYTES_FOR_WHOLE_TIME)
    seconds = math.ceil(limits.WORKER_SECONDS.value * share)
    try:
        found = in_worker(XLA, _parse_or_reject, data, file_name, passes, seconds=seconds, waiting=waiting)
    except ForeignError as error:
        if passes:
            raise
        if not is_text:
            raise _bad_bytecode(str(error)) from None
        raise Unreadable(f"cannot be read as MLIR: {error}") from None
    if isinstance(found, Module):
        return found
    message, line = found
    cause = printable(" ".join(message.split())[:_LONGEST_CAUSE])
    if passes:
        raise PasslensError(cause)
    if not is_text:
        raise _bad_bytecode(cause)
    if depths[-1] > 0 and line >= data.rstrip().count(b"\n"):
        cause = f"it is cut off ({cause})"
    elif _OTHER_SYNTAX.search(cause):
        cause = f"{cause}; {GENERIC_FORM}"
    else:
        cause = f"{cause}; if another version of MLIR accepts it, {GENERIC_FORM}"
    raise syntax_error(line + first_line - 1, cause) if line else Unreadable(f"is not valid MLIR: {cause}")


def _bad_bytecode(cause: str) -> Unreadable:
    return Unreadable(
        f"is MLIR bytecode that is damaged, or that jaxlib cannot read ({cause}); {GENERIC_FORM}"
    )


def _depths(text: bytes) -> list[int]:
    """The greatest depth of brackets, and the last. MLIR's parser recurses without a limit."""
    steps = memoryview(_STRING_OR_COMMENT.sub(b"", text).translate(_STEPS, _NOT_BRACKETS)).cast("b")
    return [max(accumulate(steps), default=0), sum(steps)]


def _parse_or_reject(data: bytes, file_name: str, passes: tuple[str, ...]) -> Module | tuple[str, int]:
    from . import bindings  # Only the worker imports jaxlib.

    try:
        return bindings.parse(data, file_name, passes)
    except bindings.Rejected as error:
        return error.args
