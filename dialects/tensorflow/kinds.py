"""Families of ops that behave alike."""

SWITCH = frozenset({"Switch", "RefSwitch"})
SWITCH_N = frozenset({"_SwitchN"})
ANY_SWITCH = SWITCH | SWITCH_N
MERGE = frozenset({"Merge", "RefMerge", "_XlaMerge"})
ENTER = frozenset({"Enter", "RefEnter"})
EXIT = frozenset({"Exit", "RefExit"})
NEXT_ITERATION = frozenset({"NextIteration", "RefNextIteration"})
LOOP_COND = frozenset({"LoopCond"})
CONTROL_FLOW = ANY_SWITCH | MERGE | ENTER | EXIT | NEXT_ITERATION | LOOP_COND

IF = frozenset({"If", "StatelessIf"})
WHILE = frozenset({"While", "StatelessWhile"})
CASE = frozenset({"Case", "StatelessCase"})
CALL = frozenset({"PartitionedCall", "StatefulPartitionedCall"})
FUNCTIONAL = IF | WHILE | CASE | CALL

SEND = frozenset({"Send", "_Send", "_HostSend"})
RECV = frozenset({"Recv", "_Recv", "_HostRecv"})
CONST = frozenset({"Const", "HostConst"})
IDENTITY = frozenset({"Identity", "RefIdentity"})
PLACEHOLDER = frozenset({"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"})
VARIABLE = frozenset({"Variable", "VariableV2", "VarHandleOp"})

TOKEN_FLOW_TRAITS = {
    "switch": ANY_SWITCH,
    "multiway": SWITCH_N,
    "merge": MERGE,
    "enter": ENTER,
    "exit": EXIT,
    "next_iteration": NEXT_ITERATION,
    "loop_cond": LOOP_COND,
    "send": SEND,
    "recv": RECV,
}

FALSE_PORT, TRUE_PORT = 0, 1
"""The outputs of a Switch."""

DEFAULT_PARALLEL_ITERATIONS = 10
