"""Follows the `console` blocks of the manual. In their output, `...` stands for any text."""

import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

from passlens.cli.main import main


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def follow(text):
    """Runs the commands, compares what they print with the page, and returns their statuses."""
    statuses = []
    for words, *shown in map(str.splitlines, "".join(blocks(text, "console")).split("$ passlens ")[1:]):
        with redirect_stdout(StringIO()) as printed, redirect_stderr(printed):
            statuses.append(main(shlex.split(words)))
        assert re.fullmatch("".join(map(_pattern, shown)), printed.getvalue()), printed.getvalue()
    return statuses


def _pattern(line):
    """Alone, `...` stands for any lines; at the end of a line, for the rest of that line."""
    if line == "...":
        return r"(?:.*\n)*"
    return re.escape(line.removesuffix("...")) + ".*" * line.endswith("...") + r"\n"
