"""From arranged slots to coordinates. A wire runs straight through a row and bends only between rows."""

from collections import defaultdict

from .grid import Grid
from .model import BORDER, Level, Plan, Point
from .tracks import TRACK_GAP, Track, is_arch, lay_tracks

_ROW_GAP = 14
_ROOMY_GAP = 28
_BORDER_GAP = 10
_MOST_EXTRA_GAP = 22
_LANE_PADDING = 10
_LANE_GAP = 10
_PORT_GAP = 10
_ARROW = 6
_TALL = 60

Arrival = tuple[int, int]
"""A wire, and one of its targets."""


def route(level: Level, grid: Grid) -> Plan:
    tracks = lay_tracks(level, grid)
    lanes = _place_lanes(level, grid, tracks)
    router = _Router(level, grid, tracks)
    routes = [[router.way(w, t) for t in range(len(wire.targets))] for w, wire in enumerate(level.wires)]
    corners = [(grid.xs[b] - box.width / 2, router.box_tops[b]) for b, box in enumerate(level.boxes)]
    return Plan(sum(lanes[-1]), router.tops[-1], corners, routes, lanes)


def _place_lanes(level: Level, grid: Grid, tracks: dict[int, Track]) -> list[tuple[float, float]]:
    """Set the lanes side by side, which makes every x relative to the level."""
    lanes: list[tuple[float, float]] = []
    padding = _LANE_PADDING if len(level.lane_widths) > 1 else 0
    left = 0.0
    for lane, least in enumerate(level.lane_widths):
        slots = [slot for slot, slot_lane in enumerate(grid.lanes) if slot_lane == lane]
        beside = [track for track in tracks.values() if track.lane == lane]
        edges = [grid.xs[slot] + side * grid.widths[slot] / 2 for slot in slots for side in (-1, 1)]
        edges += [track.x for track in beside]
        low, high = min(edges, default=0), max(edges, default=0)
        width = max(high - low + 2 * padding, least)
        shift = round(left + width / 2 - (low + high) / 2)
        for slot in slots:
            grid.xs[slot] += shift
        for track in beside:
            track.x += shift
        lanes.append((left, width))
        left += width + _LANE_GAP
    return lanes


