"""The times of launches that run side by side, each without pause on SMs of its own.

All requests to memory pass the same queues, so all wait for the same delay. It grows with the joint load on DRAM and
L2, and it slows each launch until that load fits.
"""

import math
from collections.abc import Sequence
from operator import truediv

from sassline_core.base.records import Record
from sassline_core.hardware import costs
from sassline_core.model.curve import Curve, norm, root
from sassline_core.model.pressure import Pressure, Reuse

DRAM, L2, L2_SLICE, L2_CAPACITY = "dram", "l2", "l2_slice", "l2_capacity"

_NO_REUSE = Reuse(0.0, 0.0, 1.0, 0.0)


class Placement(Record):
    """A launch on so many SMs of its own."""

    curve: Curve
    pressure: Pressure
    sms: int


class Shared(Record):
    seconds: list[float]
    loads: dict[str, float]
    """Their joint load on each unit, as a share of what it can do. That of `L2_CAPACITY` is the part of DRAM's that
    comes from lines which the launches push out of L2 for each other."""


def together(placements: Sequence[Placement], gpu_sms: int) -> Shared:
    """Each time is the curve's, times what the neighbours add in the model of queues."""
    refetched = _refetched_seconds(placements)
    crowded = [
        Placement(curve, pressure._replace(dram_seconds=pressure.dram_seconds + more), sms)
        for (curve, pressure, sms), more in zip(placements, refetched, strict=True)
    ]
    seconds = [
        placement.curve.seconds(placement.sms) * max(1.0, queued / _queued_seconds([placement], gpu_sms)[0])
        for placement, queued in zip(placements, _queued_seconds(crowded, gpu_sms), strict=True)
    ]
    busy = {
        DRAM: [placement.pressure.dram_seconds for placement in crowded],
        L2: [placement.pressure.l2_seconds for placement in placements],
        L2_SLICE: [placement.pressure.slice_seconds for placement in placements],
        L2_CAPACITY: refetched,
    }
    return Shared(seconds, {unit: sum(map(truediv, each, seconds)) for unit, each in busy.items()})


def _queued_seconds(placements: Sequence[Placement], gpu_sms: int) -> list[float]:
    latency = max(placement.pressure.latency_seconds for placement in placements)

    def times(delay: float) -> list[float]:
        return [_delayed_seconds(placement, delay, gpu_sms) for placement in placements]

    def spare(delay: float) -> float:
        dram = l2 = 0.0
        for (_, pressure, _), time in zip(placements, times(delay), strict=True):
            dram += pressure.dram_seconds / time
            l2 += _l2_queue_seconds(pressure) / time
        return delay / (delay + costs.QUEUE_LATENCIES * latency) - norm(dram, l2, costs.JOINT_ORDER)

    return times(root(spare, 1e-3 * latency, 1e3 * latency))


def _delayed_seconds(placement: Placement, delay: float, gpu_sms: int) -> float:
    """A block waits for the slowest request of each trip, and an SM can keep only so much in flight."""
    curve, pressure, sms = placement
    waits = pressure.trips * pressure.requests_per_trip**costs.SLOWEST_REQUEST_ORDER
    work = pressure.l2_seconds / costs.L2_IN_FLIGHT + pressure.slice_seconds / costs.SLICE_IN_FLIGHT
    fills = (pressure.packets / costs.PACKETS_IN_FLIGHT + work * gpu_sms / pressure.latency_seconds) / curve.blocks
    resident = min(curve.blocks_per_sm, math.ceil(curve.blocks / sms))
    in_turn = resident * fills * (pressure.latency_seconds + delay)
    return curve._replace(
        block_seconds=norm(curve.block_seconds + waits * delay, in_turn, costs.IN_FLIGHT_ORDER),
        shared_seconds=0.0,
        fixed_seconds=curve.fixed_seconds + costs.LAUNCH_TRIPS * delay,
    ).seconds(sms)


def _l2_queue_seconds(pressure: Pressure) -> float:
    """Only L2's path for data holds up other launches in full."""
    other_stages = pressure.l2_seconds - pressure.l2_data_seconds + pressure.slice_seconds
    return pressure.l2_data_seconds + costs.OTHER_STAGES_WEIGHT * other_stages


def _refetched_seconds(placements: Sequence[Placement]) -> list[float]:
    """DRAM's time for the reuse that each launch finds in L2 when it is alone, and misses beside the others."""
    users = [(pressure.reuse or _NO_REUSE, curve.seconds(sms)) for curve, pressure, sms in placements]
    return [
        max(0.0, missed - _missed([(reuse, seconds)])[0]) * costs.EVICTED_SHARE * reuse.refetch_seconds
        for (reuse, seconds), missed in zip(users, _missed(users), strict=True)
    ]


def _missed(users: Sequence[tuple[Reuse, float]]) -> list[float]:
    """Che's approximation of a cache that drops its oldest line: every line lasts as long after its last use."""
    reused = [(reuse.reused, reuse.uses / seconds) for reuse, seconds in users]
    data = reused + [(reuse.streamed, 1 / seconds) for reuse, seconds in users]
    if sum(size for size, _ in data) <= 1:
        return [0.0] * len(users)

    def excess(lifetime: float) -> float:
        return sum(size * (1 - math.exp(-rate * lifetime)) for size, rate in data) - 1

    lifetime = root(excess, 1e-7, 1.0)
    return [math.exp(-rate * lifetime) for _, rate in reused]
