"""The metrics behind the waterfall, read into plain records."""

from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.hardware import metrics
from sassline_core.hardware.metrics import Metric, stock
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Fit, Grid, Shape, fit
from sassline_core.hardware.occupancy.counters import (
    ACHIEVED_PCT,
    ACHIEVED_WARPS,
    ACTIVE_CYCLES,
    BLOCK_CYCLES,
    BUSIEST_CYCLES,
    ELAPSED_CYCLES,
    THEORETICAL_PCT,
)
from sassline_core.launch.launch import Launch

MAX_CLUSTERS = stock("launch__cluster_max_active")
_GPC_CYCLES = stock("gpc__cycles_elapsed.max")
_WARP_CYCLES = stock("sm__warps_active.avg")
_FILLED_PCT = stock("sm__warps_active.avg.pct_of_peak_sustained_elapsed")
_FILLED_WARPS = stock("sm__warps_active.avg.per_cycle_elapsed")
_SHARED = (stock("launch__shared_mem_per_block_static"), stock("launch__shared_mem_per_block_dynamic"))
_CARVE_OUT = stock("launch__shared_mem_config_size")
_BARRIERS = stock("launch__barrier_count")
_BARRIER_LIMIT = stock("launch__occupancy_limit_barriers")
_CLUSTER_SIZE = stock("launch__cluster_size")


class Cycles(Record):
    active: float
    """In which an SM held a warp, averaged over the SMs."""
    busiest: float | None
    """The same, of the SM with the most."""
    elapsed: float


class Activity(Record):
    achieved_pct: float
    resident_blocks: float | None
    """Per active SM."""
    cycles: Cycles | None


def read_shape(launch: Launch) -> Shape:
    threads, registers = int(launch.need(metrics.BLOCK_SIZE)), int(launch.need(metrics.REGISTERS))
    if threads < 1:
        raise Unavailable(f"the report gives {threads} for {metrics.BLOCK_SIZE.name}")
    stated = launch.sm if launch.sm != launch.chip.sm else None
    shape = Shape(launch.cc, threads, registers, int(sum(map(launch.need, _SHARED))), stated_sm=stated)
    shape = shape._replace(barriers=_barriers(launch, shape))
    # The driver picks the least carve-out that holds the blocks. Only one that costs a block is the kernel's choice.
    if (carve_out := launch.value(_CARVE_OUT)) is not None:
        chosen = shape._replace(carve_out_bytes=int(carve_out))
        if fit(chosen).blocks < fit(shape).blocks and _blocks_by_ncu(launch, shape) in (None, fit(chosen).blocks):
            return chosen
    return shape


def _barriers(launch: Launch, shape: Shape) -> int:
    if (count := launch.value(_BARRIERS)) is not None:
        return int(count)
    limit = launch.value(_BARRIER_LIMIT)
    return int(shape.sm.barriers // limit) if shape.sm.barriers and limit and limit < shape.sm.blocks else 0


def _blocks_by_ncu(launch: Launch, shape: Shape) -> int | None:
    pct = launch.value(THEORETICAL_PCT)
    return round(pct / 100 * shape.sm.warps / shape.warps) if pct else None


def read_fit(launch: Launch, shape: Shape) -> Fit:
    """The calculator's answer, unless ncu knows of a limit that the launch's attributes do not show."""
    calculated, blocks = fit(shape), _blocks_by_ncu(launch, shape)
    if blocks and blocks != calculated.blocks:
        pct = 100 * blocks * shape.warps / shape.sm.warps
        return Fit(blocks, pct, calculated.limits, (causes.UNEXPLAINED,) if pct < 100 else ())
    if not calculated.blocks:
        raise Unavailable("the report describes a block that does not fit on an SM")
    return calculated


def read_grid(launch: Launch, held: Fit) -> Grid:
    blocks, slots = int(launch.need(metrics.GRID_SIZE)), launch.sms * held.blocks
    if blocks < 1:
        raise Unavailable(f"the report gives {blocks} for {metrics.GRID_SIZE.name}")
    cluster_size = int(launch.value(_CLUSTER_SIZE) or 0)
    clustered = cluster_size * int(launch.value(MAX_CLUSTERS) or 0)
    return Grid(blocks, launch.sms, min(slots, clustered or slots), cluster_size)


def read_activity(launch: Launch, shape: Shape) -> Activity | None:
    """None where achieved occupancy was not measured."""
    active, elapsed = _per_sm(launch, ACTIVE_CYCLES), _elapsed(launch)
    warps = launch.value(ACHIEVED_WARPS) or ((_warp_cycles(launch, shape) or 0) / active if active else 0)
    pct = launch.value(ACHIEVED_PCT) or 100 * warps / shape.sm.warps
    if pct <= 0:
        return None
    if not active or not elapsed:
        return Activity(pct, None, None)
    # These can come from different replays of the kernel, and so be slightly out of order.
    elapsed, busiest = max(elapsed, active), launch.value(BUSIEST_CYCLES)
    cycles = Cycles(active, min(max(busiest, active), elapsed) if busiest else None, elapsed)
    if block_cycles := launch.value(BLOCK_CYCLES):
        return Activity(pct, block_cycles / active, cycles)
    return Activity(pct, pct / 100 * shape.sm.warps if shape.warps == 1 else None, cycles)


def read_filled(launch: Launch, shape: Shape, activity: Activity | None) -> float | None:
    """The share of all warp slots that held a warp, over the whole launch and with the idle SMs."""
    if activity and (cycles := activity.cycles):
        return activity.achieved_pct * cycles.active / cycles.elapsed
    warp_cycles, elapsed = _per_sm(launch, _WARP_CYCLES), _elapsed(launch)
    warps = warp_cycles / elapsed if warp_cycles and elapsed else launch.value(_FILLED_WARPS)
    return 100 * warps / shape.sm.warps if warps else launch.value(_FILLED_PCT)


def _warp_cycles(launch: Launch, shape: Shape) -> float | None:
    filled, elapsed = read_filled(launch, shape, None), _elapsed(launch)
    return _per_sm(launch, _WARP_CYCLES) or (filled and elapsed and filled / 100 * shape.sm.warps * elapsed)


def _elapsed(launch: Launch) -> float | None:
    return _per_sm(launch, ELAPSED_CYCLES) or launch.value(_GPC_CYCLES)


def _per_sm(launch: Launch, average: Metric) -> float | None:
    if (found := launch.value(average)) is not None:
        return found
    total = launch.value(stock(average.name.replace(".avg", ".sum")))
    return total and total / launch.sms
