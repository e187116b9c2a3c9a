"""The integer roofline: what it collects, its result, and its ops by instruction."""

from sassline_core.analyses.integer.cautions import ISSUED
from sassline_core.analyses.integer.result import KEY, measure
from sassline_core.count.integer.roles import ROLES
from sassline_core.count.integer.tally import tally
from sassline_core.hardware import metrics, units
from sassline_core.launch import pipelines, traffic
from sassline_core.launch.launch import Launch

__all__ = ["KEY", "METRICS", "columns", "measure"]

# The bar above a report shows n/a without these.
_SHOWN_BY_THE_GUI = (metrics.Metric("gpc__cycles_elapsed.max"), metrics.Metric(metrics.GPC_CLOCK.name))
METRICS = (
    *metrics.TIMING,
    *metrics.EXECUTED_CODE,
    ISSUED,
    *_SHOWN_BY_THE_GUI,
    *pipelines.METRICS,
    *traffic.METRICS,
    *units.ONE_PASS,
    *units.DETAIL,
)


def columns(launch: Launch) -> dict[str, dict[int, float]]:
    counted = launch.once(tally)
    if counted is None:
        return {}
    pcs = counted.code.listing.pcs
    by_role = {role: {pcs[0]: 0.0} for role in ROLES}  # a role without ops keeps its column
    for index, operation, ops in counted.each():
        if ops:
            column = by_role[operation.role]
            column[pcs[index]] = column.get(pcs[index], 0.0) + ops
    return {f"{role}_by_pc": column for role, column in by_role.items()}
