"""A launch's source lines and SASS, for the terminal and the page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sassline.render import relevance
from sassline.render.text import figure, place, some
from sassline.run.code_rows import LABELS, CodeRow
from sassline.run.results import LaunchResult
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import percent
from sassline_core.present.findings import HOT_SPOT, Finding, Marker, Table
from sassline_core.present.verdict.stalls import stall_name

NO_INSTRUCTIONS = "The report has no counts by instruction that this reader can show."


def marked_places(finding: Finding) -> str:
    """Unless its text names them all."""
    places = [place(marker.source) for marker in finding.markers if marker.source]
    return "" if all(each in finding.text for each in places) else f"At {some(places, 8)}"


def marked_lines(finding: Finding, launch: LaunchResult) -> list[tuple[str, str]]:
    """The places that a finding marks, each with its text, as far as the hot lines have it."""
    texts = {row.source: row.text for row in launch.hot_lines or ()}
    sources = dict.fromkeys(marker.source for marker in finding.markers)
    return [(place(source), line) for source in sources if (line := texts.get(source))]


def marked_sass(finding: Finding, launch: LaunchResult) -> list[tuple[str, str]]:
    """The offset and text of each instruction that a finding marks, and that has no source line to stand for it."""
    pcs = {marker.pc for marker in finding.markers if not marker.source}
    return [(_offset(offset), _spaced(text)) for pc, (offset, text) in launch.marked.items() if pc in pcs]


def findings_by_pc(launch: LaunchResult) -> dict[int | None, str]:
    """The titles of the findings that mark each instruction."""
    titles = defaultdict[int | None, list[str]](list)
    for finding in launch.findings:
        for marker in finding.markers:
            titles[marker.pc].append(_title(finding, marker))
    return {pc: some(found) for pc, found in titles.items()}


def hot_line_table(launch: LaunchResult) -> Table:
    """Those that stall most come first, then those that a finding marks."""
    notes, samples = defaultdict[SourceLine | None, list[str]](list), defaultdict[SourceLine | None, float](float)
    for spot in (launch.verdict and launch.verdict.hot_spots) or ():
        notes[spot.source].append(f"{percent(spot.samples_pct)} {stall_name(spot)} stalls")
        samples[spot.source] += spot.samples_pct
    for finding in launch.findings:
        for marker in finding.markers:
            if (title := _title(finding, marker)) != HOT_SPOT:
                notes[marker.source].append(title)
    rows = sorted(launch.hot_lines or (), key=lambda row: (-samples[row.source], not notes[row.source]))
    keys = [key for key in LABELS if relevance.matters(launch, key.partition("_")[0])]
    columns = {
        "Line": [place(row.source) for row in rows],
        "Finding": [some(notes[row.source]) for row in rows],
        **_counts(rows, keys),
    }
    return _table("Hot source lines", columns, "Source", rows)


def _title(finding: Finding, marker: Marker) -> str:
    """A hot spot's second marker is on what it waits for."""
    return "Waited for" if finding.title == HOT_SPOT and marker != finding.markers[0] else finding.title


def instruction_table(rows: Sequence[CodeRow], findings: Mapping[int | None, str]) -> Table:
    columns = {
        "Offset": [_offset(row.offset or 0) for row in rows],
        "Finding": [findings.get(row.pc, "") for row in rows],
        "Line": [place(row.source) if row.source else "" for row in rows],
        **_counts(rows, LABELS),
        "Counted as": [", ".join(row.counted_as or ()) for row in rows],
    }
    offsets = {row.pc: row.offset for row in rows}
    return _table("Instructions", columns, "SASS", [_with_targets(row, offsets) for row in rows])


def _with_targets(row: CodeRow, offsets: Mapping[int | None, int | None]) -> CodeRow:
    """A branch's address, which differs from run to run, as its offset. One in another function stays."""

    start = (row.pc or 0) - (row.offset or 0)

    def offset(address: re.Match[str]) -> str:
        target = int(address[0], 16)
        return _offset(target - start) if offsets.get(target) == target - start else address[0]

    return row._replace(text=re.sub(r"0x[0-9a-f]{9,}", offset, row.text or ""))


def code_tables(launch: LaunchResult) -> list[Table]:
    tables = [hot_line_table(launch)] if launch.hot_lines else []
    if launch.instructions:
        tables.append(instruction_table(launch.instructions, findings_by_pc(launch)))
    return tables


def _counts(rows: Sequence[CodeRow], keys: Iterable[str]) -> dict[str, list[str]]:
    used = (key for key in keys if any(row.columns.get(key) for row in rows))
    return {
        "Warp instructions": [figure(row.warp_instructions) for row in rows],
        **{LABELS[key]: [figure(round(row.columns[key])) for row in rows] for key in used},
    }


def _table(title: str, columns: Mapping[str, list[str]], text_label: str, rows: Sequence[CodeRow]) -> Table:
    """Empty columns are left out. The text comes last."""
    kept = {label: cells for label, cells in columns.items() if any(cells)}
    kept[text_label] = [_spaced(row.text or "") for row in rows]
    return Table(title, tuple(kept), tuple(zip(*kept.values(), strict=True)))


def _offset(offset: int) -> str:
    return f"{offset:#06x}"


def _spaced(text: str) -> str:
    return " ".join(text.split())
