"""`passlens compile PROGRAM.py -o OUT`: the playground's compiler."""

import tokenize
from argparse import ArgumentParser, Namespace

from ..formats.saving import save
from ..graph import PasslensError, limits
from ..graph.wording import counted
from ..teaching.compiler import ProgramError, compile_program
from .arguments import add_output, protect_input
from .terminal import DONE, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "program", metavar="PROGRAM.py", help="one function, which is read and never executed"
    )
    add_output(parser, "the GraphDef to write: .pb, or .pbtxt for text")
    parser.add_argument("--functional", action="store_true", help="write If and While, not Switch and Merge")


def run(args: Namespace) -> int:
    protect_input(args.output, args.program, force=args.force)
    try:
        program = compile_program(_read(args.program), "functional" if args.functional else "switch")
    except ProgramError as error:
        raise PasslensError(f"{args.program}:{error.line}:{error.column}: {error.reason}") from None
    save(program.graph, args.output)
    size = sum(map(program.graph.size, program.graph.bodies()))
    say(f"Wrote {counted(size, 'node')} to {args.output}. The results are {', '.join(program.fetches)}.")
    return DONE


def _read(path: str) -> str:
    """As Python would read it, and no further than it takes to see that it is too long."""
    try:
        with tokenize.open(path) as file:
            return file.read(limits.PROGRAM_CHARACTERS.value + 1)
    except OSError as error:
        raise PasslensError(f"cannot read {path}: {error.strerror}") from None
    except (SyntaxError, UnicodeError):
        raise PasslensError(f"{path} is not Python source text in UTF-8") from None
