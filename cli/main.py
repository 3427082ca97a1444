"""Chooses the subcommand, and turns every failure into one line and an exit status.

A subcommand's module has `configure(parser)` and `run(args) -> int`. It is imported only when chosen.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from ..graph import PasslensError, limits
from .terminal import UNUSABLE, complain

COMMANDS = {
    "analyze": "list a graph's cycles, loops, frames and conditions",
    "apply": "run passes and write the result",
    "bisect": "find the pass that breaks a graph, and write a small reproducer",
    "check": "find what is wrong with a graph",
    "compile": "compile a small Python function to a graph",
    "diff": "compare two graphs",
    "patterns": "count the subgraphs that recur",
    "render": "draw a graph to a file",
    "run": "execute a graph",
    "trace": "print each step of a pass",
    "verify": "prove or test that two graphs compute the same",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else "serve"
    try:
        if command == "serve" and words:
            _refuse_mistyped_command(words[0])
        module = importlib.import_module(f".{command}", __package__)
        parser = _parser(command)
        module.configure(parser)
        _add_limits(parser)
        args = parser.parse_intermixed_args(words, argparse.Namespace(ends_process=argv is None))
        for limit in limits.all_limits():
            limit.value = vars(args)[limit.flag]
        status = module.run(args)
        sys.stdout.flush()
        return status
    except PasslensError as error:
        complain(str(error))
    except KeyboardInterrupt:
        complain("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_unwritable_output()
        return _PIPE_CLOSED
    except OSError as error:
        _drop_unwritable_output()
        complain(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except MemoryError:
        complain("out of memory")
    except Exception as error:
        if os.environ.get("PASSLENS_TRACEBACK"):
            raise
        complain(f"internal error: {error!r} (set PASSLENS_TRACEBACK=1 to see where)")
    return UNUSABLE


def _drop_unwritable_output() -> None:
    """Python would try it again as it exits, and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse_mistyped_command(word: str) -> None:
    if word.isalpha() and not Path(word).exists() and (close := get_close_matches(word, COMMANDS, n=1)):
        raise PasslensError(f"there is no command or file `{word}`; did you mean `{close[0]}`?")


def _parser(command: str) -> argparse.ArgumentParser:
    if command in COMMANDS:
        summary = COMMANDS[command]
        return argparse.ArgumentParser(
            f"passlens {command}", description=f"{summary[0].upper()}{summary[1:]}."
        )
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    return argparse.ArgumentParser(
        "passlens",
        description="Show a graph's passes, before and after, in the browser.",
        epilog=f"other commands (passlens COMMAND --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _add_limits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits")
    for limit in limits.all_limits():
        help_text = f"{limit.counts} (default {limit.value:,})"
        group.add_argument(
            limit.flag, dest=limit.flag, type=int, default=limit.value, metavar="N", help=help_text
        )
