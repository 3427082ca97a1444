"""HLO's opcodes, and the attributes that its readers and its dialect agree on."""

from ...graph.dialect import op_set

TUPLE, GET_ELEMENT = "tuple", "get-tuple-element"

SHAPE = "shape"
"""The attribute that holds an instruction's shape as XLA writes it, with its layout."""
LOCATION_ATTRS = ("source", "op_name", "op_type", "stack", "metadata")
COMPUTATION_ATTRS = frozenset(
    {"to_apply", "calls", "condition", "body", "true_computation", "false_computation", "select", "scatter"}
)
COMPUTATION_LIST_ATTRS = frozenset({"branch_computations", "called_computations"})


COMMUTATIVE = op_set("add multiply and or xor maximum minimum")
ELEMENTWISE = COMMUTATIVE | op_set("""
    abs acos acosh asin asinh atan2 atanh cbrt ceil clamp compare complex cosh cosine count-leading-zeros
    divide erf exponential exponential-minus-one floor imag is-finite log log-plus-one logistic negate not
    popcnt power real reduce-precision remainder round-nearest-afz round-nearest-even rsqrt select shift-left
    shift-right-arithmetic shift-right-logical sign sine sinh sqrt subtract tan tanh
""")
MOVING = op_set("""
    bitcast bitcast-convert broadcast concatenate convert copy dynamic-reshape get-dimension-size
    get-tuple-element iota pad reshape reverse set-dimension-size slice transpose tuple
""")
LAYERS = op_set("dot convolution ragged-dot scaled-dot")
CALLING = op_set("""
    all-reduce call conditional fusion map reduce reduce-scatter reduce-window scan scatter select-and-scatter
    sort while
""")
_OTHERS = op_set("""
    add-dependency after-all all-gather all-to-all batch-norm-grad batch-norm-inference batch-norm-training
    cholesky collective-broadcast collective-permute constant copy-done copy-start domain dynamic-slice
    dynamic-update-slice fft gather opt-barrier partition-id ragged-all-to-all replica-id rng-bit-generator
    stochastic-convert topk triangular-solve
""")
CALL_NOTHING = ELEMENTWISE | MOVING | LAYERS | _OTHERS
PURE = CALL_NOTHING | CALLING
RANDOM = op_set("rng rng-get-and-update-state")
ACTING = op_set("infeed outfeed send send-done recv recv-done")
