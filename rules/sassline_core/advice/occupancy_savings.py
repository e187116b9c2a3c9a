"""The occupancy breakdown with its savings, which are the verdict's."""

from sassline_core.advice import grids, kinds, occupancy, savings
from sassline_core.advice.kernel import Kernel
from sassline_core.advice.verdict import limit
from sassline_core.analyses.occupancy import entry
from sassline_core.analyses.occupancy.breakdown import Occupancy
from sassline_core.analyses.occupancy.changes import Change
from sassline_core.base.errors import Missing, Unavailable
from sassline_core.hardware.occupancy import causes
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch
from sassline_core.model.demand import LAUNCH_RATE
from sassline_core.model.policies import WORTHWHILE_PCT

_AT_RUN_TIME = {"small_grid": causes.SMALL_GRID, "short_blocks": causes.LAUNCH_RATE, "tail": None, "uneven_warps": None}
"""Each kind's cause in the waterfall, where that is not its proposal's form."""


def measure(launch: Launch) -> tuple[Occupancy, list[Missing]]:
    result, missing = launch.once(entry.measure)
    try:
        kernel, (found, _) = launch.once(Kernel), launch.once(kinds.found)
    except Unavailable as error:
        return result, [*missing, Missing(entry.KEY, f"whether occupancy matters is unknown: {error}")]
    measured = {*(result.losses_pct or ()), *(cause for cause, lost in (result.idle_losses_pct or {}).items() if lost)}
    saved = {cause: 0.0 for cause in causes.AT_RUN_TIME if cause in measured}
    pcts = launch.once(savings.by_cause)
    saved.update({cause or str(found[kind].form): pcts[kind] for kind, cause in _AT_RUN_TIME.items() if pcts.get(kind)})
    starts_slowly = limit(kernel) == LAUNCH_RATE
    if starts_slowly and not saved.get(causes.LAUNCH_RATE):  # more work for each block would help, and has no estimate
        saved.pop(causes.LAUNCH_RATE, None)
    most = max(pcts.get("occupancy", 0.0), pcts.get("partial_warps", 0.0))
    changes = tuple(change._replace(time_saved_pct=_saved(kernel, change, most)) for change in result.changes)
    matters = max((most, *saved.values())) >= WORTHWHILE_PCT
    busiest = kernel.model.counted.busiest
    has_room = busiest.pct < busiest.unit.binds_from
    is_open = loads.unbounded(launch) or (has_room and any(change.time_saved_pct is None for change in changes))
    return result._replace(
        matters=matters or (None if is_open or starts_slowly else False),
        time_saved_pct=saved if saved or result.waterfall else None,
        changes=changes,
    ), missing


def _saved(kernel: Kernel, change: Change, most: float) -> float | None:
    """None where spills, or shared memory that grows with the block, would decide it."""
    if not occupancy.can_gain(kernel):
        return 0.0
    shape = occupancy.changed(kernel, change)
    return shape and min(most, max(0.0, kernel.saving_pct(grids.reshaped(kernel, shape))))
