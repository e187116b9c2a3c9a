"""A figure is one row, from which its section's header, the screen, CSV and the JSON reference all come."""

from collections.abc import Callable, Iterable, Mapping

from sassline_core.base.records import TYPE_CHECKING, Record

if TYPE_CHECKING:
    from typing import Any

SECONDS, OPS, RATE, INTENSITY, PERCENT, COUNT, WORDS = "s", "op", "op/s", "op/byte", "%", "count", "text"
HERTZ = "Hz"
_SCALES = {"M": 1e6, "G": 1e9}


class Header(Record):
    """A figure's place in its section's header, which has two to a row."""

    position: int
    metric: str
    """Ends the name of the metric that holds it."""
    label: str
    prefix: str = ""
    """Of the unit. ncu neither scales a metric that a rule added nor prints its unit."""
    words: "Callable[[Any], str | None] | None" = None
    """What to show in place of the value, from the whole result."""


class Figure(Record):
    path: str
    """In the result, with dots. A `*` stands for each key, which `csv` takes as `{0}` or `{upper[0]}`.

    A name that ends in `[]` stands for each item of a list.
    """
    meaning: str
    """For the JSON reference, in Markdown."""
    unit: str = ""
    header: Header | None = None
    csv: str | tuple[str, ...] = ()
    """Its column, or a column for each of its items."""

    @property
    def label(self) -> str:
        """In the header."""
        if self.header is None:
            return ""
        is_bare = self.header.words or self.unit in ("", COUNT, WORDS)
        return self.header.label if is_bare else f"{self.header.label} [{self.header.prefix}{self.unit}]"


def significant(number: float) -> str:
    """Three digits at least, with no exponent above 1."""
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def value_at(source: "Any", path: str) -> "Any":
    """For the path of a figure. None if any step of it is, and an error where a record has no such field."""
    for key in path.split("."):
        if source is None:
            return None
        source = (
            source.get(key) if isinstance(source, Mapping) else getattr(source, f"{key}_" if key == "class" else key)
        )
    return source


def in_header(figures: Iterable[Figure]) -> dict[str, Figure]:
    """By metric, in order."""
    placed = sorted((figure.header[:2], figure) for figure in figures if figure.header)
    return {metric: figure for (_, metric), figure in placed}


def header_values(figures: Iterable[Figure], result: object) -> dict[str, float | str | None]:
    values: dict[str, float | str | None] = {}
    for figure in figures:
        if header := figure.header:
            value = header.words(result) if header.words else value_at(result, figure.path)
            if header.prefix and isinstance(value, int | float):
                value /= _SCALES[header.prefix]
            values[header.metric] = value
    return values
