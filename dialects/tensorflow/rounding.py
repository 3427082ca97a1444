"""Which of TensorFlow's ops give the same floats on every runtime."""

import operator

from ...graph.dialect import op_set

NEVER_ROUNDS = op_set("""
    Abs Neg Sign Floor Ceil Relu Relu6 Maximum Minimum Max Min ClipByValue ArgMax ArgMin IsFinite IsInf IsNan
    Equal NotEqual Less LessEqual Greater GreaterEqual Select SelectV2 Where ToBool Identity IdentityN
    Snapshot StopGradient Shape ShapeN Size Rank Reshape ExpandDims Squeeze Transpose ReverseV2 Fill ZerosLike
    OnesLike Tile BroadcastTo Pad PadV2 Pack Unpack Concat ConcatV2 Split SplitV Slice StridedSlice Gather
    GatherV2
""")

ARITHMETIC = {
    "Add": operator.add,
    "AddV2": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Square": lambda x: x * x,
    "Cast": operator.pos,
}
