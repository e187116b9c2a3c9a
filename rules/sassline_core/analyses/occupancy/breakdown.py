"""Everything that is known about one launch's occupancy. The fields of `Occupancy` are the JSON interface."""

from sassline_core.analyses.occupancy.changes import Change, changes
from sassline_core.analyses.occupancy.waterfall import Waterfall, attribute
from sassline_core.base.records import Record
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Fit, Grid, Shape
from sassline_core.launch import loads, residency
from sassline_core.launch.launch import Launch
from sassline_core.launch.residency import Activity

_ROUNDING = 1e-9


class Occupancy(Record):
    theoretical_pct: float
    achieved_pct: float | None
    device_pct: float | None
    losses_pct: dict[str, float] | None
    idle_losses_pct: dict[str, float] | None
    main_cause: str | None
    blocks_per_sm: int
    block_limits: dict[str, int]
    limiters: tuple[str, ...]
    waves: float
    whole_wave_grids: tuple[int, ...]
    resident_blocks: float | None
    matters: bool | None
    time_saved_pct: dict[str, float] | None
    changes: tuple[Change, ...]
    shape: Shape
    grid: Grid
    activity: Activity | None

    @property
    def held(self) -> Fit:
        return Fit(self.blocks_per_sm, self.theoretical_pct, self.block_limits, self.limiters)

    @property
    def waterfall(self) -> Waterfall | None:
        """None where achieved occupancy is missing, or above theoretical."""
        return None if self.losses_pct is None else Waterfall(self.losses_pct, self.idle_losses_pct)

    @property
    def savings(self) -> dict[str, float]:
        """Every estimate, by kind of change or by cause."""
        by_kind = {change.kind: change.time_saved_pct for change in self.changes if change.time_saved_pct is not None}
        return {**by_kind, **(self.time_saved_pct or {})}


def break_down(launch: Launch) -> Occupancy:
    """Without what anything would save, which the verdict adds."""
    shape = residency.read_shape(launch)
    held = residency.read_fit(launch, shape)
    grid = residency.read_grid(launch, held)
    activity = residency.read_activity(launch, shape)
    options = () if causes.UNEXPLAINED in held.limiters else changes(shape)

    waterfall = main_cause = None
    if activity:
        waterfall = attribute(shape, held, grid, activity, _sm_load(launch, activity))
        main_cause = waterfall.main_cause(grid)
        if activity.achieved_pct > held.occupancy_pct + _ROUNDING:
            # The limit follows from the launch's shape, so it stands even where the counters do not.
            waterfall, main_cause = None, main_cause if main_cause in held.limiters else None

    return Occupancy(
        theoretical_pct=held.occupancy_pct,
        achieved_pct=activity.achieved_pct if activity else None,
        device_pct=residency.read_filled(launch, shape, activity),
        losses_pct=waterfall.losses if waterfall else None,
        idle_losses_pct=waterfall.idle_losses if waterfall else None,
        main_cause=main_cause,
        blocks_per_sm=held.blocks,
        block_limits=held.limits,
        limiters=held.limiters,
        waves=grid.waves,
        whole_wave_grids=grid.whole_waves,
        resident_blocks=activity.resident_blocks if activity else None,
        matters=None,
        time_saved_pct=None,
        changes=options,
        shape=shape,
        grid=grid,
        activity=activity,
    )


def _sm_load(launch: Launch, activity: Activity) -> float | None:
    """Of the busiest unit within an active SM, from 0 to 1."""
    active_share = activity.cycles.active / activity.cycles.elapsed if activity.cycles else 1.0
    own = [load.pct for load in launch.once(loads.loads) if load.unit.per_sm and load.counts]
    return min(1.0, max(own) / 100 / active_share) if own else None
