"""Damages bytes, lines, JSON and protobuf messages of any schema. `chance` is a `random.Random`."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from google.protobuf.message import Message

FRAGMENTS = [
    *(bytes([byte]) for byte in b"{}[]<>()\"':,;=%@\\#^-\n\0\xff"),
    *b'null true 0 -1 1e999 99999999999999999999 [] {} "" \\ud800 \\777 -> :-1 :7 attr NaN /* //'.split(),
    b"\x1b[31m",
    "٣".encode(),
    b"9" * 5000,
]
JSON_VALUES = [None, True, 0, -1, 2**70, 1.5, "", "x", "\ud800", [], {}, [[]], {"as_int": 1}]
INTEGERS = [0, 1, 2, 3, 7, 8, 9, 13, 16, 99, 2**31 - 1, -1, -2, 2**40, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 0.5, 1e38, float("inf"), float("nan")]
TEXTS = ["", "x", "a:1", "^x", "<b>", "a\nb", "\x1b[2J", "{}", "é", "../x", "/", "-1"]
_WORD = re.compile(rb'"[^"\n]*"|\w+')


def repeatedly(damage, data, chance):
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        data = damage(data, chance)
    return data


def damage_bytes(data, chance):
    start = chance.randrange(len(data) + 1)
    match chance.randrange(8):
        case 0:
            return data[:start]
        case 1:
            return data[:start] + data[start + chance.randrange(1, 30) :]
        case 2:
            return data[:start] + chance.choice(FRAGMENTS) + data[start:]
        case 3 | 4 | 5 if word := _WORD.search(data, start):
            other = _WORD.search(data, chance.randrange(len(data))) or word
            return (
                data[: word.start()]
                + chance.choice([chance.choice(FRAGMENTS), other[0]])
                + data[word.end() :]
            )
    return data[:start] + chance.randbytes(1) + data[start + 1 :]


def damage_text(data, chance):
    """As `damage_bytes`, or a whole line is lost, doubled or moved, which more often leaves valid syntax."""
    lines = data.splitlines(keepends=True)
    if not lines or chance.random() < 0.75:
        return damage_bytes(data, chance)
    line = lines.pop(chance.randrange(len(lines)))
    for _ in range(chance.randrange(3)):
        lines.insert(chance.randint(0, len(lines)), line)
    return b"".join(lines)


def damage_json(data, chance):
    """One value is removed or replaced, and the syntax stays valid."""
    document, places = json.loads(data), _json_places(data)
    if not places:
        return data
    *path, key = place = chance.choice(places)
    holder = _at(document, path)
    match chance.randrange(4):
        case 0:
            del holder[key]
        case 1:
            holder[key] = chance.choice(JSON_VALUES)
        case _:
            alike = [other for other in chance.choices(places, k=50) if other[-1] == key] or [place]
            holder[key] = _at(json.loads(data), alike[0])
    return json.dumps(document).encode()


def _at(value, path):
    for key in path:
        value = value[key]
    return value


@lru_cache(16)
def _json_places(data):
    found = [((), json.loads(data))]
    for path, value in found:
        if isinstance(value, dict | list):
            found += [
                ((*path, k), v) for k, v in (value.items() if isinstance(value, dict) else enumerate(value))
            ]
    return [path for path, _ in found[1:]]


def damage_message(message, chance):
    """In place. One field is cleared or changed, often to what the same field holds elsewhere."""
    places = _fields_in(message)
    if not places:
        return message
    holder, field, value = chance.choice(places)
    alike = chance.choice([each for _, other, each in places if other is field])
    is_list = not isinstance(value, Message | str | bytes | int | float | Mapping)
    if isinstance(value, Mapping):
        del value[chance.choice(sorted(value))]
    elif chance.random() < 0.15:
        holder.ClearField(field.name)
    elif is_list:
        _damage_list(value, chance.choice(alike), chance)
    elif isinstance(value, Message):
        value.MergeFromString(alike.SerializeToString())
    else:
        _try_to(setattr, holder, field.name, _other_value(alike, chance))
    return message


def _fields_in(message):
    places, messages = [], [message]
    for holder in messages:
        for field, value in holder.ListFields():
            places.append((holder, field, value))
            if isinstance(value, Message):
                messages.append(value)
            elif isinstance(value, Mapping):
                messages += [value[key] for key in sorted(value) if isinstance(value[key], Message)]
            elif field.message_type:
                messages += value
    return places


def _damage_list(items, alike, chance):
    at = chance.randrange(len(items))
    if chance.random() < 0.3:
        del items[at]
    elif isinstance(alike, Message):
        items.insert(at, type(alike).FromString(alike.SerializeToString()))
    else:
        _try_to(
            chance.choice([items.insert, items.__setitem__, items.__setitem__]),
            at,
            _other_value(alike, chance),
        )


def _other_value(alike, chance):
    if isinstance(alike, bool):
        return not alike
    if chance.random() < (0.75 if isinstance(alike, str) else 0.3):
        return alike
    if isinstance(alike, bytes):
        return damage_bytes(alike, chance)
    return chance.choice({str: TEXTS, int: INTEGERS, float: FLOATS}[type(alike)])


def _try_to(assign, *arguments):
    """A number that does not fit the field gives way to one that fits any."""
    try:
        assign(*arguments)
    except ValueError:
        assign(*arguments[:-1], 1)
