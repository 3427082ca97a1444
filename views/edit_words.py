"""Says in words how a pass changed a node."""

import re

from ..graph import Node
from ..graph.changes import Changes, Detail, differing_fields
from ..graph.devices import short_name
from ..graph.replay import FIELD_WORDS
from ..passes.diff.details import describe
from .labels import op_title

_MOST_ATTRIBUTES_NAMED = 3


def edit_words(old: Node, new: Node) -> str:
    """What happened to a node, in the plural, for the title of a group of changes."""
    if old.function != new.function:
        return f"moved to `{new.function}`" if new.function else "moved to the top level"
    words = [_field_words(field, old, new) for field in differing_fields(old, new)]
    return " and ".join(filter(None, words)) or "got other types"


def change_words(changes: Changes, node_id: int) -> str:
    """A few words to stand beside one changed node."""
    if (details := changes.details) is not None:
        return "; ".join(map(describe, details[node_id]))
    return describe_change(*changes.changed[node_id])


def describe_change(old: Node, new: Node) -> str:
    def words(field: str) -> str:
        match field:
            case "name":
                return f"was {old.name}"
            case "op":
                return f"{op_title(old.op)} → {op_title(new.op)}"
            case "device":
                was, now = (short_name(node.device) if node.device else "unplaced" for node in (old, new))
                return f"{was} → {now}" if was != now else "device spelled in full"
            case "attrs":
                return ", ".join(differing_attributes(old, new)) or "attributes"
        return FIELD_WORDS.get(field, field)

    if old.function != new.function:
        return f"moved to {new.function or 'the top level'}"
    return "; ".join(map(words, differing_fields(old, new)))


def differing_attributes(old: Node, new: Node) -> list[str]:
    return [name for name in {**old.attrs, **new.attrs} if old.attrs.get(name) != new.attrs.get(name)]


def detail_words(details: list[Detail]) -> str:
    """In what two things differ, such as `device and inputs`. Attributes go by their names."""
    kinds = (re.sub(r"^input \d+$", "inputs", detail.what) for detail in details)
    *others, last = dict.fromkeys(re.sub(r"^attribute (.*)", r"`\1`", kind) for kind in kinds)
    if len(others) > _MOST_ATTRIBUTES_NAMED:
        others, last = others[:_MOST_ATTRIBUTES_NAMED], f"{len(others) + 1 - _MOST_ATTRIBUTES_NAMED:,} more"
    return f"{', '.join(others)} and {last}" if others else last


def _field_words(field: str, old: Node, new: Node) -> str:
    match field:
        case "name":
            return "were renamed"
        case "device":
            return _device_words(old.device, new.device)
        case "inputs":
            return "now read other inputs"
        case "controls":
            was, now = set(old.controls), set(new.controls)
            if was < now or now < was:
                return "gained control inputs" if was < now else "lost control inputs"
            return "got other control inputs" if was != now else "had control inputs reordered"
        case "attrs":
            names = differing_attributes(old, new)
            verb = "lost" if not any(key in new.attrs for key in names) else "got a new"
            listed = ", ".join(f"`{name}`" for name in sorted(names))
            return f"{verb} {listed}" if 0 < len(names) <= _MOST_ATTRIBUTES_NAMED else "got new attributes"
        case "output_names":
            change = len(new.output_names) - len(old.output_names)
            return "lost outputs" if change < 0 else "gained outputs" if change else "had outputs renamed"
        case "types":
            return "got other types" if len(old.types) == len(new.types) else ""
    return "had inputs reordered"


def _device_words(old: str, new: str) -> str:
    if not new:
        return "were left without a device"
    was, now = old and short_name(old), short_name(new)
    return (
        "had the device spelled in full"
        if was == now
        else f"{'moved to' if old else 'were placed on'} `{now}`"
    )
