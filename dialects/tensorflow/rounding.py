"""Which of TensorFlow's ops give the same floats on every runtime."""

import operator

NEVER_ROUNDS = frozenset(
    """Abs Neg Sign Floor Ceil Relu Relu6 Maximum Minimum Max Min ClipByValue ArgMax ArgMin IsFinite
    IsInf IsNan Equal NotEqual Less LessEqual Greater GreaterEqual Select SelectV2 Where ToBool
    Identity IdentityN Snapshot StopGradient Shape ShapeN Size Rank Reshape ExpandDims Squeeze Transpose
    ReverseV2 Fill ZerosLike OnesLike Tile BroadcastTo Pad PadV2 Pack Unpack Concat ConcatV2 Split SplitV
    Slice StridedSlice Gather GatherV2""".split()  # noqa: SIM905
)

ARITHMETIC = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Square": lambda x: x * x,
    "Cast": operator.pos,
}
