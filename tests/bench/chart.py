"""Draws times per rule as a self-contained SVG, on a log scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

# Mid tones on no background, which show on a light page and on a dark one. A media query would
# follow the system's theme, which need not be the page's.
INK = "#767e89"
MARKS = {
    "rulecov": '<circle r="5.5" fill="#2f81f7"/>',
    "SWI-Prolog": '<rect x="-4.5" y="-4.5" width="9" height="9" fill="#d9661f"/>',
    "DuckDB": '<path d="M0-6 6 0 0 6-6 0z" fill="#1f9e6e"/>',
}
LOWER_BOUND = f'<path d="M8 0h9m-4-3.5 4 3.5-4 3.5" fill="none" stroke="{INK}"/>'

WIDTH, LEFT, RIGHT, TOP, ROW_HEIGHT = 860, 225, 750, 62, 20


class Point(NamedTuple):
    microseconds: float
    is_lower_bound: bool


class Row(NamedTuple):
    name: str
    group: str  # A gap parts rows of different groups.
    points: dict[str, Point]  # By a key of MARKS.
    speedup: str


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y + 4.5:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def placed(x: float, y: float, shape: str) -> str:
    return f'<g transform="translate({x:.1f} {y:.0f})">{shape}</g>'


def line(path: str, opacity: float) -> str:
    return f'<path d="{path}" stroke="{INK}" stroke-opacity="{opacity}"/>'


def power_label(exponent: int) -> str:
    """For 10 to that power of microseconds."""
    unit = min(max(exponent // 3, -1), 2)
    return f"{10 ** (exponent - 3 * unit):g} {('ns', 'µs', 'ms', 's')[unit + 1]}"


def draw(rows: Sequence[Row]) -> str:
    points = [point for row in rows for point in row.points.values()]
    exponents = [math.log10(point.microseconds) for point in points]
    low, high = math.floor(min(exponents)), math.floor(max(exponents)) + 1

    def x_of(exponent: float) -> float:
        return LEFT + (RIGHT - LEFT) * (exponent - low) / (high - low)

    title = "Time per rule on one core, log scale; rulecov through gRPC"
    parts = [text(LEFT, 12, title), text(WIDTH - 8, 36, "Speed-up", "end")]
    legend = {name: MARKS[name] for name in rows[0].points}
    if any(point.is_lower_bound for point in points):
        legend["at least"] = placed(-12, 0, LOWER_BOUND)
    for number, (name, shape) in enumerate(legend.items()):
        x = LEFT + 6 + 120 * number
        parts += [placed(x, 36, shape), text(x + 12, 36, name)]

    y, group = TOP, rows[0].group
    for row in rows:
        y, group = y + ROW_HEIGHT // 2 * (row.group != group), row.group
        xs = {name: x_of(math.log10(point.microseconds)) for name, point in row.points.items()}
        parts.append(line(f"M{min(xs.values()):.1f} {y}H{max(xs.values()):.1f}", 0.5))
        for name, point in row.points.items():
            parts.append(placed(xs[name], y, MARKS[name] + LOWER_BOUND * point.is_lower_bound))
        parts += [text(LEFT - 12, y, row.name, "end"), text(WIDTH - 8, y, row.speedup, "end")]
        y += ROW_HEIGHT

    grid = []
    for exponent in range(low, high + 1):
        grid.append(line(f"M{x_of(exponent):.0f} {TOP - 10}V{y - 10}", 0.25))
        grid.append(text(x_of(exponent), y + 2, power_label(exponent), "middle"))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {y + 16}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}" role="img">'
    )
    return "\n".join([opening, f"<title>{title}</title>", *grid, *parts, "</svg>\n"])
