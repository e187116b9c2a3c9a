"""Shares the missing warps out among their causes.

The counters split what is missing into four amounts: warps gone from resident blocks, empty block slots on active
SMs, SMs idle while another still works, and time in which none does. Each cause then takes, in turn, at most what it
can account for, so no step is negative and the steps sum exactly.

With a lifetime being the mean time that a block was resident, the causes take at most, in this order:

- launch overhead: the fixed cycles around a launch. It never displaces one of the kernel's own causes.
- clusters and a small grid: the slots and SMs that never get a block. ncu's theoretical occupancy ignores clusters.
- the tail's partial wave: one lifetime for each slot that the last wave leaves empty.
- the tail's drain: per slot, a lifetime times the load of the SM's busiest unit, plus the drift of further waves and
  less the partial wave. Where more slots are empty than equal blocks allow, it moves to uneven blocks.
- launch rate: the cycles of each refill, or the wait for the next block if that is longer. Those are an H100's, so on
  other GPUs as much again is unexplained before uneven blocks are blamed.
- uneven blocks: the other empty slots and idle SMs. Uneven warps: the other warps gone from resident blocks.

Without `sm__ctas_active`, the limits, clusters, a small grid and the partial wave are still attributed. So are uneven
blocks that leave SMs idle, from ncu 2024.1, and everything if a block is one warp.
"""

import math

from sassline_core.base.records import Record
from sassline_core.hardware import sm
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.costs import REFILL_CYCLES
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Fit, Grid, Shape
from sassline_core.launch.residency import Activity, Cycles

NEGLIGIBLE_POINTS = 5.0

# How far apart equal blocks end, in block lifetimes: upper bounds, measured on an H100.
_DRIFT_PER_WAVE = 0.1
_MOST_DRIFT = 0.75
# Slot time that equal blocks leave unaccounted for, in block lifetimes: up to the first by noise, never the second.
_UNEVEN_FROM, _UNEVEN_AT = 0.15, 0.35
_DRAIN = "drain"

_NOMINAL_CYCLES = Cycles(1.0, 1.0, 1.0)


class Waterfall(Record):
    """In points of occupancy. A cause that the report cannot measure is absent."""

    losses: dict[str, float]
    """From 100% to achieved."""
    idle_losses: dict[str, float] | None
    """From achieved to the share of the device that was filled."""

    def total(self, cause: str) -> float:
        return self.losses.get(cause, 0.0) + (self.idle_losses or {}).get(cause, 0.0)

    def main_cause(self, grid: Grid) -> str | None:
        """The largest loss whose removal would add warps."""
        if sum(map(self.total, causes.ALL)) < NEGLIGIBLE_POINTS:
            return None
        if self.only_overhead:
            return causes.LAUNCH_RATE
        largest = max(causes.OF_THE_KERNEL, key=self.total)
        if largest in causes.SM_LIMITS and grid.waves < 1:
            # Every block is resident already, with room to spare, so a higher limit would add none.
            largest = max(causes.AT_RUN_TIME, key=self.total)
            return largest if self.total(largest) >= NEGLIGIBLE_POINTS else causes.SMALL_GRID
        return largest

    @property
    def only_overhead(self) -> bool:
        """The overhead is the largest loss, and the kernel's own are negligible."""
        own = [self.total(cause) for cause in causes.OF_THE_KERNEL]
        overhead = self.total(causes.LAUNCH_OVERHEAD)
        return max(own) < overhead and sum(own) < NEGLIGIBLE_POINTS <= sum(own) + overhead


class _Amount:
    """Something missing, of which causes take their shares."""

    def __init__(self, left: float) -> None:
        self.left = max(0.0, left)
        self.taken: dict[str, float] = {}

    def give(self, cause: str, most: float = math.inf) -> float:
        """Returns what the cause could have accounted for beyond what there was."""
        share = min(max(0.0, most), self.left)
        self.left -= share
        self.taken[cause] = self.taken.get(cause, 0.0) + share
        return most - share

    def split(self, held_as: str, shares: dict[str, float]) -> None:
        self.left += (amount := self.taken.pop(held_as, 0.0))
        for cause, share in shares.items():
            self.give(cause, share * amount)


