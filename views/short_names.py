"""Short forms of long, slash-separated names, for sentences and narrow lists."""

import re
from collections import Counter
from collections.abc import Iterable

_LONGEST_WHOLE = 32
_ROOM = 20
_ROOM_FOR_ONE_SCOPE = 30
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
        if len(name) > max(len(text) + 2, _LONGEST_WHOLE):
            short[name] = text
    taken = Counter(short.get(name, name) for name in parts)
    return {name: text for name, text in short.items() if taken[text] == 1}


def _tail(scopes: list[str]) -> str:
    tail = scopes[-1]
    for scope in reversed(scopes[:-1]):
        if tail and len(scope) + len(tail) >= (_ROOM if "/" in tail else _ROOM_FOR_ONE_SCOPE):
            break
        tail = f"{scope}/{tail}"
    return tail


def _distinguishing(scopes: list[str], rivals: list[list[str]]) -> str:
    """A few scopes that no rival has all of, with `…` for the others."""
    forks: set[int | None] = set()
    while rivals and scopes:
        lacking = [sum(scope not in rival for rival in rivals) for scope in scopes]
        best = max(reversed(range(len(scopes))), key=lacking.__getitem__)
        if not lacking[best]:
            break
        forks.add(best)
        rivals = [rival for rival in rivals if scopes[best] in rival]
    for rival in rivals:  # It has the same scopes, in other places.
        forks.add(next((at for at, (a, b) in enumerate(zip(scopes, rival, strict=False)) if a != b), None))
    shown = "".join(f"{scope}/" if at in forks else "…/" for at, scope in enumerate(scopes))
    return re.sub("(…/)+", "…/", shown)
