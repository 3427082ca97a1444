"""`passlens trace`: every step of a pass."""

from argparse import ArgumentParser, Namespace

from ..formats.loading import load
from ..passes.engine.plugins import load_plugins
from ..passes.engine.tracing import trace
from . import arguments
from .terminal import ANSWER_IS_NO, DONE, say, say_json


def configure(parser: ArgumentParser) -> None:
    arguments.add_file(parser)
    arguments.add_passes(parser, required=True)
    arguments.add_json(parser)


def run(args: Namespace) -> int:
    load_plugins(args.plugin)
    steps = trace(load(args.file), args.passes)
    if args.json:
        say_json({"steps": [step._asdict() for step in steps]})
    else:
        stage, number = None, 0
        for step in steps:
            if step.stage != stage:
                stage, number = step.stage, 0
                say(stage)
            number += 1
            say(f"{number:6}  {'  ' * step.depth}{step.text}")
        if not steps:
            say("The pass took no step on this graph.")
    return ANSWER_IS_NO if steps and steps[-1].kind == "failure" else DONE
