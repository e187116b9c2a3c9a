"""A launch's counters, read as its demand. Nothing here is yet fitted to the launch's time."""

import math

from sassline_core.base.errors import COLLECT, Unavailable
from sassline_core.base.records import Record
from sassline_core.hardware import costs, metrics, units
from sassline_core.hardware.metrics import Metric
from sassline_core.hardware.occupancy import counters
from sassline_core.hardware.occupancy.calculator import Grid, Shape
from sassline_core.launch import hidden_loads, loads, residency, traffic
from sassline_core.launch.launch import Launch
from sassline_core.launch.pipelines import calibrated
from sassline_core.model import demand, policies
from sassline_core.model.demand import DRAM, HOT_ATOMICS, LAUNCH_RATE, Demand, Part
from sassline_core.model.flow import LINE_BYTES, Flow, flow
from sassline_core.model.trips import round_trips

_BUSIEST_ISSUE = Metric("sm__inst_executed.max.pct_of_peak_sustained_elapsed")
_IDLEST_CYCLES = Metric("sm__cycles_active.min")
METRICS = (
    _IDLEST_CYCLES,
    *metrics.TIMING,
    *units.ONE_PASS,
    *units.DETAIL,
    *traffic.METRICS,
    *counters.METRICS,
    _BUSIEST_ISSUE,
)

_BY_UNIT = {
    **dict.fromkeys(("other", "register_reads"), "issue"),
    **dict.fromkeys(("sm_port", "l2", "l2_slice"), demand.PACKETS),
    "l1": demand.WAVEFRONTS,
}
_BY_COUNTER = {
    "l1tex__lsuin_requests": demand.REQUESTS,
    "l1tex__data_pipe_tex_wavefronts": "texture",
    "l1tex__f_wavefronts": "texture",
    "l1tex__tex_writeback_active": "texture",
    "l1tex__m_xbar2l1tex_read_sectors": demand.READS,
    "lts__lts2xbar_cycles_active": demand.READS,
    "lts__lts2xbar_cycles_active_realtime": demand.READS,
    "lts__t_sectors": demand.SECTORS,
    "lts__d_sectors": demand.SECTORS,
    "lts__t_tag_requests": demand.LINES,
    "lts__d_atomic_input_cycles_active": demand.ATOMICS,
}


class GlobalWaits(Record):
    """Seconds, summed over all warps."""

    dram: float
    caches: float
    requests: float
    """What a load's requests to L2 add, one after another."""


class Counted(Record):
    demand: Demand
    shape: Shape
    grid: Grid
    flow: Flow
    waits: GlobalWaits
    imbalance: float
    """The busiest SM's time over what equal blocks would give it."""
    busiest: loads.Load


def counted(launch: Launch) -> Counted:
    if (busiest := loads.busiest(launch)) is None:
        raise Unavailable("the report has no throughput of any unit")
    if not launch.is_one_kernel:
        raise Unavailable("times are estimated for one kernel, not for a range or graph of several", COLLECT)
    shape = residency.read_shape(launch)
    grid = residency.read_grid(launch, residency.read_fit(launch, shape))
    moved = flow(launch, grid.blocks * shape.warps)
    imbalance, waits = _imbalance(launch, grid), _global_waits(launch, moved)
    asked = Demand(
        busy=_busy(launch, grid, moved),
        latency={demand.GLOBAL_MEMORY: sum(waits)}
        | {term: n / launch.clock_hz for term, n in _cycles_in_the_sm(launch).items()},
        served_warps=costs.SERVICE_WARPS,
        turnover=demand.turnover_cycles(shape.warps) / launch.clock_hz,
        blocks=grid.blocks,
        warps_per_block=shape.warps,
        blocks_per_sm=grid.slots_per_sm,
        sms=launch.sms,
        fixed_seconds=_fixed_seconds(launch, shape),
        longest_order=1 + policies.LONE_BLOCK_ORDER / _sms_with_long_blocks(launch, imbalance),
    )
    return Counted(asked, shape, grid, moved, waits, imbalance, busiest)


def l2_latency_cycles(launch: Launch) -> float:
    return calibrated(launch, "l2_latency") or costs.L2_LATENCY_CYCLES


def dram_trip_cycles(launch: Launch) -> float:
    beyond_l2 = calibrated(launch, "dram_latency") or costs.DRAM_LATENCY_NS
    return l2_latency_cycles(launch) + beyond_l2 * 1e-9 * launch.clock_hz


def _busy(launch: Launch, grid: Grid, moved: Flow) -> dict[Part, float]:
    busy, clock = _measured(launch), launch.clock_hz
    port = calibrated(launch, "sm_read") or costs.SM_READ_SHARE * launch.chip.memory.port_bytes
    hidden = {
        Part("sm_port", demand.READS, True): moved.read / port / launch.sms / clock / costs.SM_FULL,
        Part(LAUNCH_RATE, demand.BLOCKS, True): grid.blocks / launch.sms * launch.chip.sm.cycles_per_block / clock,
        Part(LAUNCH_RATE, demand.BLOCKS, False): grid.blocks * costs.GPU_CYCLES_PER_BLOCK / clock,
    }
    if HOT_ATOMICS in busy:
        hidden[HOT_ATOMICS] = hidden_loads.queued_atomics(launch) / 100 * launch.seconds / costs.L2_FULL
    if moved.dram and busy.get(DRAM, math.inf) < policies.ONLY_IN_ROWS * launch.seconds:
        scattered = moved.dram_seconds(moved.dram, busy[DRAM])
        # Where L2 is busier still, it may well be merging the sectors.
        if scattered > max(took for part, took in busy.items() if not part.per_sm):
            busy[demand.SCATTERED_DRAM] = scattered
    return {**busy, **{part: max(busy.get(part, 0), min(took, launch.seconds)) for part, took in hidden.items()}}


