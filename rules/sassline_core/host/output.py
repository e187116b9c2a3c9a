"""An outcome as ncu holds it, the same whether a rule sends it or `annotate` saves it."""

import math
import re
from collections.abc import Mapping, Sequence

from sassline_core.base.places import SourceLine
from sassline_core.base.wording import UNKNOWN
from sassline_core.host.analysis import Analysis, Outcome
from sassline_core.launch.launch import Launch
from sassline_core.present.figures import in_header
from sassline_core.present.findings import OK, WARNING, Finding, Marker, Table

Added = int | float | str | Mapping[str, float] | Mapping[int, float]
"""A metric's value, or its instances by label or by PC. An int is never negative."""


def added_metrics(analysis: Analysis, launch: Launch, outcome: Outcome) -> dict[str, Added]:
    """By metric name. Each figure of the section's header gets a value, or ncu would warn."""
    added: dict[str, Added] = {}
    for key, value in outcome.view.values.items():
        if isinstance(value, str):
            added[key] = _printable(value)
        elif value is not None and math.isfinite(value):
            added[key] = int(value) if isinstance(value, int) and 0 <= value < 1 << 64 else float(value)
    header = in_header(analysis.figures)
    added.update({header_key(position): added.get(key, UNKNOWN) for position, key in enumerate(header, 1)})
    for key, bars in outcome.view.series.items():
        added[key] = {inert(label): abs(value) for label, value in bars.items()}
    if analysis.columns and outcome.result is not None:
        # The Source page drops a value that is out of address order.
        added.update({key: dict(sorted(column.items())) for key, column in analysis.columns(launch).items()})
    return {analysis.metric_name(key): value for key, value in added.items()}


def header_key(position: int) -> str:
    """The header shows copies under these keys, as ncu sorts it by name, and rescales a name such as `bytes`."""
    return f"header_{position:02}"


def shown(finding: Finding) -> Finding:
    """With all its text made safe for the place where ncu shows it."""
    table = None
    if finding.table and finding.table.rows:
        rows = tuple(tuple(map(_unlinked, row)) for row in finding.table.rows)
        table = Table(inert(finding.table.title), finding.table.header, rows)
    markers = tuple(
        Marker(pc, source and SourceLine(_printable(source.file), source.line), inert(text))
        for pc, source, text in finding.markers
    )
    return finding._replace(title=inert(finding.title), text=inert(finding.text), table=table, markers=markers)


def marker_level(finding: Finding) -> str:
    """The Source page draws a green tick for OK, which would call a hot spot or an emulation fine."""
    return WARNING if finding.level == OK else finding.level


def by_source_line(markers: Sequence[Marker]) -> dict[SourceLine, str]:
    return {marker.source: marker.text for marker in reversed(markers) if marker.source}


def inert(text: str) -> str:
    """The GUI renders this as HTML while the command line prints it raw, so no escape would read well in both.

    The GUI takes any `<` for a tag, even before a space, and drops what follows. Look-alikes stay text.
    """
    text = re.sub(r"&(?=#?\w+;)", "& ", _unlinked(text))
    return text.replace("<", "\u2039").replace(">", "\u203a") if "<" in text else text


def _unlinked(text: str) -> str:
    return re.sub(r"@(?=(?:url|sass|source|section):)", "@ ", _printable(text))


def _printable(text: str) -> str:
    """Without terminal escapes, or the undecodable bytes of a file's name."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
