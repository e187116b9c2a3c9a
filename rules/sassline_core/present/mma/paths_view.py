"""The map of work over the paths, and the stock rooflines, in words."""

from collections.abc import Iterator

from sassline_core.advice import mma_phrases as phrases
from sassline_core.analyses.mma import rooflines
from sassline_core.analyses.mma.result import Mma
from sassline_core.analyses.mma.rooflines import DRAM, L1, L2, LEVELS, TENSOR, Cell
from sassline_core.base.wording import listed, ops_unit, percent, scaled
from sassline_core.count.mma.scalar import PATHS
from sassline_core.present.figures import significant
from sassline_core.present.findings import Finding, Table

_REASONS = {
    rooflines.NO_WORK: "no such work",
    rooflines.OTHER_PATH: "ran on other units",
    rooflines.UNCOUNTED_TRAFFIC: "traffic not counted",
    rooflines.NO_TRAFFIC: "no such traffic",
    rooflines.NOT_COLLECTED: "not collected",
}
_COLLECT = "profile with --set roofline"
_SCALAR_INSTRUCTIONS = {"fp64": "DFMA", "fp32": "FFMA", "fp16": "HFMA2"}


def work_finding(result: Mma) -> Iterator[Finding]:
    ran = sorted(((ops, path) for path, ops in result.work_ops.items() if ops), reverse=True)
    if not ran:
        return
    parts = []
    for ops, path in ran:
        share, amount = result.work_pct[path], scaled(ops, ops_unit(path))
        parts.append(f"{phrases.path(path)} {amount}{'' if share is None else f' ({percent(share)})'}")
    text = f"Its work is {listed(parts)}.{_intensities(result)}"
    yield Finding("Work by type", text, detail=len(ran) == 1)


def _intensities(result: Mma) -> str:
    """Where a scalar chart shows a small part of the work, its intensity is far from the algorithm's."""
    scalar_ops, path = max((result.work_ops[path] or 0, path) for path in PATHS)
    if not (result.dram_bytes and scalar_ops and result.ops and result.ops > scalar_ops):
        return ""
    seen, tensor = significant(scalar_ops / result.dram_bytes), significant(result.ops / result.dram_bytes)
    return (
        f" The stock {path.upper()} chart sees only its own part: {seen} FLOP/byte of DRAM, against {tensor} in MMAs."
    )


def roofline_finding(result: Mma) -> Finding:
    """The table leaves out the charts that are simply empty, which the text names."""
    drawn = {chart: row for chart, row in result.rooflines.items() if not _is_idle(row) or _has_point(row)}
    rows = tuple((_chart_label(chart), *map(_cell_text, row.values())) for chart, row in drawn.items())
    table = Table("Points on the stock rooflines", ("Chart", *(level.upper() for level in LEVELS)), rows)
    sentences = [*_charts_without_work(result), *_charts_with_work(result)]
    return Finding("Stock rooflines", " ".join(sentences), table=table)


def _chart_label(chart: str) -> str:
    return chart if chart == TENSOR else chart.upper()


def _names(charts: list[str]) -> str:
    return listed([_chart_label(chart) for chart in charts])


def _cell_text(cell: Cell) -> str:
    if cell.reason is None:
        return "point" if cell.point else "point, if collected"
    return f"misleading point: {_REASONS[cell.reason]}" if cell.point else _REASONS[cell.reason]


def _charts_without_work(result: Mma) -> Iterator[str]:
    idle = {chart: cells for chart, cells in result.rooflines.items() if _is_idle(cells)}
    stray = [chart for chart, cells in idle.items() if _has_point(cells)]
    empty = [chart for chart, cells in idle.items() if cells[DRAM].reason == rooflines.NO_WORK and chart not in stray]
    if len(empty) == len(result.rooflines):
        yield "The stock floating-point and tensor rooflines are empty because no such work ran."
    elif empty:
        yield f"The stock {_names(empty)} {'rooflines are' if empty[1:] else 'roofline is'} empty: no such work ran."
    elsewhere = [chart for chart, cells in idle.items() if cells[DRAM].reason == rooflines.OTHER_PATH]
    if scalar := [chart for chart in elsewhere if chart != TENSOR]:
        like = listed([_SCALAR_INSTRUCTIONS[chart] for chart in scalar])
        yield (
            f"The {_names(scalar)} {'charts count' if scalar[1:] else 'chart counts'} only scalar instructions "
            f"such as {like}, not MMAs."
        )
    if TENSOR in elsewhere:
        yield "The tensor chart does not count an MMA that ran on the CUDA cores."
    for chart in stray:
        what = "HFMA2.MMA, which is no MMA" if chart == TENSOR else "moves and conversions on half opcodes"
        yield f"The point on the {_chart_label(chart)} chart is only {what}."


def _charts_with_work(result: Mma) -> Iterator[str]:
    busy = {chart: cells for chart, cells in result.rooflines.items() if not _is_idle(cells)}
    drawn = [chart for chart, cells in busy.items() if any(cell.point is not False for cell in cells.values())]
    if drawn:
        makers = result.work_opcodes
        names = [
            f"{_chart_label(c)} chart (from {makers[c]})" if makers.get(c) else f"{_chart_label(c)} chart"
            for c in drawn
        ]
        yield f"The kernel is on the {listed(names, 'and the')}."
    if absent := [chart for chart in busy if chart not in drawn and busy[chart][L2].reason == rooflines.NOT_COLLECTED]:
        yield f"The {_names(absent)} {'charts were' if absent[1:] else 'chart was'} not collected: {_COLLECT}."
    reasons = {level: {busy[chart][level].reason for chart in drawn} for level in LEVELS}
    if levels := [level.upper() for level in LEVELS if rooflines.NOT_COLLECTED in reasons[level]]:
        yield f"Its {listed(levels)} traffic was not collected: {_COLLECT}."
    if levels := [level.upper() for level in LEVELS if rooflines.NO_TRAFFIC in reasons[level]]:
        yield f"There is no {listed(levels, 'or')} point, since the chart counted no bytes there."
    if any(cells[DRAM].reason == rooflines.UNCOUNTED_TRAFFIC for cells in busy.values()):
        yield "The stock charts have no DRAM point on an integrated GPU."
    if busy and result.l1_bypass is not None:
        how = f"by {listed(result.l1_bypass)}" if result.l1_bypass else "another way, such as TMA or cp.async"
        charted = result.l1_charted_bytes
        effect = "missing" if charted == 0 else "far to the right" if charted else "missing or far off"
        yield f"The L1 point is {effect}: it counts only the load-store unit's loads, and these came {how}."


def _has_point(cells: dict[str, Cell]) -> bool:
    return any(cell.point for cell in cells.values())


def _is_idle(cells: dict[str, Cell]) -> bool:
    return cells[L1].reason in (rooflines.NO_WORK, rooflines.OTHER_PATH)
