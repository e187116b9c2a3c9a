"""The shapes that charts are made of. Lengths are in points, and y runs down."""

import math
from functools import lru_cache
from typing import NamedTuple

from sassline.render.drawing.chart import INK, PAPER, Spot, Style

FONT = 8

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

# The radii of each marker's corners, for about the area of a circle of radius 1, and the angle of the first.
_MARKERS = (
    ((1.0,) * 20, 0),
    ((1.25,) * 4, 45),
    ((1.5,) * 3, 0),
    ((1.3,) * 4, 0),
    ((1.5,) * 3, 180),
    ((1.55, 0.7) * 5, 0),
    ((1.5,) * 3, 90),
    ((1.7, 0.65) * 4, 45),
    ((1.5,) * 3, 270),
    ((1.7, 0.65) * 4, 0),
)


class Path(NamedTuple):
    """Closed if it has a fill."""

    spots: list[Spot]
    stroke: str = "none"
    width: float = 0.5
    fill: str = "none"
    opacity: float = 1
    dashes: tuple[float, ...] = ()
    tip: str = ""
    link: str = ""

    @property
    def box(self) -> Box:
        across, down = zip(*self.spots, strict=True)
        return min(across), min(down), max(across), max(down)


class Text(NamedTuple):
    spot: Spot
    """Halfway up its letters."""
    words: str
    side: int = 0
    """1 if it runs right from the spot, -1 if it ends there, 0 if it is centred."""
    colour: str = INK
    degrees: float = 0
    link: str = ""

    @property
    def box(self) -> Box:
        (x, y), half = self.spot, text_width(self.words) / 2
        return x + (self.side - 1) * half, y - 0.55 * FONT, x + (self.side + 1) * half, y + 0.55 * FONT


class Drawing(NamedTuple):
    title: str
    box: Box
    shapes: list[Path | Text]


@lru_cache(maxsize=1024)
def text_width(words: str) -> float:
    """An estimate for DejaVu Sans, which is about the widest that a viewer will substitute."""
    return FONT * sum(0.34 if c in " '(),./:;I[]fijlrt|" else 0.92 if c in "%+<=>MWmw" else 0.64 for c in words)


def fitted(words: str, width: float) -> str:
    """Long names tend to differ at their ends, so it is the middle that goes."""
    short, kept = words, min(len(words), int(width / text_width("i")))
    while kept > 3 and text_width(short) > width:
        kept -= 1
        short = f"{words[: kept - kept // 3]}…{words[-(kept // 3) :]}"
    return short


def marker(spot: Spot, style: Style, radius: float) -> Path:
    radii, first = _MARKERS[(style.marker or 0) % len(_MARKERS)]
    corners = ((radius * r, math.radians(first + 360 * n / len(radii))) for n, r in enumerate(radii))
    return Path([(spot[0] + r * math.sin(a), spot[1] - r * math.cos(a)) for r, a in corners], PAPER, fill=style.colour)


def rectangle(box: Box, fill: str) -> Path:
    left, top, right, bottom = box
    return Path([(left, top), (right, top), (right, bottom), (left, bottom)], fill=fill)
