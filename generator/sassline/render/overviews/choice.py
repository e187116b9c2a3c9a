"""The chart that `--figure` names."""

from collections.abc import Callable, Sequence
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
from sassline.run.results import LaunchResult


class Kind(NamedTuple):
    label: str
    needs: str
    charts: Callable[[Program], dict[str, Chart]]
    """Those with something to show. A roofline has one for each level, from the farthest."""
    by_level: bool = False
    own: Section | None = None
    """Its first chart says more about a single launch."""


def _without_levels(chart_of_program: Callable[[Program], Chart | None]) -> Callable[[Program], dict[str, Chart]]:
    return lambda program: {"": chart} if (chart := chart_of_program(program)) else {}


KINDS = {
    Figure.ROOFLINE: Kind("Roofline", "a point on the roofline", by_main_work, True),
    Figure.INTEGER: Kind("Integer roofline", "a point on the integer roofline", by_integer_ops, True, integer.SECTION),
    Figure.OCCUPANCY: Kind("Occupancy", "an occupancy", _without_levels(waterfalls), own=occupancy.SECTION),
    Figure.SMS: Kind("Fewer SMs", "an SM curve", _without_levels(curves)),
}


def chosen(
    launches: Sequence[LaunchResult], figure: Figure | None, level: Level | None, summary: bool = False
) -> Chart:
    figure = figure or Figure.INTEGER
    kind, program = KINDS[figure], Program.of(launches)
    if summary and figure == Figure.INTEGER:  # the others have one mark for each kernel anyway
        program = program.summed_up()
    if kind.own and len(launches) == 1 and not level:
        view, title = launches[0].views[kind.own.analysis.key], program.groups[0].label + program.on_device
        found = (chart_of(each, view)._replace(title=title) for page in pages(kind.own, view).values() for each in page)
        found = (chart for chart in found if not (kind.by_level and chart.bars))
    else:
        found = (chart for at, chart in kind.charts(program).items() if level in (None, at))
    if (chart := next(found, None)) is None:
        raise UserError(f"no launch has {kind.needs}; `--format screen --details` says what to collect")
    return chart
