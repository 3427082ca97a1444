"""Turns a route into an SVG path: straight runs, S-curves between rows, and round corners on tracks."""

from itertools import pairwise

from ..layout import Point

ARROW_LENGTH = 6
_CORNER = 5


def route_path(route: list[Point]) -> str:
    """The path stops short of the last point, to leave room for an arrowhead."""
    points = _corners(route)
    points[-1] = (points[-1][0], points[-1][1] - ARROW_LENGTH + 1)
    path = [f"M{points[0][0]:g} {points[0][1]:g}"]
    for index, ((x0, y0), (x, y)) in enumerate(pairwise(points), 1):
        following = points[index + 1] if index + 1 < len(points) else None
        if x != x0 and y != y0:
            middle = (y0 + y) / 2
            path.append(f"C{x0:g} {middle:g} {x:g} {middle:g} {x:g} {y:g}")
        elif following and (following[1] == y if x == x0 else following[0] == x):
            (x1, y1), (x2, y2) = _towards((x, y), (x0, y0)), _towards((x, y), following)
            path.append(f"L{x1:g} {y1:g}Q{x:g} {y:g} {x2:g} {y2:g}")
        else:
            path.append(f"L{x:g} {y:g}")
    return "".join(path)


def _corners(route: list[Point]) -> list[Point]:
    """Without the points that lie within a vertical run."""
    points: list[Point] = []
    for x, y in route:
        point = (round(x), round(y))
        if len(points) > 1 and points[-1][0] == points[-2][0] == point[0]:
            points[-1] = point
        elif not points or point != points[-1]:
            points.append(point)
    return points


def _towards(corner: Point, other: Point) -> Point:
    def step(start: float, end: float) -> float:
        return start + max(-_CORNER, min(_CORNER, (end - start) / 2))

    return step(corner[0], other[0]), step(corner[1], other[1])
