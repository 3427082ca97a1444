"""The ops and attributes of MLIR that mean something here. Any other op is drawn and compared as it is."""


def hlo(*names: str) -> set[str]:
    return {f"{dialect}.{name}" for dialect in ("stablehlo", "mhlo") for name in names}


# Ops that the reader adds.
BLOCKS = "region.blocks"
"""Stands for a region of several blocks."""
RANGE = "loop.range"
"""Gives the values that each induction variable takes, one for each trip."""
ARM = "branch.arm"
"""Says which arm runs."""
WHILE_HEAD = "scf.before"
"""Runs the first region of an `scf.while`."""

# Attributes that the reader adds.
SOURCE, PATH, TYPE, BRANCHES = "source", "op_name", "type", "branches"
CAPTURED = "_captured"
"""On an argument of a region: it is an outer value."""
COUNTS = "_counts"
"""On an `scf.for`: it counts from 0 in steps of 1."""
ROTATED = "_rotated"
"""On an `scf.while`: its condition is its first variable."""

WHILES = {*hlo("while"), "scf.while"}
IFS = {*hlo("if"), "scf.if", "affine.if"}
CASES = {*hlo("case"), "scf.index_switch"}
FORS = {"scf.for", "affine.for"}
PARALLEL_LOOPS = {"scf.parallel", "scf.forall"}
CALLS = {
    "func.call": "callee", "llvm.call": "callee", "util.call": "callee", "tt.call": "callee",
    **dict.fromkeys(hlo("composite"), "decomposition"),
    **dict.fromkeys(("scf.execute_region", "sdy.named_computation", WHILE_HEAD), "body"),
}  # fmt: skip
"""With the attribute that names the function."""
TYPED_BY_REGIONS = {*WHILES, *IFS, *CASES, *FORS, *PARALLEL_LOOPS, *CALLS, BLOCKS}

CONSTANTS = {*hlo("constant"), "arith.constant", "chlo.constant"}
FORWARDS = {*hlo("optimization_barrier"), "mhlo.copy"}
ACTIONS = {
    *hlo("infeed", "outfeed", "send", "recv"),
    *("cf.assert", "vector.print", "memref.store", "memref.copy", "memref.dealloc", "affine.store"),
}
RANDOM = hlo("rng")
VIEWS = {f"memref.{name}" for name in ("dim", "rank", "cast", "subview", "expand_shape", "collapse_shape")}
"""They take a buffer, but neither read nor write it."""
PURE_DIALECTS = {"stablehlo", "mhlo", "chlo", "arith", "math", "tensor", "shape", "index", "complex", "sdy"}
COMMUTATIVE = {
    *hlo("add", "multiply", "maximum", "minimum", "and", "or", "xor"),
    *(f"arith.{name}" for name in ("addi", "addf", "muli", "mulf", "andi", "ori", "xori")),
}

_CONTROL_WORDS = ("while", "whileregion", "if", "ifregion", "case", "caseregion", "for", "loop", "parallel")


def region_roles(op: str, count: int) -> list[str]:
    if op in CASES:
        return [f"branch_{at}" for at in range(count)]
    if count == 2 and (op in WHILES or op in IFS):
        return ["cond", "body"] if op in WHILES else ["then", "else"]
    return ["body"] if count == 1 else [f"region_{at}" for at in range(count)]


def has_other_control(op: str, results: int) -> bool:
    """Whether an op with regions seems to loop or branch, in a way that `control` does not describe."""
    if op in PARALLEL_LOOPS:
        return results > 0
    last_word = op.lower().replace("_", ".").rpartition(".")[2]
    return op not in TYPED_BY_REGIONS and last_word in _CONTROL_WORDS
