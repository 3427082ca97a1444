"""Pipelines as text: each pass is `NAME` or `NAME{key=value key=value}`."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ...graph import Graph, PasslensError
from .options import REQUIRED
from .registry import NAME, Assumptions, Pass, find_pass

_SPEC = re.compile(rf"""[\s,]*({NAME.pattern})(?:\s*\{{((?:[^}}'"]|'[^']*'|"[^"]*")*)\}})?[\s,]*""")


@dataclass(frozen=True)
class PassSpec:
    """A pass with its options, as they were typed."""

    definition: Pass
    settings: tuple[tuple[str, str], ...] = ()
    spelling: str | None = None
    """Of the stages that a pass expands to, the first is spelled as that pass and the others as nothing."""
    whole: "PassSpec | None" = None
    """The pass that this is one stage of, with the options that were typed."""
    group: str = ""
    """For a dump, the compiler's own pipeline that it is in."""

    @property
    def name(self) -> str:
        return self.definition.name

    def arguments(self) -> dict[str, Any]:
        return {key: self.definition.options[key].parse(text) for key, text in self.settings}

    def assumptions(self) -> Assumptions:
        assumes = self.definition.assumes
        return assumes(**self.arguments()) if assumes else Assumptions()

    def __str__(self) -> str:
        return spell_spec(self.name, dict(self.settings)) if self.spelling is None else self.spelling


def spell_spec(name: str, settings: Mapping[str, str]) -> str:
    spelled = " ".join(f"{key}={shlex.quote(text)}" for key, text in settings.items())
    return f"{name}{{{spelled}}}" if spelled else name


def parse_pipeline(texts: str | Iterable[str]) -> list[PassSpec]:
    """The passes that one or several texts name, with sequences expanded and options checked."""
    specs: list[PassSpec] = []
    uses: Counter[PassSpec] = Counter()
    for text in [texts] if isinstance(texts, str) else texts:
        position = 0
        while text[position:].strip():
            match = _SPEC.match(text, position)
            if not match:
                raise PasslensError(f"cannot read `{text}`: write a pass as NAME or NAME{{key=value}}")
            for spec in _members(match[1], _settings(match[2] or "")):
                specs += _stages(spec, uses[spec]) if spec.definition.expand else [_inheriting(spec, specs)]
                uses[spec] += 1
            position = match.end()
    return specs


def _inheriting(spec: PassSpec, earlier: list[PassSpec]) -> PassSpec:
    """It keeps the spelling that was typed, so it still follows when the earlier pass is edited."""
    settings = dict(spec.settings)
    for key, option in spec.definition.options.items():
        if option.inherited and key not in settings:
            last = next((each for each in reversed(earlier) if key in each.definition.options), spec)
            settings |= {name: text for name, text in last.settings if name == key}
    if len(settings) == len(spec.settings):
        return spec
    return PassSpec(spec.definition, tuple(settings.items()), str(spec))


def without_pass(specs: Sequence[PassSpec], position: int) -> list[str]:
    """The others, spelled so that none makes up for the removed pass by doing its work."""
    lost = set(specs[position].definition.options)
    for spec in specs[:position]:
        lost -= spec.definition.options.keys()
    texts = list(map(str, specs[:position]))
    for spec in specs[position + 1 :]:
        options = spec.definition.options
        changes = {key: mark.if_removed for key in lost & options.keys() if (mark := options[key].inherited)}
        texts.append(spell_spec(spec.name, dict(spec.settings) | changes) if changes else str(spec))
        lost -= options.keys()
    return texts


def read_spec(text: str) -> tuple[str, dict[str, str]]:
    """The name and the settings of one pass, unchecked."""
    match = _SPEC.fullmatch(text)
    return (match[1], _settings(match[2] or "")) if match else (text, {})


def applicable_specs(texts: str | Iterable[str], graph: Graph) -> list[PassSpec]:
    """A pipeline that nobody typed, less the passes that are not for this graph's dialect."""
    return [spec for spec in parse_pipeline(texts) if spec.definition.applies_to(graph)]


def _settings(text: str) -> dict[str, str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""  # Backslashes belong to regexes.
    settings = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise PasslensError(f"option `{word}` has no value: write it as {word}=VALUE")
        settings[key.replace("-", "_")] = value
    return settings


def members_of(name: str) -> list[Pass]:
    found = find_pass(name)
    if isinstance(found, Pass):
        return [found]
    return [member for each in found.members for member in members_of(each)]


@lru_cache(maxsize=64)
def _stages(spec: PassSpec, earlier_uses: int) -> list[PassSpec]:
    """Cached, because a stage is known by its Pass. Each use in one pipeline gets stages of its own."""
    assert spec.definition.expand
    defaults = {name: option.default for name, option in spec.definition.options.items()}
    first, *rest = spec.definition.expand(spec.definition, **defaults | spec.arguments())
    return [PassSpec(first, (), str(spec), spec), *(PassSpec(each, (), "", spec) for each in rest)]


def _members(name: str, settings: dict[str, str]) -> list[PassSpec]:
    """Each member of a sequence gets the options that it knows."""
    members = members_of(name)
    options = {key: option for member in members for key, option in member.options.items()}
    for key, text in settings.items():
        if key not in options:
            hint = f"its options are {', '.join(options)}" if options else "it takes none"
            raise PasslensError(f"`{name}` has no option `{key}`; {hint}")
        options[key].parse(text)
    for key, option in options.items():
        if option.default is REQUIRED and key not in settings:
            raise PasslensError(f"`{name}` needs the option `{key}`: write {name}{{{key}=VALUE}}")
    return [PassSpec(m, tuple(item for item in settings.items() if item[0] in m.options)) for m in members]
