"""Graphs whose shapes break naive code. Each function takes about how many nodes to make."""

import random

from .sketch import sketch


def chain(size):
    return sketch("n0 Placeholder", *(f"n{i} Neg n{i - 1}" for i in range(1, size)))


def fan_out(size):
    return sketch("hub Placeholder", *(f"n{i} Neg hub" for i in range(1, size)))


def fan_in(size):
    names = [f"n{i}" for i in range(1, size)]
    return sketch(*(f"{name} Placeholder" for name in names), f"sum AddN {' '.join(names)}")


def islands(size):
    return sketch(*(f"n{i} NoOp" for i in range(size)))


def no_scopes(size):
    pick = random.Random(0)
    joins = (f"n{i} AddV2 n{pick.randrange(max(0, i - 30), i)} n{pick.randrange(i)}" for i in range(1, size))
    return sketch("n0 Placeholder", *joins)


def conds_in_a_row(size):
    lines = ["p Placeholder", "m0 Placeholder"]
    for i in range(1, size // 4):
        lines += [f"s{i} Switch m{i - 1} p", f"f{i} Neg s{i}", f"t{i} Abs s{i}:1", f"m{i} Merge f{i} t{i}"]
    return sketch(*lines)


def nested_conds(size):
    depth = size // 4
    lines = ["t0 Placeholder", f"m{depth} Neg t{depth - 1}"]
    for i in range(1, depth):
        lines += [f"p{i} Less t{i - 1} t{i - 1}", f"s{i} Switch t{i - 1} p{i}", f"t{i} Abs s{i}:1"]
        lines.append(f"m{i} Merge s{i} m{i + 1}")
    return sketch(*lines)


def nested_scopes(size):
    names = ["/".join("s" * level + "n") for level in range(size)]
    return sketch("n Placeholder", *(f"{names[i]} Neg {names[i - 1]}" for i in range(1, size)))


def ring(size):
    return sketch(*(f"n{i} Neg n{(i - 1) % size}" for i in range(size)))


WIDE = [chain, fan_out, fan_in, islands, no_scopes, conds_in_a_row, ring]
DEEP = [nested_conds, nested_scopes]
