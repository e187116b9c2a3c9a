"""Where a roofline's parts go in a plot of a given size, for the page's SVG and the exported figure alike."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from sassline.render.roofline import Chart, Rate
from sassline.render.text import shortened

_LONGEST_LABEL = 28
_MOST_LABELS = 40
_DISTANCES = (0.8, 2, 3.2, 4.6, 6.2)  # in font sizes
_DIRECTIONS = ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1))

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Label:
    point: Rate
    text: str
    x: float
    y: float
    side: int
    """1 if the text runs right from x, -1 if it ends there, 0 if it is centred."""
    has_leader: bool
    """It is too far from its point to do without a line."""
    box: Box


@dataclass(frozen=True)
class Plot:
    """x runs right and y runs down from the top left corner of the axes."""

    chart: Chart
    width: float
    height: float
    font_size: float

    def x(self, intensity: float) -> float:
        return self.width * _share(intensity, self.chart.intensity_decades)

    def y(self, ops_per_second: float) -> float:
        return self.height * (1 - _share(ops_per_second, self.chart.performance_decades))

    def spot(self, point: Rate) -> tuple[float, float]:
        return self.x(point.intensity), self.y(point.ops_per_second)

    def radius(self, point: Rate) -> float:
        """On one launch's chart, a point that later ones would hide shows as a ring around them."""
        later = self.chart.points[self.chart.points.index(point) + 1 :] if point.launch is None else ()
        covers = sum(math.dist(self.spot(point), self.spot(other)) < self.font_size / 4 for other in later)
        return self.font_size * (0.4 + 0.17 * covers)

    def labels(self) -> list[Label]:
        """One for each name, on its first point: near it, off every point and label, and off the roofs if it can be."""
        firsts: dict[str, Rate] = {}
        for point in self.chart.points:
            firsts.setdefault(point.label, point)
        reach = self.font_size / 2
        spots = {(round(x), round(y)) for x, y in map(self.spot, self.chart.points)}
        taken: list[Box] = [(x - reach, y - reach, x + reach, y + reach) for x, y in spots]
        labels = []
        for point in list(firsts.values())[:_MOST_LABELS]:
            free = (label for label in self._candidates(point) if not any(_overlap(label.box, box) for box in taken))
            if label := next(free, None):
                taken.append(label.box)
                labels.append(label)
        return labels

    def _candidates(self, point: Rate) -> Iterator[Label]:
        text = shortened(point.label, _LONGEST_LABEL)
        half_width, half_height = 0.29 * self.font_size * len(text), 0.55 * self.font_size
        start = self.spot(point)
        for distance in _DISTANCES:
            found = []
            for side, down in _DIRECTIONS:
                step = distance * self.font_size / math.hypot(side, down)
                x, y = start[0] + side * step, start[1] + down * (step + half_height / (2 if side else 1))
                box = (x + (side - 1) * half_width, y - half_height, x + (side + 1) * half_width, y + half_height)
                if box[0] >= 0 and box[1] >= 0 and box[2] <= self.width and box[3] <= self.height:
                    found.append(Label(point, text, x, y, side, distance > _DISTANCES[0], box))
            yield from sorted(found, key=lambda label: self._on_a_roof(label.box))

    def _on_a_roof(self, box: Box) -> bool:
        """A roof never falls, so it misses a box only if it is below its right edge or above its left."""
        decades = self.chart.intensity_decades
        left, right = (10 ** (decades[0] + x / self.width * (len(decades) - 1)) for x in (box[0], box[2]))
        return any(
            self.y(min(roof.ops_per_second, right * roof.bytes_per_second)) < box[3]
            and self.y(min(roof.ops_per_second, left * roof.bytes_per_second)) > box[1]
            for roof in self.chart.roofs
        )


def _share(value: float, decades: range) -> float:
    return (math.log10(value) - decades[0]) / (decades[-1] - decades[0])


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
