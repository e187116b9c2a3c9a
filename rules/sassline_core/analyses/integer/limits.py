"""How much of each pipe, of the issue slots and of each memory level a launch used."""

from collections.abc import Mapping

from sassline_core.base.records import Record
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch import loads, pipelines, traffic
from sassline_core.launch.launch import Launch

LEVEL_LABELS = {"dram": "DRAM", "l2": "L2", "l1": "L1"}
_COUNTED_PIPES = ("issue", "alu", "fma", "xu", pipelines.REGISTERS)
"""Their loads come from the executed instructions."""
_OTHER_PIPES = ("fp16", "fp64", "tensor", "fp64_tensor")
"""Their time is part of the mix ceiling, from their counters."""


class PipeUse(Record):
    slots: int
    lanes_per_cycle: float
    basis: str
    busy_pct: float | None
    label: str


class MemoryUse(Record):
    bytes: float
    peak_bytes_per_second: float | None
    basis: str | None
    busy_pct: float | None
    bytes_per_second: float
    ops_per_byte: float | None


class Limit(Record):
    key: str
    label: str
    pct: float
    computes: bool


def sm_cycles_per_second(launch: Launch) -> float:
    return launch.sms * launch.clock_hz


def pipe_uses(launch: Launch, timed: bool) -> dict[str, PipeUse]:
    rates, uses = launch.once(pipelines.rates), {}
    for pipe, slots in launch.once(pipelines.launch_slots).items():
        cycles = slots * WARP_SIZE / rates[pipe].lanes
        busy = 100 * cycles / sm_cycles_per_second(launch) / launch.seconds if timed else None
        uses[pipe] = PipeUse(slots, rates[pipe].lanes, rates[pipe].basis, busy, pipelines.PIPES[pipe].label)
    return uses


def memory_uses(launch: Launch, ops: float | None) -> dict[str, MemoryUse | None]:
    levels = launch.once(traffic.levels)
    return {name: level and _memory_use(launch, name, level, ops) for name, level in levels.items()}


def _memory_use(launch: Launch, name: str, level: traffic.Level, ops: float | None) -> MemoryUse:
    peak, basis = level.peak_bytes_per_second, level.peak_basis
    if measured := pipelines.calibrated(launch, name):
        measured *= sm_cycles_per_second(launch) if name == "l1" else 1
        if peak is None or measured < peak:  # or this launch ran at a lower clock than the calibration
            peak, basis = measured, traffic.MEASURED
    rate, intensity = level.bytes / launch.seconds, ops / level.bytes if ops is not None and level.bytes else None
    return MemoryUse(level.bytes, peak, basis, 100 * rate / peak if peak else None, rate, intensity)


def ranked(launch: Launch, by_pipe: Mapping[str, PipeUse], by_level: Mapping[str, MemoryUse | None]) -> list[Limit]:
    """The launch's busiest unit comes first, unless the counted slots or a calibration show a busier one."""
    limits = [Limit(pipe, use.label, use.busy_pct, True) for pipe, use in by_pipe.items() if use.busy_pct is not None]
    if not limits:
        return []
    limits += [
        Limit(name, LEVEL_LABELS[name], use.busy_pct, False)
        for name, use in by_level.items()
        if use and use.busy_pct is not None
    ]
    found, busiest = {limit.key: limit for limit in limits}, loads.busiest(launch)
    for load in launch.once(loads.loads):
        unit, pct = load.unit, load.pct
        # A level can also be bound by requests rather than bytes, which only its counters show.
        is_news = pct > found[unit.key].pct if unit.key in found else pct >= unit.binds_from or load == busiest
        if unit.key in _OTHER_PIPES or (unit.key not in _COUNTED_PIPES and is_news):
            label = LEVEL_LABELS.get(unit.key, unit.label)
            found[unit.key] = Limit(unit.key, label, pct, unit.key in _OTHER_PIPES)
    return sorted(found.values(), key=lambda limit: -limit.pct)