def _measured(launch: Launch) -> dict[Part, float]:
    found = {load.unit.key: load for load in launch.once(loads.loads)}
    busy: dict[Part, float] = {}
    for key, load in found.items():
        counters = load.unit.counters
        if key == "l2" and "l2_slice" not in found:
            counters += units.UNITS["l2_slice"].counters
        usual = _BY_UNIT.get(key, key)
        parts = [(_BY_COUNTER.get(each.name.partition(".")[0], usual), launch.value(each) or 0) for each in counters]
        if key != HOT_ATOMICS.unit and all(pct < load.pct for _, pct in parts):
            parts.append((usual, load.pct))
        # A queue limits nothing before its peak.
        full = costs.DRAM_FULL if key == "dram" else costs.SM_FULL if load.unit.per_sm else costs.L2_FULL
        for follows, pct in parts:
            part = Part(key, follows, load.unit.per_sm)
            busy[part] = max(busy.get(part, 0), pct / 100 * launch.seconds / (full if load.counts else 1))
    return busy


def _cycles_in_the_sm(launch: Launch) -> dict[str, float]:
    instructions, trips = _instructions(launch), launch.once(round_trips)
    return {
        demand.SHARED_MEMORY: trips.shared * costs.SHARED_TRIP_CYCLES if trips else 0.0,
        demand.BARRIERS: trips.barriers * costs.BARRIER_CYCLES if trips else 0.0,
        demand.FETCH: trips.branches * costs.BRANCH_CYCLES if trips else 0.0,
        demand.DEPENDENCIES: instructions * costs.ISSUE_CYCLES + trips.dependent * costs.DEPENDENCY_CYCLES
        if trips
        else instructions * costs.CYCLES_PER_INSTRUCTION,
    }


def _global_waits(launch: Launch, moved: Flow) -> GlobalWaits:
    """A trip lasts as long as its slowest load, so each line from further away is taken to slow a trip of its own."""
    past_l1 = past_l2 = min(moved.trips, moved.read / traffic.SECTOR_BYTES)
    if moved.dram is not None and moved.read:
        past_l2 = min(past_l1, max(moved.dram / LINE_BYTES, past_l1 * moved.dram / (moved.read + moved.written)))
    l2, dram, clock = l2_latency_cycles(launch), dram_trip_cycles(launch), launch.clock_hz
    cached = (past_l1 - past_l2) * l2 + (moved.trips - past_l1) * costs.L1_TRIP_CYCLES
    return GlobalWaits(past_l2 * dram / clock, cached / clock, moved.requests * costs.REQUEST_CYCLES / clock)


def _instructions(launch: Launch) -> float:
    """Where they were not counted, issue is taken to be half as busy as the busiest unit."""
    try:
        return max(1.0, loads.instructions(launch))
    except Unavailable:
        return loads.issue_rate(launch) * launch.seconds * max(load.pct for load in launch.once(loads.loads)) / 200


def _fixed_seconds(launch: Launch, shape: Shape) -> float:
    """The chip's, and never more than the time for which this launch left its SMs idle."""
    cycles, activity = float(launch.chip.launch_cycles), residency.read_activity(launch, shape)
    if activity and (measured := activity.cycles) and measured.elapsed < policies.SHORT_LAUNCH * cycles:
        cycles = min(cycles, measured.elapsed - (measured.busiest or measured.active) or cycles)
    return min(cycles / launch.clock_hz, 0.9 * launch.seconds)


def _imbalance(launch: Launch, grid: Grid) -> float:
    """An SM that is active a little longer but does no more is only served unfairly by L2."""
    pairs = ((counters.ACTIVE_CYCLES, counters.BUSIEST_CYCLES), (units.ISSUE, _BUSIEST_ISSUE))
    active, work = (most / mean if (mean := launch.value(a)) and (most := launch.value(b)) else None for a, b in pairs)
    even = demand.evenness(grid.blocks, grid.sms)
    in_waves = (math.ceil(grid.waves) - 1 + min(1, grid.last_wave / grid.sms)) / math.ceil(grid.waves)
    longer, more = (active or 0) * min(even, in_waves), (work or math.inf) * even
    # Evened out, the launch could not take a unit past its peak.
    room = min(100 * (even if load.unit.per_sm else 1) / (load.pct or 1e-9) for load in launch.once(loads.loads))
    return max(1.0, min(room, longer if longer > policies.UNFAIRNESS else min(longer, more)))


def _sms_with_long_blocks(launch: Launch, imbalance: float) -> float:
    """The more there are, the surer it is that one starts late when the grid runs on fewer SMs."""
    least, mean, most = map(launch.value, (_IDLEST_CYCLES, counters.ACTIVE_CYCLES, counters.BUSIEST_CYCLES))
    if least is None or mean is None or most is None or most <= least:
        return 1 if imbalance > policies.UNFAIRNESS else launch.sms
    return max(1.0, launch.sms * (mean - least) / (most - least))
