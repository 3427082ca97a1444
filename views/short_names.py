"""Short forms of long, slash-separated names, for sentences and narrow lists."""

import re
from collections import Counter
from collections.abc import Iterable

_ROOM = 20
PATH = re.compile(r"\^?[\w.-]+(?:/+[\w.-]*[\w-])+/?(?::\d+)?")
"""A name with scopes, as it stands in a sentence."""


def short_names(names: Iterable[str]) -> dict[str, str]:
    """The short form of each name that has one: its last scopes, and enough more to tell it from the rest."""
    parts = {name: name.split("/") for name in names}
    tails = {name: _tail(scopes) for name, scopes in parts.items()}
    shared = Counter(tails.values())
    short = {}
    for name, tail in tails.items():
        text = f"{'^' * name.startswith('^')}…/{tail}"
        if shared[tail] > 1:
            rivals = [parts[other] for other in tails if other != name and tails[other] == tail]
            text = f"{_distinguishing(parts[name][: -tail.count('/') - 1], rivals)}{tail}"
        if len(text) + 2 < len(name):
            short[name] = text
    taken = Counter(short.get(name, name) for name in parts)
    return {name: text for name, text in short.items() if taken[text] == 1}


def _tail(scopes: list[str]) -> str:
    tail = scopes[-1]
    for scope in reversed(scopes[:-1]):
        if tail and len(scope) + len(tail) >= _ROOM:
            break
        tail = f"{scope}/{tail}"
    return tail


def _distinguishing(scopes: list[str], rivals: list[list[str]]) -> str:
    """The scopes at which a name first departs from each of its rivals, with `…` for the others."""
    forks = {
        next((at for at, pair in enumerate(zip(scopes, rival, strict=False)) if pair[0] != pair[1]), None)
        for rival in rivals
    }
    shown = "".join(f"{scope}/" if at in forks else "…/" for at, scope in enumerate(scopes))
    return re.sub("(…/)+", "…/", shown)
