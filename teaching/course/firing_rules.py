"""When each control-flow op fires, and what it then does."""

from ...dialects.tensorflow import kinds

_RULES = {
    kinds.SWITCH: (
        "Waits for its data and its predicate. The data leaves by T if the predicate is true and by F if "
        "not; the other output gets a dead token. A dead input makes both dead."
    ),
    kinds.SWITCH_N: (
        "Waits for its data and an index. The data leaves by that output, or by the last if the index is "
        "out of range; all the others get a dead token."
    ),
    kinds.MERGE: (
        "Fires on its first live input, and passes it on. It is dead only if all its data inputs are. It "
        "waits for control inputs, but ignores whether they are dead."
    ),
    kinds.ENTER: (
        "Passes its token into iteration 0 of the frame that it names, or, if `is_constant`, into every "
        "iteration."
    ),
    kinds.EXIT: (
        "Passes a live token out to the enclosing frame. A dead one leaves only if the whole loop ends "
        "without a live one."
    ),
    kinds.NEXT_ITERATION: (
        "Passes a live token into the next iteration, opening it if need be. It swallows a dead one, which "
        "is how a loop stops."
    ),
    kinds.LOOP_COND: "Passes its boolean on unchanged. It only marks the predicate of its loop's Switches.",
    frozenset({"ControlTrigger"}): "Waits for its control inputs, and is live even if they are dead.",
    kinds.IF: (
        "Waits for all its inputs, then calls `then_branch` if the first is true and `else_branch` if not."
    ),
    kinds.CASE: (
        "Waits for all its inputs, then calls the branch that the first numbers, or the last if that is out"
        " of range."
    ),
    kinds.WHILE: "Waits for all its inputs, then calls `body` on them for as long as `cond` returns true.",
    frozenset({"Loop"}): (
        "Waits for all its inputs, then runs `body` until it returns false or the trips run out. With a "
        "false second input it makes no trip."
    ),
    frozenset({"Scan"}): "Waits for all its inputs, then runs `body` once for each slice of those it scans.",
    kinds.SEND: "Sends its token to another device, even a dead one, and never waits for the receiver.",
    kinds.RECV: "Waits for its control inputs, then for the message of the same frame and iteration.",
}


def firing_rule(op: str) -> str | None:
    """None for an ordinary op, which waits for all its inputs and is dead if any of them is."""
    return next((rule for ops, rule in _RULES.items() if op in ops), None)
