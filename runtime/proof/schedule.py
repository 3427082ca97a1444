"""Puts cells in an order in which they can fire, and finds the loop that each is in.

It refuses whatever could leave a cell waiting for ever: a cycle that is no loop, inputs from two loops, a
first value that is read in later trips, and a device that is never told to make the next trip.
"""

from ...graph.devices import normalise
from .cells import Cell, Frame, Kind
from .flattening import Flattening
from .outcome import Unprovable


def schedule(flat: Flattening) -> list[Cell]:
    """Sets each cell's frame. An Exit comes after all the Enters and NextIterations of its loop."""
    cells, root = flat.cells, Frame()
    readers: dict[Cell, list[Cell]] = {cell: [] for cell in cells}
    missing: dict[Cell, int] = {}
    unfinished: dict[Frame, set[Cell]] = {}
    for cell in cells:
        sources = cell.sources()
        missing[cell] = len(sources)
        for source in sources:
            readers[source].append(cell)
        if cell.kind is Kind.ENTER:
            unfinished.setdefault(cell.detail[0], set()).add(cell)
        elif cell.kind is Kind.HEAD:
            unfinished.setdefault(_frame_entered(cell), set()).add(cell.detail)

    order, held = [], dict[Frame, list[Cell]]()
    arrives_in: dict[Cell, Frame] = {}
    ready = [cell for cell in reversed(cells) if not missing[cell]]
    while ready:
        cell = ready.pop()
        kind = cell.kind
        frame = cell.frame = arrives_in.get(cell, root)
        if kind is Kind.EXIT:
            if frame.parent is None:
                raise Unprovable("{} leaves a loop, but is in none", cell.node)
            if unfinished[frame]:
                held.setdefault(frame, []).append(cell)
                continue
            frame = cell.frame = frame.parent
        elif kind is Kind.ENTER or kind is Kind.NEXT:
            frame = cell.frame = _pass_border(cell, frame, readers[cell])
            unfinished[frame].discard(cell)
            if not unfinished[frame]:
                ready += held.pop(frame, ())
        elif kind is Kind.HEAD:
            frame.heads.append(cell)
        order.append(cell)
        for reader in readers[cell]:
            if arrives_in.setdefault(reader, frame) is not frame:
                raise Unprovable("{} has inputs from different loops", reader.node)
            missing[reader] -= 1
            if not missing[reader]:
                ready.append(reader)
    if len(order) < len(cells):
        done = set(order)
        raise Unprovable("{} waits for a cycle that is no loop", next(c for c in cells if c not in done).node)
    _check_devices(flat)
    return order


def _frame_entered(head: Cell) -> Frame:
    enter, port = head.inputs[0]
    if enter.kind is not Kind.ENTER or enter.detail[1] or port or head.detail.kind is not Kind.NEXT:
        raise Unprovable("{} does not take its first value from an Enter", head.node)
    return enter.detail[0]


def _pass_border(cell: Cell, arrives_in: Frame, readers: list[Cell]) -> Frame:
    """The frame that an Enter or a NextIteration delivers to."""
    if cell.kind is Kind.NEXT:
        if readers or arrives_in.parent is None:
            raise Unprovable("{} does not just close a loop", cell.node)
        arrives_in.nexts.append(cell)
        return arrives_in
    frame, is_invariant = cell.detail
    if frame.parent not in (None, arrives_in):
        raise Unprovable("{} enters its loop from another place than the other Enters", cell.node)
    frame.parent, frame.depth = arrives_in, arrives_in.depth + 1
    for reader in () if is_invariant else readers:
        if reader.kind is not Kind.HEAD or cell in reader.waits:
            raise Unprovable("{} reads {}, which serves only the first trip", reader.node, cell.node)
    return frame


def _check_devices(flat: Flattening) -> None:
    """Each device runs its part of a partitioned graph alone, so it needs a variable of each loop."""
    scopes = {cell.scope for cell in flat.cells if cell.kind is Kind.RECV}
    cells = [cell for cell in flat.cells if cell.scope in scopes and cell.is_node] if scopes else ()
    heads = [cell for cell in cells if cell.kind is Kind.HEAD]
    has_variable = {(head.frame, normalise(head.node.device)) for head in heads}
    after_pruning = {(head.frame, normalise(head.node.device)) for head in heads if head not in flat.idle}
    for cell in cells:
        node, device = cell.node, normalise(cell.node.device)
        for source in map(flat.graph.by_id.__getitem__, node.producers()):
            is_local = source.device == node.device or normalise(source.device) == device
            if not (is_local or source.is_implicit or node.is_implicit):
                raise Unprovable("{} reads {} on another device, with no Send", node, source)
        if cell.kind is Kind.SEND or cell.kind is Kind.RECV:
            channel = flat.dialect.channel(node)
            if normalise(channel.sender if cell.kind is Kind.SEND else channel.receiver) != device:
                raise Unprovable("{} is not on the device that it names", node)
        if cell.kind in (Kind.SEND, Kind.RECV, Kind.OP):
            frame, outside = cell.frame, cell.scope.start.frame if cell.scope.start else None
            driven = has_variable if cell in flat.idle else after_pruning
            while frame.parent and frame is not outside:
                if frame.heads and (frame, device) not in driven:
                    raise Unprovable("no control loop takes {} through each trip of its loop", node)
                frame = frame.parent
