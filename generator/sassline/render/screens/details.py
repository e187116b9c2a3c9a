"""All that the sections say of one launch. Only those that matter to it have their tables and charts."""

from collections.abc import Iterator, Sequence

from rich import table as grids
from rich.console import Group, RenderableType
from rich.text import Text

from sassline.pack.specs.bound import SLOWDOWN
from sassline.pack.specs.model import Bars, Section
from sassline.render import code, relevance, roofline, text
from sassline.render.charts import pages, spans
from sassline.render.screens.brief import finding_text
from sassline.render.terminal import indented, inert, table
from sassline.run.results import LaunchResult
from sassline_core.present.findings import Finding, View

_BAR_WIDTH = 40


def sections(kernel: LaunchResult, with_sms: bool) -> Iterator[RenderableType]:
    for section in relevance.sections(kernel):
        view = kernel.views[section.analysis.key]
        yield from ("", Text.assemble((f"{section.analysis.title}: ", "bold"), inert(view.headline)))
        if values := text.header(section, view):
            yield indented(_header(values))
        matters = relevance.matters(kernel, section.analysis.key)
        for finding in view.findings:
            yield from _finding(finding if matters else finding._replace(table=None), kernel)
        if matters:
            yield from _charts(section, view, with_sms)


def _charts(section: Section, view: View, with_sms: bool) -> Iterator[RenderableType]:
    for chart in (chart for charts in pages(section, view).values() for chart in charts):
        if not isinstance(chart, Bars):
            yield from ("", indented(inert(chart.title, "bold")), indented(table(roofline.as_table(chart))))
        elif len(view.series[chart.key]) > 1 and (with_sms or chart is not SLOWDOWN):
            yield from ("", indented(Group(inert(f"{chart.title}: {chart.axis}", "bold"), _bars(chart, view))))


def _header(values: Sequence[tuple[str, str]]) -> grids.Table:
    """Two label and value pairs to a row, as ncu's GUI has them."""
    grid = grids.Table.grid(padding=(0, 2))
    for _ in range(2):
        grid.add_column(style="dim", overflow="fold")
        grid.add_column(justify="right", overflow="fold")
    cells = [inert(cell) for pair in values for cell in pair]
    for start in range(0, len(cells), 4):
        grid.add_row(*cells[start : start + 4])
    return grid


def _finding(finding: Finding, kernel: LaunchResult) -> Iterator[RenderableType]:
    yield indented(finding_text(finding))
    notes = [code.marked_places(finding), *map("  ".join, code.marked_sass(finding, kernel))]
    yield from (indented(inert(note), 4) for note in notes if note)
    if finding.table and finding.table.rows:
        yield from (indented(table(finding.table), 3), "")


def _bars(spec: Bars, view: View) -> grids.Table:
    grid = grids.Table.grid(padding=(0, 2))
    for justify in ("left", "right", "left"):
        grid.add_column(justify=justify, overflow="crop")
    for label, value, start, length in spans(spec, view):
        bar = " " * round(_BAR_WIDTH * start) + "#" * round(_BAR_WIDTH * length)
        grid.add_row(inert(label), text.figure(value), Text(bar, "blue"))
    return grid
