"""What `check` finds only in TensorFlow's graphs, and in the wiring that GraphEngine shares with them."""

from ...check import DIALECT_CHECKS, Checks
from .calls import call_faults
from .conditions import condition_faults
from .loop_faults import loop_faults
from .names import undefined_names
from .ports import port_faults
from .transfers import unpaired_transfers

_LOOPS: Checks = {"values enter and leave loops only by Enter and Exit": loop_faults}
_TRANSFERS: Checks = {"every Recv has its Send": unpaired_transfers}

DIALECT_CHECKS.register("graphengine")(_LOOPS | _TRANSFERS)
DIALECT_CHECKS.register("tensorflow")(
    {
        "every op, function and colocation is defined, and the importer takes every name": undefined_names,
        "every attribute fits its op, and every edge the ports at its ends": port_faults,
        "every function fits the nodes that run it": call_faults,
        **_LOOPS,
        "branches meet only at Merges, and guard what they seem to": condition_faults,
        **_TRANSFERS,
    }
)
