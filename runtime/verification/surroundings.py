"""What a model is besides its nodes: its declared inputs and outputs, its signatures, and its checkpoint.

Proofs and runs find tensors by name, so they would not see a change to any of these.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.info import Checkpoint
from ..frameworks.checkpoints import variable_values
from ..pruning import named_outputs
from ..values import fingerprint
from .verdict import Verdict


def changed_interface(before: Graph, after: Graph, *, has_fetches: bool) -> Verdict | None:
    """With `has_fetches` the user has named the outputs, and the declared ones may change."""
    if before.info.names_values:
        return next(_changed_declarations(before, after, has_fetches), None)
    if not has_fetches and (change := next(_changed_signatures(before, after), "")):
        advice = "Tensors are compared by name, so name those to compare as fetches"
        return Verdict("inconclusive", f"Inconclusive: {change}. {advice}.")
    return None


def _changed_declarations(before: Graph, after: Graph, has_fetches: bool) -> Iterator[Verdict]:
    """A runtime wants every declared input, and gives the outputs by position as well as by name."""
    traits, outputs = dialect_of(after).traits, list(named_outputs(after))
    for at, (name, value) in enumerate(() if has_fetches else named_outputs(before).items()):
        if name not in outputs:
            summary = f"Differs: `{name}` is no longer an output."
            yield Verdict("differs", summary, subjects=(before[value.node],))
        elif outputs[at : at + 1] != [name]:
            summary = f"Differs: `{name}` was output {at}, and is now output {outputs.index(name)}."
            yield Verdict("differs", summary, subjects=(after[after.tensor(name).node],))
    for node in after.nodes():
        if traits(node).input and not before.find(node.name):
            yield Verdict("differs", f"Differs: `{node.name}` must now be fed.", subjects=(node,))


def _changed_signatures(before: Graph, after: Graph) -> Iterator[str]:
    """A file without signatures, such as a frozen graph, has lost none. An input may go, as with `pin`."""
    now = {each.name: each for each in after.info.signatures}
    for old in before.info.signatures:
        new = now.get(old.name)
        if new is None:
            if now and after.info.container is not None:
                yield f"the signature ‘{old.name}’ is gone"
            continue
        for key in old.outputs.keys() - new.outputs.keys():
            yield f"the signature ‘{old.name}’ no longer gives ‘{key}’"
        for was, is_now in ((old.inputs, new.inputs), (old.outputs, new.outputs)):
            for key in (key for key in was if is_now.get(key, was[key]) != was[key]):
                yield f"‘{key}’ in the signature ‘{old.name}’ was `{was[key]}`, and is now `{is_now[key]}`"


def have_other_checkpoints(before: Graph, after: Graph) -> bool:
    """Whether both have one, and their files differ. This needs no TensorFlow."""
    old, new = before.info.checkpoint, after.info.checkpoint
    if old is None or new is None or old is new:
        return False
    with suppress(OSError):
        return old.size != new.size or _digests(old) != _digests(new)
    return True


def changed_weights(before: Graph, after: Graph, nodes: Iterable[Node]) -> list[Node]:
    """The variables among the `nodes` of `after` to which the two checkpoints give different values.

    Raises PasslensError if the checkpoints cannot be read.
    """
    was, now = variable_values(before), variable_values(after)
    stored = (node for node in nodes if not node.function and (node.name in was or node.name in now))
    return [node for node in stored if fingerprint(was.get(node.name)) != fingerprint(now.get(node.name))]


def _digests(checkpoint: Checkpoint) -> dict[str, bytes]:
    digests = {}
    for suffix, open_file in checkpoint.files.items():
        with open_file() as file:
            digests[suffix] = hashlib.file_digest(file, "sha256").digest()
    return digests
