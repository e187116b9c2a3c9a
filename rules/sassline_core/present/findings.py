"""What an analysis shows, in a form that ncu, the terminal and a page can all draw. All text is plain."""

from collections.abc import Mapping
from types import MappingProxyType

from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record

OK, ADVICE, WARNING = "ok", "advice", "warning"
NOT_MEASURED = "Not measured"
"""The title of the finding that tells of a gap."""
HOT_SPOT = "Hot spot"


class Marker(Record):
    """A note on one instruction, and on its source line, in the Source page."""

    pc: int
    source: SourceLine | None
    text: str


class Table(Record):
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Finding(Record):
    title: str
    text: str
    """Must stand without the table, which ncu's command line does not print."""
    level: str = OK
    time_saved_pct: float | None = None
    """The most that acting on it could take off the launch's time: ncu's estimated speedup."""
    table: Table | None = None
    markers: tuple[Marker, ...] = ()
    detail: bool = False
    """Background, which the terminal prints only on request."""


class View(Record):
    headline: str
    """A few words for a table of many launches."""
    findings: tuple[Finding, ...]
    """The answer comes first."""
    values: Mapping[str, float | str | None] = MappingProxyType({})
    """What its rooflines draw, by the keys of the section's spec. The host adds the figures of the header."""
    series: Mapping[str, Mapping[str, float]] = MappingProxyType({})
    """The bars of each bar chart, by label, in drawing order. A negative one is a step down from the bar before."""
    brief: tuple[str, ...] = ()
    """The answer in a sentence, for the default screen, then what to add where the section matters to the launch."""
    is_answered: bool = False
    """Whatever is missing from the result does not bear on that answer, and so is background."""
