"""How a node reads as a Python expression. `Dialect.spelling` describes each op in these terms."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple


class Precedence(IntEnum):
    """Python's, from the loosest to the tightest."""

    ANY = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    BIT_OR = 5
    BIT_XOR = 6
    BIT_AND = 7
    SUM = 8
    PRODUCT = 9
    SIGN = 10
    POWER = 11
    ATOM = 12


class Operand(NamedTuple):
    """The node's input `slot`, in parentheses if it binds more loosely than `least`."""

    slot: int
    least: int = Precedence.ANY
    is_truth: bool = False
    """Only whether it is true matters, as for the operands of `and`."""


class Spelling(NamedTuple):
    """An input that is not among the parts is a constant that the text already includes."""

    parts: tuple[str | Operand, ...]
    precedence: int = Precedence.ATOM
    keeps_value: bool = False
    """It is a cast that changes no number, beyond rounding it to a float. Tests leave it out."""
    keeps_truth: bool = False
    """It is a cast to bool, which tests leave out where only the truth matters."""


_INFIX = {
    "or": Precedence.OR,
    "and": Precedence.AND,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), Precedence.COMPARISON),
    "|": Precedence.BIT_OR,
    "^": Precedence.BIT_XOR,
    "&": Precedence.BIT_AND,
    **dict.fromkeys(("+", "-"), Precedence.SUM),
    **dict.fromkeys(("*", "/", "//", "%", "@"), Precedence.PRODUCT),
    "**": Precedence.POWER,
}
NOT = Spelling(("not ", Operand(0, Precedence.BIT_OR, is_truth=True)), Precedence.NOT)
NEGATIVE = Spelling(("-", Operand(0, Precedence.POWER)), Precedence.SIGN)
SAME = Spelling((Operand(0, Precedence.ATOM),))
"""For an op that only reads its input, such as the read of a variable."""


@cache
def infix(symbol: str) -> Spelling:
    level = _INFIX[symbol]
    is_logic = level <= Precedence.AND
    left = level + (level in (Precedence.COMPARISON, Precedence.POWER))
    right = level + (not is_logic and level != Precedence.POWER)
    return Spelling((Operand(0, left, is_logic), f" {symbol} ", Operand(1, right, is_logic)), level)


def listed(opening: str, items: list[str | Operand], closing: str) -> tuple[str | Operand, ...]:
    return (opening, *[part for item in items for part in (", ", item)][1:], closing)


def call(function: str, count: int, *keywords: str) -> Spelling:
    """`function(first, ..., keywords...)`, on the node's `count` inputs."""
    return Spelling(listed(f"{function}(", [*map(Operand, range(count)), *keywords], ")"))


def method(name: str, count: int) -> Spelling:
    """`first.name(others...)`."""
    return Spelling((*SAME.parts, *listed(f".{name}(", [*map(Operand, range(1, count))], ")")))


def subscript(*index: str | Operand) -> Spelling:
    return Spelling((*SAME.parts, "[", *index, "]"))


def cast(dtype: str, *, keeps_value: bool) -> Spelling:
    return Spelling(call(dtype, 1).parts, keeps_value=keeps_value, keeps_truth=dtype == "bool")
