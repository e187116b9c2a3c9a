"""The analyses, each with its view and its figures, in the order in which they are shown."""

from sassline_core.advice import occupancy_savings, verdict
from sassline_core.analyses.bound import entry as bound
from sassline_core.analyses.integer import entry as roofline
from sassline_core.analyses.integer import limits, main_work
from sassline_core.analyses.mma import entry as tensor
from sassline_core.analyses.occupancy import entry as occupancy
from sassline_core.analyses.results import result_of
from sassline_core.count.integer.roles import ROLES
from sassline_core.host.analysis import Analysis
from sassline_core.launch.launch import Launch
from sassline_core.present import roofline as main_work_view
from sassline_core.present.bound import figures as bound_figures
from sassline_core.present.bound import view as bound_view
from sassline_core.present.integer import figures as integer_figures
from sassline_core.present.integer import view as integer_view
from sassline_core.present.mma import figures as mma_figures
from sassline_core.present.mma import view as mma_view
from sassline_core.present.occupancy import figures as occupancy_figures
from sassline_core.present.occupancy import view as occupancy_view
from sassline_core.present.verdict import figures as verdict_figures
from sassline_core.present.verdict import view as verdict_view
from sassline_core.present.verdict.rates import Rates


def _rates(launch: Launch) -> Rates:
    main, counted = result_of(launch, main_work.measure), result_of(launch, roofline.measure)
    return Rates(launch.seconds, main, counted, main.memory if main else limits.memory_uses(launch, None))


VERDICT = Analysis(
    verdict.KEY,
    "SasslineVerdict",
    "Verdict",
    verdict.METRICS,
    verdict.measure,
    verdict_view.view,
    verdict_figures.FIGURES,
    context=_rates,
)
INTEGER = Analysis(
    roofline.KEY,
    "SasslineInteger",
    "Integer Roofline",
    roofline.METRICS,
    roofline.measure,
    integer_view.view,
    integer_figures.FIGURES,
    roofline.columns,
    {f"{role}_by_pc": f"Integer {role.title()} Ops" for role in ROLES},
)
OCCUPANCY = Analysis(
    occupancy.KEY,
    "SasslineOccupancy",
    "Occupancy Breakdown",
    occupancy.METRICS,
    occupancy_savings.measure,
    occupancy_view.view,
    occupancy_figures.FIGURES,
)
MMA = Analysis(
    tensor.KEY,
    "SasslineTensor",
    "Tensor Cores",
    tensor.METRICS,
    tensor.measure,
    mma_view.view,
    mma_figures.FIGURES,
    tensor.columns,
    {"tensor_ops": "Tensor Ops"},
)
BOUND = Analysis(
    bound.KEY, "SasslineBound", "Bound", bound.METRICS, bound.measure, bound_view.view, bound_figures.FIGURES
)
ROOFLINE = Analysis(main_work.KEY, "", "Roofline", (), main_work.measure, main_work_view.view, main_work_view.FIGURES)
"""Without a section: it needs no counters of its own."""

ANALYSES = {analysis.key: analysis for analysis in (VERDICT, INTEGER, OCCUPANCY, MMA, BOUND, ROOFLINE)}