class _Router:
    def __init__(self, level: Level, grid: Grid, tracks: dict[int, Track]) -> None:
        self.level, self.grid, self.tracks = level, grid, tracks
        self.ports = self.choose_ports()
        self.tops, self.bottoms = self.stack_rows()
        feeders = {wire.source.box for wire in level.wires} - {t.box for w in level.wires for t in w.targets}
        self.box_tops = [self.box_top(box, box in feeders) for box in range(len(level.boxes))]

    def x_in_row(self, wire: int, row: int) -> float:
        slot = self.grid.trunks[wire].get(row)
        if slot is not None:
            return self.grid.xs[slot]
        source = self.level.wires[wire].source
        return self.grid.xs[source.box] + (source.offset or 0)

    def goes_up(self, wire: int, target: int) -> bool:
        source = self.level.wires[wire].source.box
        return source != BORDER and self.grid.row_of(target) <= self.grid.rows[source]

    def choose_ports(self) -> dict[Arrival, float]:
        """Where each wire meets each box: as near as it can be to where the wire comes from."""
        grid = self.grid
        ports: dict[Arrival, float] = {}
        free: defaultdict[int, list[tuple[float, Arrival]]] = defaultdict(list)
        for w, wire in enumerate(self.level.wires):
            for t, (box, offset) in enumerate(wire.targets):
                if box == BORDER:
                    continue
                if offset is not None:
                    ports[w, t] = grid.xs[box] + offset
                else:
                    origin = (
                        self.tracks[w].x if self.goes_up(w, box) else self.x_in_row(w, grid.rows[box] - 1)
                    )
                    free[box].append((origin, (w, t)))
        for box, arrivals in free.items():
            arrivals.sort()
            spread = _spread([x for x, _ in arrivals], grid.xs[box], self.level.boxes[box].reach)
            ports.update(zip((arrival for _, arrival in arrivals), spread, strict=True))
        return ports

    def stack_rows(self) -> tuple[list[float], list[float]]:
        """The top and bottom of each row. A gap grows with how far its wires run sideways."""
        grid = self.grid
        heights = [0.0] * (grid.last_row + 1)
        for box, shape in enumerate(self.level.boxes):
            heights[grid.rows[box]] = max(heights[grid.rows[box]], shape.height)
        drift = [0.0] * len(heights)
        for w, trunk in enumerate(grid.trunks):
            for row, slot in trunk.items():
                if row:
                    drift[row] = max(drift[row], abs(grid.xs[slot] - self.x_in_row(w, row - 1)))
        for (w, t), x in self.ports.items():
            box = self.level.wires[w].targets[t].box
            if not self.goes_up(w, box):
                row = grid.rows[box]
                drift[row] = max(drift[row], abs(x - self.x_in_row(w, row - 1)))
        under, over = [0] * len(heights), [0] * len(heights)
        for track in self.tracks.values():
            under[track.row + 1] = max(under[track.row + 1], track.drop)
            for row, rise in track.rises.items():
                over[row] = max(over[row], rise)
        tops, bottoms = [0.0], [0.0]
        for row in range(1, len(heights)):
            gap = (
                _BORDER_GAP if row in (1, grid.last_row) else _ROOMY_GAP if self.level.is_roomy else _ROW_GAP
            )
            gap += min(_MOST_EXTRA_GAP, round(drift[row] / 13)) + TRACK_GAP * (under[row] + over[row])
            tops.append(bottoms[-1] + gap)
            bottoms.append(tops[-1] + heights[row])
        return tops, bottoms

    def box_top(self, box: int, is_feeder: bool) -> float:
        """A box is centred in its row, unless an open group makes that row tall."""
        row = self.grid.rows[box]
        spare = self.bottoms[row] - self.tops[row] - self.level.boxes[box].height
        return self.tops[row] + (spare // 2 if spare < _TALL else spare if is_feeder else 0)

    def way(self, w: int, t: int) -> list[Point]:
        wire, grid = self.level.wires[w], self.grid
        source, target = wire.source.box, wire.targets[t].box
        points: list[Point] = []
        first_row, end_row = 0, grid.row_of(target)
        if source != BORDER:
            row = grid.rows[source]
            x, first_row = self.x_in_row(w, row), row + 1
            points += [(x, self.box_tops[source] + self.level.boxes[source].height), (x, self.bottoms[row])]
            if self.goes_up(w, target):
                track = self.tracks[w]
                low = self.bottoms[row] + 3 + TRACK_GAP * track.drop
                high = self.tops[end_row] - _ARROW - TRACK_GAP * track.rises[end_row] - 2
                if is_arch(self.level, grid, source, target):
                    side = 1 if grid.lanes[target] > grid.lanes[source] else -1
                    x = grid.xs[source] + side * (self.level.boxes[source].reach + 6)
                    points = [(x, self.box_tops[source]), (x, high), (self.ports[w, t], high)]
                else:
                    points += [(x, low), (track.x, low), (track.x, high), (self.ports[w, t], high)]
        for row in range(first_row, end_row + (target == BORDER)):
            x = grid.xs[grid.trunks[w][row]]
            if points and points[-1][0] == x and len(points) > 1 and points[-2][0] == x:
                points[-1] = (x, self.bottoms[row])
            else:
                points += [(x, self.tops[row]), (x, self.bottoms[row])]
        if target != BORDER:
            x = self.ports[w, t]
            points += [
                (x, min(self.tops[end_row], self.box_tops[target] - _ARROW)),
                (x, self.box_tops[target]),
            ]
        return points


def _spread(wishes: list[float], centre: float, reach: float) -> list[float]:
    """Sorted positions, moved as little as it takes to lie apart and within reach of the centre."""
    if len(wishes) == 1 and abs(wishes[0] - centre) > reach:
        reach /= 2
    gap = min(_PORT_GAP, 2 * reach / max(1, len(wishes) - 1))
    xs: list[float] = []
    for index, wish in enumerate(wishes):
        lowest = xs[-1] + gap if xs else centre - reach
        xs.append(min(max(wish, lowest), centre + reach - gap * (len(wishes) - 1 - index)))
    return xs
