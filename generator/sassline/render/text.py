"""Words and numbers that the terminal and the page print alike."""

import re
from collections.abc import Sequence

from sassline.inputs.schema import KERNEL
from sassline.pack.specs.model import Section
from sassline.run.results import Identity
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import UNKNOWN, counted, located, scaled
from sassline_core.base.wording import some as some
from sassline_core.present.figures import in_header
from sassline_core.present.findings import Table, View

_NUMBER = re.compile(r"(under )?[-+]?[\d,.]+(e[-+]\d+)? ?(%|[A-Za-z/]{0,6})")
_BLANKS = ("", "-", UNKNOWN)


def printable(text: str) -> str:
    """Control characters, which could drive a terminal or reorder a line, and undecodable bytes, as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c == "\t" else c.encode("unicode_escape").decode() for c in text)


def paragraphs(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def figure(value: float | str | None) -> str:
    """As ncu prints a header's value, except that nothing which is there rounds to 0."""
    if value is None or isinstance(value, str):
        return UNKNOWN if value is None else value
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.2f}" if abs(value) >= 0.01 else f"{value:.2g}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{seconds * 1e9:.0f} ns" if seconds < 1e-6 else scaled(seconds, "s")


def shape(sizes: Sequence[int]) -> str:
    return re.sub(r"(x1)+$", "", "x".join(map(str, sizes)))


def workload(identity: Identity) -> list[str]:
    """What it is, unless it is one kernel."""
    facts = [
        identity.workload if identity.workload != KERNEL else None,
        identity.contains and f"{counted(len(identity.contains), 'kernel')} ({some(identity.contains)})",
    ]
    return [fact for fact in facts if isinstance(fact, str)]


def configuration(identity: Identity) -> list[str]:
    facts = [
        identity.grid and f"grid {shape(identity.grid)}",
        identity.block and f"block {shape(identity.block)}",
        identity.device,
        identity.compute_capability and f"cc {identity.compute_capability}",
    ]
    return [fact for fact in facts if isinstance(fact, str)]


def launch_facts(identity: Identity) -> list[str]:
    return [*workload(identity), *[duration(identity.seconds)] * bool(identity.seconds), *configuration(identity)]


def place(source: SourceLine | None) -> str:
    return located(*source) if source else "no line information"


def header(section: Section, view: View) -> list[tuple[str, str]]:
    """Labels and values; none if every value is unknown."""
    values = {figure.label: view.values.get(key) for key, figure in in_header(section.analysis.figures).items()}
    known = any(value is not None for value in values.values())
    return [(label, figure(value)) for label, value in values.items() if known]


def numeric_columns(table: Table) -> list[bool]:
    """Which columns to set flush right."""
    columns = ([row[column] for row in table.rows if row[column] not in _BLANKS] for column in range(len(table.header)))
    return [bool(cells) and all(map(_NUMBER.fullmatch, cells)) for cells in columns]
