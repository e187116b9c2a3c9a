"""What a chart shows, in the units of its axes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sassline_core.base.wording import scaled

Spot = tuple[float, float]

INK, QUIET, FAINT, PAPER = "#1c2127", "#5c6670", "#e2e5e9", "#ffffff"
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


class Style(NamedTuple):
    colour: str = QUIET
    marker: int | None = 0
    """Markers of different numbers differ in shape, which survives printing in grey."""
    dashes: tuple[float, ...] = ()

    @classmethod
    def nth(cls, number: int) -> "Style":
        return cls(COLOURS[number % len(COLOURS)], number)


class Axis(NamedTuple):
    title: str
    start: float
    end: float
    ticks: Mapping[float, str]
    log: bool = False

    @classmethod
    def logarithmic(cls, title: str, start: float, end: float) -> "Axis":
        steps = (1,) if end > 300 * start else (1, 2, 5) if end > 8 * start else (1, 1.5, 2, 3, 5)
        powers = range(math.floor(math.log10(start)), math.ceil(math.log10(end)) + 1)
        return cls(title, start, end, _ticks((step * 10.0**p for p in powers for step in steps), start, end), True)

    @classmethod
    def linear(cls, title: str, end: float) -> "Axis":
        power = 10.0 ** math.floor(math.log10(end / 7))
        step = next(step * power for step in (1, 2, 5, 10) if 7 * step * power >= end)
        return cls(title, 0, end, _ticks((step * count for count in range(8)), 0, end))

    @classmethod
    def rows(cls, labels: Sequence[str]) -> "Axis":
        """Row 0 is at the top."""
        return cls("", len(labels) - 0.5, -0.5, dict(enumerate(labels)))

    def share(self, value: float) -> float:
        start, end, value = (math.log(each) if self.log else each for each in (self.start, self.end, value))
        return (value - start) / (end - start)


def _ticks(values: Iterable[float], start: float, end: float) -> dict[float, str]:
    return {value: f"{value:g}" if value < 1000 else scaled(value) for value in values if start <= value <= end}


class Line(NamedTuple):
    spots: Sequence[Spot]
    style: Style = Style()
    note: str = ""
    """Written along its first stretch, or else in the legend."""


class Point(NamedTuple):
    spot: Spot
    style: Style = Style()
    label: str = ""
    """Written once, by the first point that has it. Where room is short, earlier labels win."""
    size: float = 1
    tip: str = ""
    link: str = ""


class Bar(NamedTuple):
    row: int
    start: float
    end: float
    colour: str
    words: str = ""
    """Written on it, if they fit."""
    link: str = ""
    """Also of its row's name."""


class Key(NamedTuple):
    """An entry in the right margin, as nearly level with `y` as the others allow."""

    y: float
    text: str
    style: Style | None = None


class Entry(NamedTuple):
    """A row of the legend below the axes."""

    text: str
    style: Style | None = None
    note: str = ""
    """Set flush right. The text gives way to it."""
    link: str = ""


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    points: Sequence[Point] = ()
    bars: Sequence[Bar] = ()
    keys: Sequence[Key] = ()
    legend: Sequence[Entry] = ()
    caption: str = ""
