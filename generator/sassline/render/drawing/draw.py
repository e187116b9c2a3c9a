"""Turns a chart into shapes. The top left corner of its axes is at 0, 0."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sassline.render.drawing.chart import FAINT, PAPER, QUIET, Chart, Entry, Spot
from sassline.render.drawing.labels import Room
from sassline.render.drawing.shapes import FONT, Drawing, Path, Text, fitted, marker, rectangle, text_width

_RADIUS, _ROW, _KEY_INDENT, _BELOW = 3.2, 12, 22, 28
_UNDER_NAME, _WIDEST_MARGIN, _NARROWEST_PLOT = 5, 0.42, 210
_SEE_THROUGH = 0.85
"""A marker shows those under it."""
_ON_BARS = "#000000"
"""Not ink, which a dark page turns light."""


def draw(chart: Chart, width: float, height: float) -> Drawing:
    """`width` takes in the margins. `height` is that of the axes, except that bars set their own."""
    plot = _Plot(chart, width, height)
    markers, lines = plot.markers(), list(plot.lines())
    shapes = [*plot.axes(), *plot.bars(), *lines, *plot.keys(), *plot.words(markers, lines), *markers, *plot.legend()]
    bottom = plot.height + _BELOW + _ROW * len(plot.entries)
    return Drawing(chart.title, (-plot.left, -6, width - plot.left, bottom), shapes)


class _Plot:
    def __init__(self, chart: Chart, width: float, height: float) -> None:
        """Words that would take too much of the width go above their bars, or into the legend."""
        left = max(map(text_width, chart.y.ticks.values()), default=0) + (20 if chart.y.title else 6)
        right = max((text_width(key.text) + (_KEY_INDENT if key.style else 6) for key in chart.keys), default=0)
        if not chart.bars and right > min(_WIDEST_MARGIN * width, width - _NARROWEST_PLOT):
            moved = [Entry(key.text, key.style) for key in sorted(chart.keys, key=lambda key: -key.y)]
            chart, right = chart._replace(keys=(), legend=[*moved, *chart.legend]), 0
        self.names_above = bool(chart.bars) and left > _WIDEST_MARGIN * width
        self.left = 6 if self.names_above else left
        self.entries = list(chart.legend)
        self.right = max(right + 2, 14)
        self.chart, self.width = chart, width - self.left - self.right
        self.height = max(height, _ROW * len(chart.keys))
        if chart.bars:
            self.height = _ROW * len(chart.y.ticks) * (1 + self.names_above)

    def x(self, value: float) -> float:
        return self.width * self.chart.x.share(value)

    def y(self, value: float) -> float:
        return self.height * (1 - self.chart.y.share(value))

    def at(self, spot: Spot) -> Spot:
        return self.x(spot[0]), self.y(spot[1])

    def axes(self) -> Iterator[Path | Text]:
        chart, width, height = self.chart, self.width, self.height
        is_crowded = len(chart.x.ticks) * (max(map(text_width, chart.x.ticks.values()), default=0) + 4) > width
        for value, words in list(chart.x.ticks.items())[:: 1 + is_crowded]:
            yield Path([(self.x(value), 0), (self.x(value), height)], FAINT)
            yield Text((self.x(value), height + 8), words, 0, QUIET)
        links = {float(bar.row): bar.link for bar in chart.bars}
        for value, words in chart.y.ticks.items():
            if not chart.bars:
                yield Path([(0, self.y(value)), (width, self.y(value))], FAINT)
            if self.names_above:
                name = Text((2, self.y(value) - _UNDER_NAME), fitted(words, self.width + self.right - 6), 1, QUIET)
            else:
                name = Text((-4, self.y(value)), words, -1, QUIET)
            yield name._replace(link=links.get(value, ""))
        yield Path([(0, 0), (0, height), (width, height)], QUIET)
        yield Text((width / 2, height + 20), chart.x.title, 0, QUIET)
        yield Text((7 - self.left, height / 2), chart.y.title, 0, QUIET, 90)

    def bars(self) -> Iterator[Path | Text]:
        for row, start, end, colour, words, link in self.chart.bars:
            left, right, y = self.x(start), self.x(end), self.y(row) + self.names_above * _UNDER_NAME
            bar = rectangle((left, y - 5, right, y + 5), colour)._replace(link=link)
            yield bar._replace(stroke=PAPER, tip=f"{words}: {end - start:.3g}") if words else bar
            if words and text_width(words) < right - left:
                yield Text(((left + right) / 2, y), words, 0, _ON_BARS)

    def lines(self) -> Iterator[Path]:
        for line in self.chart.lines:
            yield Path(list(map(self.at, line.spots)), line.style.colour, 1.1, dashes=line.style.dashes)

    def keys(self) -> Iterator[Path | Text]:
        keys, x, row = sorted(self.chart.keys, key=lambda key: self.y(key.y)), self.width + 15, -math.inf
        for number, (y, words, style) in enumerate(keys):
            lowest = self.height - (FONT + 2) * (len(keys) - 1 - number)
            row = min(lowest, max(self.y(y) + self.names_above * _UNDER_NAME, row + FONT + 2))
            if style:
                yield Path([(self.width, self.y(y)), (x - 6, row), (x, row)], style.colour, dashes=style.dashes)
                if style.marker is not None:
                    yield marker((x, row), style, _RADIUS)
            yield Text((x + 7 if style else x - 9, row), words, 1)

    def legend(self) -> Iterator[Path | Text]:
        has_lines = any(entry.style and entry.style.dashes for entry in self.entries)
        x, right = (24 if has_lines else 8) - self.left, self.width + self.right - 3
        # In a wide chart, notes at the right edge would be too far from their names.
        widest = max((text_width(entry.text) + text_width(entry.note) for entry in self.entries), default=0)
        right = min(right, x + widest + 3 * FONT)
        for number, (words, style, note, link) in enumerate(self.entries):
            row = self.height + _BELOW + _ROW * number + 5
            if style and has_lines:
                yield Path([(x - 20, row), (x, row)], style.colour, 1.1, dashes=style.dashes)
            if style and style.marker is not None:
                yield marker((x, row), style, _RADIUS)
            yield Text((x + 8, row), fitted(words, right - x - 16 - text_width(note)), 1, link=link)
            yield Text((right, row), note, -1, QUIET)

    def markers(self) -> list[Path]:
        """Earlier points lie on top, where they take the click. Points that look the same are drawn once."""
        markers = {}
        for point in self.chart.points:
            x, y = self.at(point.spot)
            if (look := (round(x), round(y), point.size, point.style)) not in markers:
                shape = marker((x, y), point.style, _RADIUS * point.size)
                markers[look] = shape._replace(opacity=_SEE_THROUGH, tip=point.tip, link=point.link)
        return list(markers.values())[::-1]

    def words(self, markers: Sequence[Path], lines: Sequence[Path]) -> Iterator[Path | Text]:
        """What finds no room joins the legend, unless it is the number of an entry there."""
        segments = [segment for line in lines for segment in pairwise(line.spots)]
        room = Room((0, 0, self.width, self.height), [shape.box for shape in markers], segments)
        for line, drawn in zip(self.chart.lines, lines, strict=True):
            if line.note and (note := room.note(line.note, (drawn.spots[0], drawn.spots[1]))):
                yield note
            elif line.note:
                self.entries.append(Entry(line.note, line.style._replace(marker=None)))
        labelled = {""}
        for point in self.chart.points:
            if point.label not in labelled:
                labelled.add(point.label)
                x, y = self.at(point.spot)
                left, top, right, _ = marker((x, y), point.style, _RADIUS * point.size).box
                placed = list(room.label(point.label, (x, y), max(x - left, right - x, y - top), point.link))
                yield from placed
                if not (placed or point.label.isdecimal()):
                    self.entries.append(Entry(point.label, point.style, link=point.link))
