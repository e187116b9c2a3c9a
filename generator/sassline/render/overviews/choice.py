"""The chart that `--figure` names."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sassline.errors import UserError
from sassline.pack.specs import integer, occupancy
from sassline.pack.specs.model import Section
from sassline.render.charts import chart_of, pages
from sassline.render.drawing.chart import Chart
from sassline.render.formats import Figure, Level
from sassline.render.overviews.occupancy import waterfalls
from sassline.render.overviews.program import Program
from sassline.render.overviews.rooflines import by_integer_ops, by_main_work
from sassline.render.overviews.sms import curves
from sassline.run.results import Kernel


class Kind(NamedTuple):
    label: str
    needs: str
    chart: Callable[..., Chart | None]
    """Of the program and, for a roofline, a level."""
    by_level: bool = False
    own: Section | None = None
    """Its first chart says more about a single launch."""


KINDS = {
    Figure.ROOFLINE: Kind("Roofline", "a point on the roofline", by_main_work, True),
    Figure.INTEGER: Kind("Integer roofline", "a point on the integer roofline", by_integer_ops, True, integer.SECTION),
    Figure.OCCUPANCY: Kind("Occupancy", "an occupancy", waterfalls, own=occupancy.SECTION),
    Figure.SMS: Kind("Fewer SMs", "an SM curve", curves),
}


def charts(program: Program, figure: Figure) -> Iterator[tuple[str, Chart]]:
    """Those with something to show. A roofline has one for each level, from the farthest."""
    kind = KINDS[figure]
    for level in Level if kind.by_level else [""]:
        if chart := kind.chart(program, level) if level else kind.chart(program):
            yield level, chart


def chosen(launches: Sequence[Kernel], figure: Figure | None, level: Level | None, summary: bool = False) -> Chart:
    figure = figure or Figure.INTEGER
    kind, program = KINDS[figure], Program.of(launches)
    if summary and figure == Figure.INTEGER:  # the others have one mark for each kernel anyway
        program = program.summed_up()
    if kind.own and len(launches) == 1 and not level:
        view, title = launches[0].outcomes[kind.own.analysis.key].view, program.groups[0].name + program.on_device
        found = (chart_of(each, view)._replace(title=title) for page in pages(kind.own, view).values() for each in page)
        found = (chart for chart in found if not (kind.by_level and chart.bars))
    else:
        found = (chart for at, chart in charts(program, figure) if level in (None, at))
    if (chart := next(found, None)) is None:
        raise UserError(f"no launch has {kind.needs}; `--format screen --details` says what to collect")
    return chart
