"""The Source page's columns, by instruction and by source line."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

from sassline_core.base.errors import Unavailable
from sassline_core.base.places import SourceLine
from sassline_core.count.integer.work import work_of
from sassline_core.host.registry import ANALYSES
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch
from sassline_core.sass.sources import own_lines

HOT_LINES = 10
LABELS = {f"{name}_{key}": label for name, each in ANALYSES.items() for key, label in each.column_labels.items()}


class CodeRow(NamedTuple):
    offset: int | None
    """Of an instruction, in bytes from the start of its function; None for a source line."""
    source: SourceLine | None
    text: str | None
    """None for a source line that the report did not import."""
    warp_instructions: int
    columns: Mapping[str, float]
    """By the keys of `LABELS`. An analysis that the report cannot support has none."""
    counted_as: tuple[str, ...] | None = None
    """The rules that counted an instruction's integer ops."""
    pc: int | None = None


class Instruction(NamedTuple):
    offset: int
    text: str


def instructions_at(launch: Launch, pcs: Set[int]) -> dict[int, Instruction]:
    executed = launch.once(executed_code) if pcs else None
    if executed is None:
        return {}
    code = executed.listing
    return {pc: Instruction(code.offset(at), code.lines[at]) for at, pc in enumerate(code.pcs) if pc in pcs}


def instructions(launch: Launch) -> tuple[CodeRow, ...]:
    """Every instruction that ran, in address order."""
    executed = launch.once(executed_code)
    if executed is None:
        return ()
    code, columns, work = executed.listing, launch.once(_columns), executed.listing.once(work_of)
    rows = zip(code.pcs, code.sources, code.lines, executed.warps, strict=True)
    return tuple(
        CodeRow(
            code.offset(index),
            source,
            text,
            warps,
            {k: c.get(pc, 0) for k, c in columns.items()},
            tuple(work.rows(index)),
            pc,
        )
        for index, (pc, source, text, warps) in enumerate(rows)
        if warps
    )


def hot_lines(launch: Launch, marked: Set[SourceLine | None] = frozenset()) -> tuple[CodeRow, ...]:
    """The user's lines that executed the most instructions, and the marked ones. Code without a line is one row."""
    executed = launch.once(executed_code)
    if executed is None:
        return ()
    warps: Counter[SourceLine | None] = Counter()
    pcs = defaultdict(list)
    for pc, source, count in zip(executed.listing.pcs, executed.listing.once(own_lines), executed.warps, strict=True):
        if count:
            warps[source] += count
            pcs[source].append(pc)
    columns = launch.once(_columns)
    files = dict(launch.action.source_files()) if any(warps) else {}  # type: ignore[attr-defined]
    return tuple(
        CodeRow(
            None,
            source,
            _line(files, source),
            warps[source],
            {key: sum(column.get(pc, 0) for pc in pcs[source]) for key, column in columns.items()},
        )
        for rank, (source, _) in enumerate(warps.most_common())
        if rank < HOT_LINES or source in marked
    )


def _columns(launch: Launch) -> dict[str, Mapping[int, float]]:
    found: dict[str, Mapping[int, float]] = {}
    for analysis in ANALYSES.values():
        if analysis.columns:
            try:
                columns = analysis.columns(launch)
            except Unavailable:
                continue
            found |= {f"{analysis.key}_{key}": column for key, column in columns.items()}
    return {key: found[key] for key in LABELS if key in found}


def _line(files: Mapping[str, str], source: SourceLine | None) -> str | None:
    if source is None or not (text := files.get(source.file)):
        return None
    lines = text.split("\n")  # not splitlines: a compiler counts no form feed
    return lines[source.line - 1].strip() if 0 < source.line <= len(lines) else None
