"""Each unit's load over a launch, as a share of its peak, from whichever form of its counters the report holds."""

from collections.abc import Sequence

from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.hardware import metrics, units
from sassline_core.hardware.chips import SCHEDULERS, Trait
from sassline_core.hardware.metrics import Metric, stock
from sassline_core.hardware.units import BUSY_PCT, UNITS, UNNAMED, Unit
from sassline_core.launch import hidden_loads, traffic
from sassline_core.launch.launch import Launch

_ESSENTIAL = ("issue", "alu", "fma", "xu", "fp64", "tensor", "l1", "l2", "dram")
_HOT_SLICE_RATIO = 1.5
_ACTIVE_CYCLES = stock("sm__cycles_active.avg")
_INSTRUCTIONS = (stock("sm__inst_executed.sum"), stock("smsp__inst_executed.sum"))


class Load(Record):
    unit: Unit
    pct: float

    @property
    def counts(self) -> bool:
        """Whether it says anything about what limits the launch."""
        return self.unit.binds_from <= max(self.pct, BUSY_PCT)


def loads(launch: Launch) -> list[Load]:
    """The measured units, the busiest first. Use with `launch.once`."""
    found = dict(launch.once(_measured))
    _add_hidden_l1_load(launch, found)
    if "l2" in found and "l2_slice" in found and found["l2_slice"] < _HOT_SLICE_RATIO * found["l2"]:
        found["l2"] = max(found["l2"], found.pop("l2_slice"))
    if "l2_slice" in found:
        found["l2_slice"] = max(found["l2_slice"], min(100.0, hidden_loads.queued_atomics(launch)))
    if found.get("tensor"):
        found["tensor"] = max(found["tensor"], min(100.0, hidden_loads.throttled_tensor(launch, found["tensor"])))
    if "issue" in found and (reads := hidden_loads.register_reads(launch)):
        found["register_reads"] = min(100.0, reads)
    if found.get("tensor", 0) >= BUSY_PCT:  # then it is MMAs that fill the queue
        found.pop("tensor_memory", None)
    _drop_if_explained(found, "tensor_memory", ("tensor",))
    _drop_if_explained(found, "fp64_tensor", ("fp64", "tensor"))
    _drop_if_explained(found, "fp16_tensor", ("fp16", "tensor"))
    lacking = {unit.side for unit in unmeasured(launch)}
    for side, whole in UNNAMED.items():
        # ncu counts L1's requests on both sides.
        parts = [key for key in found if key != whole.key and (UNITS[key].side == side or key == "l1")]
        _drop_if_explained(found, whole.key, parts)
        if side not in lacking:
            found.pop(whole.key, None)
    return sorted((Load(UNITS[key], pct) for key, pct in found.items()), key=lambda load: -load.pct)


def busiest(launch: Launch) -> Load | None:
    """Of the units that can limit the launch. None where the report has no unit's load."""
    found = launch.once(loads)
    return next((load for load in found if load.counts), found[0] if found else None)


def unmeasured(launch: Launch) -> list[Unit]:
    """The units that most often bind, where the report lacks them."""
    measured = set(launch.once(_measured))
    if "fp64_tensor" in measured:
        measured |= {"fp64", "tensor"}
    if "fp16_tensor" in measured:
        measured.add("tensor")
    if launch.chip.integrated:
        measured.add("dram")
    return [UNITS[key] for key in _ESSENTIAL if key not in measured]


def unbounded(launch: Launch) -> list[Unit]:
    """Those of them that could be saturated, since the report lacks the throughput of their whole side too."""
    return [unit for unit in unmeasured(launch) if UNNAMED[unit.side].key not in launch.once(_measured)]


def instructions(launch: Launch) -> float:
    """Warp instructions, from a counter that even the smallest reports have."""
    pct = launch.value(units.ISSUE)
    if pct is None and (counted := launch.value(*_INSTRUCTIONS)) is not None:
        return counted
    pct = launch.once(_measured).get("issue") if pct is None else pct
    return (launch.need(units.ISSUE) if pct is None else pct) / 100 * issue_rate(launch) * launch.seconds


def issue_rate(launch: Launch) -> float:
    return SCHEDULERS * launch.sms * launch.clock_hz


def is_one_pass(launch: Launch) -> bool:
    """Whether the report has none of the counters that only a replay gives."""
    return launch.value(units.L1_REQUESTS, units.PORT_IN) is None


def _measured(launch: Launch) -> dict[str, float]:
    found = {}
    for unit in UNITS.values():
        if values := _read(launch, unit.counters, unit.per_sm) or _read(launch, unit.instead, unit.per_sm):
            found[unit.key] = max(values)
    if "fp64_tensor" in found and Trait.FP16_SHARES_TENSOR_PIPE in launch.chip.traits:
        found["fp16_tensor"] = found.pop("fp64_tensor")
    if "dram" not in found and (dram := launch.once(traffic.levels).get("dram")) and dram.peak_bytes_per_second:
        found["dram"] = 100 * dram.bytes / launch.seconds / dram.peak_bytes_per_second
    return found


def _read(launch: Launch, counters: Sequence[Metric], per_sm: bool) -> list[float]:
    """Over the whole launch. ncu's workload sections give an SM's counters only over the time that it was active."""
    values = [value for counter in counters if (value := launch.value(counter)) is not None]
    if values or not per_sm:
        return values
    active = (launch.value(stock(counter.name.removesuffix("elapsed") + "active")) for counter in counters)
    return [value * launch.once(_active_share) for value in active if value is not None]


def _active_share(launch: Launch) -> float:
    """Without cycle counts, every SM that got a block is taken to be active throughout."""
    try:
        return min(1.0, launch.need(_ACTIVE_CYCLES) / (launch.seconds * launch.clock_hz))
    except Unavailable:
        return min(1.0, (launch.value(metrics.GRID_SIZE) or launch.sms) / launch.sms)


def _add_hidden_l1_load(launch: Launch, found: dict[str, float]) -> None:
    """Where ncu's L1 throughput is above every counter that it lists, it is twice one of them in every report seen:
    the wavefronts of global accesses on Turing, or the requests to L2 on Volta, Turing and GA10x."""
    listed = {key: found[key] for key in ("l1", "sm_port") if key in found}
    for whole in _read(launch, (units.L1_THROUGHPUT,), True) if listed else ():
        if _exceeds(whole, max(listed.values())):
            found[min(listed, key=lambda key: abs(2 * listed[key] - whole))] = whole


def _drop_if_explained(found: dict[str, float], whole: str, parts: Sequence[str]) -> None:
    known = [found[part] for part in parts if part in found]
    if whole in found and known and not _exceeds(found[whole], max(known)):
        del found[whole]


def _exceeds(pct: float, other: float) -> bool:
    """By more than counters from different passes disagree."""
    return pct >= 1.1 * other + 1
