"""The side effects of TensorFlow's ops. Its op table only flags an op as stateful, and omits some."""

from functools import cache

from ...graph import Graph
from ...graph.dialect import NO_EFFECT, RANDOM_EFFECT, UNKNOWN_EFFECT, Effect, EffectLevel, op_set
from ...graph.schema import Proto
from .ops import builtin_ops, op_def

# Stateful ops that only read, draw random numbers, or write what lasts for one run.
_QUIET_PREFIXES = (
    *("Variable", "VarHandleOp", "ReadVariableOp", "ResourceGather", "VarIsInit", "IsVariableInit"),
    *("HashTable", "LookupTableFind", "LookupTableSize", "Stack", "TensorArray", "TemporaryVariable"),
    *("Random", "TruncatedNormal", "Multinomial", "SampleDistortedBoundingBox", "_Arg"),
)
UPDATE_PREFIXES = (
    *("Assign", "Scatter", "Apply", "SparseApply", "CountUpTo", "StridedSliceAssign", "LookupTableInsert"),
    *("ResourceScatter", "ResourceApply", "ResourceSparseApply", "ResourceCountUpTo", "ResourceStridedSlice"),
)
"""These write the variables or the table that they are handed, and touch nothing else."""
_ACTION_PREFIXES = (*UPDATE_PREFIXES, "Assert", "Print", "QueueEnqueue", "WriteFile")
_ONLY_READS = {
    *("DisableCopyOnRead", "IsVariableInitialized", "IteratorToStringHandle", "LookupTableExportV2"),
    *("LookupTableFindV2", "LookupTableSizeV2", "QueueIsClosedV2", "QueueSizeV2", "ReadVariableOp"),
    *("ResourceGather", "ResourceGatherNd", "VarIsInitializedOp", "VariableShape"),
}
_ONLY_MAKE_A_VALUE = {"Multinomial", "TruncatedNormal", "Timestamp", "RestoreV2"}

UNFLAGGED = {
    "Abort": Effect(EffectLevel.EFFECT, is_action=True),
    **dict.fromkeys(("FractionalAvgPool", "FractionalMaxPool", "ReadFile", "MatchingFiles"), RANDOM_EFFECT),
    **dict.fromkeys(("PyFuncStateless", "Batch", "Unbatch", "UnbatchGrad"), RANDOM_EFFECT),
}
"""The op table calls these stateless, so TensorFlow prunes them if they are unread."""

# No flag says which ops share memory with an input.
IN_PLACE = frozenset({"InplaceAdd", "InplaceSub", "InplaceUpdate", "_ParallelConcatUpdate"})
"""These overwrite an ordinary tensor, which all its other readers then see."""
VIEWS = op_set("""
    Reshape ExpandDims Squeeze Bitcast Cast EnsureShape Slice StridedSlice Split SplitV Unpack Transpose
    ConjugateTranspose BroadcastTo Tile Pad PadV2 MirrorPad Reverse ReverseV2 Sum Mean Max Min Prod All Any
    GuaranteeConst DebugGradientIdentity DebugIdentity
""")
"""These hand on their input's buffer, always or where they have nothing to do."""


def op_effect(graph: Graph, op: str) -> Effect:
    if op in builtin_ops():
        return _builtin_effect(op)
    definition = op_def(graph, op)
    return UNKNOWN_EFFECT if definition is None else _effect(definition, takes_reference=False)


@cache
def _builtin_effect(op: str) -> Effect:
    if op in UNFLAGGED:
        return UNFLAGGED[op]
    definition, only_forwards = builtin_ops()[op], op.startswith("Ref")
    return _effect(definition, not only_forwards and any(each.is_ref for each in definition.input_arg))


def _effect(definition: Proto, takes_reference: bool) -> Effect:
    """An op such as Assign writes through a reference but has no flag, so TensorFlow prunes it if unread."""
    if not (definition.is_stateful or takes_reference):
        return NO_EFFECT
    return Effect(
        EffectLevel.STATEFUL if definition.name.startswith(_QUIET_PREFIXES) else EffectLevel.EFFECT,
        runs_unread=definition.is_stateful,
        is_action=definition.name.startswith(_ACTION_PREFIXES),
        only_reads=definition.name in _ONLY_READS,
        only_makes_a_value="Random" in definition.name or definition.name in _ONLY_MAKE_A_VALUE,
    )