class _Attribution:
    """Amounts are summed over the SMs: `empty` and `gone` in slot-cycles, `idle` and `outside` in cycles."""

    def __init__(self, shape: Shape, held: Fit, grid: Grid, activity: Activity, sm_load: float | None) -> None:
        self.shape, self.held, self.grid, self.activity, self.sm_load = shape, held, grid, activity, sm_load
        self.cycles = cycles = activity.cycles or _NOMINAL_CYCLES
        self.active = cycles.active * grid.sms
        self.filled = min(grid.blocks, grid.slots)
        self.used_sms = min(grid.blocks, grid.slots / grid.slots_per_sm)
        self.per_sm = self.filled / self.used_sms
        self.span = cycles.busiest or min(
            cycles.elapsed, max(self.active / self.used_sms, cycles.elapsed - CHIPS[shape.cc].launch_cycles)
        )

        # A block can start as soon as enough warps have left, so more blocks than "fit" can be resident.
        live = min(held.blocks, activity.achieved_pct / 100 * shape.sm.warps / shape.warps)
        resident = min(held.blocks, max(live, activity.resident_blocks or 0))
        self.lifetime = max(live, activity.resident_blocks or 0) * self.active / grid.blocks
        self.gone = _Amount((resident - live) * self.active)
        self.empty = _Amount((held.blocks - resident) * self.active)
        self.idle = _Amount(self.span * grid.sms - self.active)
        self.outside = _Amount((cycles.elapsed - self.span) * grid.sms)

    def settle(self) -> Waterfall:
        self.outside.give(causes.LAUNCH_OVERHEAD, CHIPS[self.shape.cc].launch_cycles * self.grid.sms)
        self._never_filled()
        if self.activity.resident_blocks is None:
            self._without_block_counter()
        else:
            self._with_block_counter()
        self.idle.give(causes.UNEXPLAINED if self.cycles.busiest is None else causes.UNEVEN_BLOCKS)
        # Where the long blocks land differs between replays, so the replay that was timed can be the longer one.
        self.outside.give(causes.UNEVEN_BLOCKS, self.idle.taken.get(causes.UNEVEN_BLOCKS, 0.0))
        self.outside.give(causes.UNEXPLAINED)
        return self._in_points()

    def _never_filled(self) -> None:
        grid = self.grid
        self.empty.give(causes.CLUSTERS, (self.held.blocks - grid.slots_per_sm) * self.active)
        self.empty.give(causes.SMALL_GRID, (grid.slots_per_sm - self.per_sm) * self.active)
        unused = (grid.sms - self.used_sms) * self.span
        if self.used_sms == grid.blocks:
            self.idle.give(causes.SMALL_GRID, unused)
        else:
            # The report says how many clusters fit, not whether the rest is whole SMs or single slots.
            self.empty.give(causes.CLUSTERS, self.idle.give(causes.CLUSTERS, unused) * self.per_sm)
        if grid.waves < 1:
            # Blocks that share a busy SM slow each other, so an SM with one block fewer ends earlier.
            fewer = 1 - self.per_sm / math.ceil(self.per_sm)
            self.idle.give(self._if_load_known(causes.SMALL_GRID), self._contention * fewer * self.span * self.used_sms)

    def _with_block_counter(self) -> None:
        grid, lifetime = self.grid, self.lifetime
        partial, drain = self._partial_wave(lifetime), self._drain(lifetime)
        self._give_slots(causes.TAIL, partial)
        if grid.waves <= 1:
            self.empty.give(_DRAIN, drain)
        else:
            self._give_slots(_DRAIN, drain - partial)
        starting = self._starting(lifetime)
        self.outside.give(causes.LAUNCH_RATE, self._give_slots(causes.LAUNCH_RATE, starting) / self.per_sm)
        if self.shape.cc != sm.COSTS_MEASURED_ON:
            self._give_slots(causes.UNEXPLAINED, starting)
        self._settle_drain()
        self.empty.give(causes.UNEVEN_BLOCKS)
        self.gone.give(causes.LAUNCH_RATE, sm.WARP_START_CYCLES * self.shape.warps * grid.blocks)
        self.gone.give(causes.UNEVEN_WARPS)

    def _settle_drain(self) -> None:
        """That blocks end apart is a tail only as long as they might be equal."""
        beyond = self.empty.left + self.idle.left * self.per_sm * (self.cycles.busiest is not None)
        uneven = (beyond / (self.filled * self.lifetime) - _UNEVEN_FROM) / (_UNEVEN_AT - _UNEVEN_FROM)
        uneven = min(1.0, max(0.0, uneven))
        for amount in (self.empty, self.idle):
            amount.split(_DRAIN, {self._if_load_known(causes.TAIL): 1 - uneven, causes.UNEVEN_BLOCKS: uneven})

    def _without_block_counter(self) -> None:
        """`lifetime` is then a warp's, the least that a block's can be, and `empty` includes the warps that left."""
        grid = self.grid
        if grid.waves > 1 and grid.last_wave < grid.slots:
            sms_in_last_wave = min(grid.last_wave, self.used_sms)
            self.empty.give(causes.TAIL, (sms_in_last_wave * self.per_sm - grid.last_wave) * self.lifetime)
            self.idle.give(causes.TAIL, (self.used_sms - sms_in_last_wave) * self.lifetime)
        self.empty.give(causes.UNEXPLAINED)
        if grid.waves > 1:
            longest = self.per_sm * self.active / grid.blocks
            self._give_slots(causes.UNEXPLAINED, max(self._partial_wave(longest), self._drain(longest)))
        self._give_slots(causes.UNEXPLAINED, self._starting(self.lifetime))

    def _give_slots(self, cause: str, slot_cycles: float) -> float:
        """For a cause that empties slots on active and idle SMs alike."""
        available = self.empty.left + self.idle.left * self.per_sm
        share = min(1.0, max(0.0, slot_cycles) / available) if available else 0.0
        self.empty.give(cause, share * self.empty.left)
        self.idle.give(cause, share * self.idle.left)
        return slot_cycles - share * available

    def _partial_wave(self, lifetime: float) -> float:
        return (self.filled - self.grid.last_wave) * lifetime

    def _drain(self, lifetime: float) -> float:
        """Equal blocks end apart as well: a busy SM serves its oldest warps first, and SMs drift with every wave."""
        if self.grid.waves <= 1:
            return self.filled * lifetime * self._contention
        return self.filled * lifetime * min(_MOST_DRIFT, self._contention + _DRIFT_PER_WAVE * (self.grid.waves - 1))

    def _starting(self, lifetime: float) -> float:
        """The most slot-cycles that can pass while blocks wait to be started."""
        grid = self.grid
        period = sm.cycles_between_blocks(self.shape.sm, grid.sms, grid.cluster_size > 0)
        first_wave = self.filled * self.per_sm * period
        refill = max(REFILL_CYCLES, self.per_sm * period - lifetime)
        return first_wave + (grid.blocks - self.filled) * refill

    @property
    def _contention(self) -> float:
        return 1.0 if self.sm_load is None else self.sm_load

    def _if_load_known(self, cause: str) -> str:
        return causes.UNEXPLAINED if self.sm_load is None else cause

    def _in_points(self) -> Waterfall:
        limits = dict.fromkeys((*causes.SM_LIMITS, causes.UNEXPLAINED), 0.0)
        limits.update(dict.fromkeys(self.held.limiters[:1], 100 - self.held.occupancy_pct))
        per_slot_cycle = 100 * self.shape.warps / self.shape.sm.warps / self.active
        losses = _summed(limits, per_slot_cycle, self.empty, self.gone)
        if self.activity.cycles is None:
            return Waterfall(losses, None)
        per_cycle = self.activity.achieved_pct / (self.cycles.elapsed * self.grid.sms)
        return Waterfall(losses, _summed({}, per_cycle, self.idle, self.outside))


def _summed(points: dict[str, float], scale: float, *amounts: _Amount) -> dict[str, float]:
    for amount in amounts:
        for cause, share in amount.taken.items():
            points[cause] = points.get(cause, 0.0) + share * scale
    return {cause: points[cause] for cause in causes.ALL if cause in points}


def attribute(shape: Shape, held: Fit, grid: Grid, activity: Activity, sm_load: float | None) -> Waterfall:
    """`sm_load` is the load, from 0 to 1, of an active SM's busiest unit."""
    return _Attribution(shape, held, grid, activity, sm_load).settle()
