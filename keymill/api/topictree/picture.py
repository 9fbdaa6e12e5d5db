"""A tree as a picture. Each topic has a line of its own, and columns are as wide as their text, so nothing overlaps."""

import math
import warnings
from typing import BinaryIO

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from keymill.api.topictree.tree import Topic, TopicTree, shown

Line = tuple[int, Topic]

# Lengths are in points.
_LINE, _INDENT, _BAR, _GAP, _MARGIN, _HEADING = 14, 13, 46, 22, 20, 34
_LINES_FOR_WIDTH = 14
"""A column is about as wide as this many lines are high."""
_LONGEST = 60
_COLOURS = ("#1f6fb2", "#c8551b", "#2a8552", "#8a4fb0", "#b3365f", "#14808a", "#8c6d1f")
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "keymill", "pdf.fonttype": 42}


def draw(tree: TopicTree, format: str, stream: BinaryIO) -> None:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        metadata = {"Software" if format == "png" else "Creator": "keymill topics"}
        figure(tree).savefig(stream, format=format, dpi=144, metadata=metadata)


def figure(tree: TopicTree) -> Figure:
    page = Figure(dpi=72)
    axes = page.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    heading = axes.text(_MARGIN, _MARGIN, _cut(tree.heading, 2 * _LONGEST), size=12, weight="bold", va="center")
    largest = max((topic.papers for topic in tree.topics), default=0) if tree.record is None else 0
    left, bottom, drawn = float(_MARGIN), float(_MARGIN + _HEADING), 0
    for column in _columns(tree):
        top, right = float(_MARGIN + _HEADING), left
        for lines in column:
            right = max(right, _draw_root(axes, lines, left, top, _COLOURS[drawn % len(_COLOURS)], largest))
            top, drawn = top + (len(lines) + 0.8) * _LINE, drawn + 1
        left, bottom = right + _GAP, max(bottom, top)
    width = max(left, _width(heading) + 2 * _MARGIN)
    page.set_size_inches(width / 72, bottom / 72)
    axes.set(xlim=(0, width), ylim=(bottom, 0))
    return page


def _columns(tree: TopicTree) -> list[list[list[Line]]]:
    """The roots, each with its lines, in columns that make the page about as wide as it is high."""
    roots: list[list[Line]] = []
    for depth, topic in tree.walk():
        if not depth:
            roots.append([])
        roots[-1].append((depth, topic))
    total = sum(len(lines) + 1 for lines in roots)
    heights = [0] * max(1, round(math.sqrt(total / _LINES_FOR_WIDTH)))
    columns: list[list[list[Line]]] = [[] for _ in heights]
    for lines in roots:
        shortest = heights.index(min(heights))
        columns[shortest].append(lines)
        heights[shortest] += len(lines) + 1
    return list(filter(None, columns))


def _draw_root(axes: Axes, lines: list[Line], left: float, top: float, colour: str, largest: int) -> float:
    """Gives the right edge. With `largest`, each line has its count of papers, and a bar on that scale."""
    origin = left + (_BAR + 7 * len(f"{largest:,}") + 10 if largest else 0)
    right, path = left, list[float]()
    for number, (depth, topic) in enumerate(lines):
        x, y = origin + depth * _INDENT, top + number * _LINE
        path[depth:] = [y]
        if depth:
            stem = x - _INDENT + 3
            axes.plot([stem, stem, x - 2], [path[-2] + _LINE / 2, y, y], color=colour, linewidth=0.6)
        if largest:
            start = left + _BAR * (1 - topic.papers / largest)
            axes.fill_between([start, left + _BAR], y - 4, y + 4, color=colour, alpha=0.45 if depth else 1, linewidth=0)
            axes.text(origin - 7, y, f"{topic.papers:,}", size=9, color="#555555", ha="right", va="center")
        look = {"size": 9.5} if depth else {"size": 10.5, "weight": "bold", "color": colour}
        right = max(right, x + _width(axes.text(x, y, _cut(topic.name, _LONGEST), look, va="center")))
    return right


def _cut(text: str, most: int) -> str:
    text = shown(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def _width(text: Text) -> float:
    """With room for a viewer's own font."""
    return 1.05 * text.get_window_extent().width
