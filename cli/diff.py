"""`passlens diff A B`: exits 1 if the graphs differ in more than names and order."""

from argparse import ArgumentParser, Namespace

from ..formats.loading import load
from ..graph import Node
from ..graph.naming import qualified_name
from ..passes.diff import Difference, diff
from ..passes.diff.details import describe
from ..views.attribute_text import attribute_text
from .arguments import add_json, input_path
from .terminal import ANSWER_IS_NO, DONE, say, say_json, say_problems_in


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", type=input_path, metavar="A", help="a graph file or a SavedModel folder")
    parser.add_argument("new", type=input_path, metavar="B", help="the one to compare it with")
    parser.add_argument("--types", action="store_true", help="compare inferred types too")
    add_json(parser)


def run(args: Namespace) -> int:
    old, new = load(args.old), load(args.new)
    for graph in (old, new):
        say_problems_in(graph.info.name, graph.info.problems)
    difference = diff(old, new, types=args.types)
    if args.json:
        groups = {
            "added": difference.added,
            "removed": difference.removed,
            "changed": [change.new for change in difference.changed],
        }
        names = {key: sorted(map(qualified_name, nodes)) for key, nodes in groups.items()}
        names["changed"] += [f"@{function}" for function in difference.changed_functions]
        names["changed"] += ["@"] if difference.changed_model else []
        say_json(names | ({"not_compared": difference.not_compared} if difference.not_compared else {}))
    else:
        _print(difference)
    return ANSWER_IS_NO if difference else DONE


def _print(difference: Difference) -> None:
    for sign, nodes in (("-", difference.removed), ("+", difference.added)):
        for node in nodes:
            say(
                f"{sign} {qualified_name(node)} ({node.op}){_origin(difference, node) if sign == '+' else ''}"
            )
    changes = [
        (qualified_name(new) + (f" (was {old.name})" if old.name != new.name else ""), details)
        for old, new, details in difference.changed
    ]
    changes += [(f"@{function}", details) for function, details in difference.changed_functions.items()]
    changes += [("the model as a whole", difference.changed_model)] if difference.changed_model else []
    for name, details in changes:
        say(f"~ {name}")
        for detail in details:
            say(f"    {describe(detail)}")
    say(difference.summary)
    for what in difference.not_compared:
        say(f"Not compared: {what}.")


def _origin(difference: Difference, added: Node) -> str:
    matching = difference.matching
    if added.id in matching.folded:
        was, value = matching.old[matching.folded[added.id]], added.attrs.get("value")
        return f": {qualified_name(was)} ({was.op}) became this constant, {attribute_text(value)}"
    if added.id in matching.copies:
        return f": a copy of {qualified_name(matching.old[matching.copies[added.id]])}"
    return ""
