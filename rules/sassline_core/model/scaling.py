"""The fewest SMs that keep a launch's speed."""

import math
from collections.abc import Mapping

from sassline_core.base.errors import COLLECT, Unavailable
from sassline_core.base.records import Record
from sassline_core.hardware import metrics, units
from sassline_core.hardware.chips import CHIPS
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch
from sassline_core.model import fit
from sassline_core.model.counters import Counted
from sassline_core.model.curve import Curve
from sassline_core.model.policies import BLOCK_ERROR, BLUR, GUARD
from sassline_core.model.pressure import Pressure, pressure
from sassline_core.model.trips import round_trips

COUNTERS, CODE, TWO_REPORTS = "counters", "code", "two_reports"
OTHER_GPU, LOCKED_CLOCK = "other_gpu", "locked_clock"

_SLOWDOWN_STEP = 8
_VALIDATED = {"NVIDIA H100 80GB HBM3": 132, "NVIDIA H200": 132}
"""With their SMs, since a part of one keeps the name."""
_FREE_CLOCK, _TENSOR_SAG = 0.83, 0.15
"""ncu locks an H100 at 0.80 of its nominal clock. Tensor work lowers it further, and lowers a free one to 0.77."""
_NOMINAL_KHZ = metrics.stock("device__attribute_clock_rate")


class Scaling(Record):
    curve: Curve
    basis: str
    whole_gpu: int
    fewest: int
    least: int
    most: int
    slowdown: dict[int, float]
    pressure: Pressure | None
    bytes_in_flight: float | None
    """Per SM, when it is full of blocks. None without SASS, or where asynchronous copies hide them."""
    unvalidated: str | None
    """Why the model's measured accuracy may not hold for this launch."""

    @property
    def validated(self) -> bool:
        return self.unvalidated is None


def grantable(cc: int, sms: int) -> list[int]:
    """The sizes of green context on a GPU of `sms` SMs, the whole of it last."""
    smallest, step = CHIPS[cc].partition
    return [*range(smallest, sms, step), sms]


def estimate(launch: Launch) -> Scaling:
    if missing := loads.unmeasured(launch):
        raise Unavailable(f"the SMs needed are unknown without the load on {missing[0].label}", COLLECT)
    fitted, trips, measured = launch.once(fit.model), launch.once(round_trips), fit.times(launch)
    whole = max(launch.sms, int(launch.value(metrics.DEVICE_SMS) or 0))
    basis = TWO_REPORTS if len(measured) > 1 else CODE if trips else COUNTERS
    curve, bounds = fitted.demand.curve, [_refitted(fitted.counted, by, measured) for by in BLOCK_ERROR[basis]]
    sizes, allowed = grantable(launch.cc, whole), launch.settings.slowdown_pct / 100
    fewest = _fewest(sizes, (curve, allowed), *((bound, allowed + GUARD) for bound in bounds))
    least = min(fewest, *(_fewest(sizes, (bound, allowed * (1 + BLUR))) for bound in bounds))
    most = max(fewest, *(_fewest(sizes, (bound, allowed * (1 - BLUR))) for bound in bounds))
    if has_long_block(curve, launch.sms):  # no counter tells when it starts
        late = fitted.counted._replace(demand=fitted.counted.demand._replace(longest_order=1.0))
        most = max(most, _fewest(sizes, (_refitted(late, 1.0, measured), allowed)))
    on_whole = curve.seconds(whole)
    slowdown = {sms: curve.seconds(sms) / on_whole for sms in range(_SLOWDOWN_STEP, whole + 1, _SLOWDOWN_STEP)}
    moved, resident = fitted.counted.flow, fitted.demand.warps_per_block * fitted.demand.blocks_per_sm
    in_flight = moved.read / moved.trips * resident if trips and trips.total and not trips.asynchronous else None
    return Scaling(
        curve,
        basis,
        whole,
        fewest,
        least,
        most,
        slowdown,
        pressure(launch, fitted),
        in_flight,
        _untested(launch, whole),
    )


def has_long_block(curve: Curve, sms: int) -> bool:
    """Whether its longest blocks outlast all of the others together."""
    return curve.longest_seconds > curve.even_seconds(sms)


def _untested(launch: Launch, whole: int) -> str | None:
    if _VALIDATED.get(launch.text(metrics.DEVICE_NAME) or "") != whole:
        return OTHER_GPU
    clock = max(launch.clock_hz, launch.value(metrics.GPC_CLOCK) or 0)  # each is noisy in a short launch
    tensor = launch.value(units.TENSOR, units.FP64_OR_TENSOR) or 0
    least = (_FREE_CLOCK - _TENSOR_SAG * tensor / 100) * 1e3 * (launch.value(_NOMINAL_KHZ) or 0)
    return LOCKED_CLOCK if clock < least else None


def _fewest(sizes: list[int], *limits: tuple[Curve, float]) -> int:
    allowed = [(curve, (1 + slowdown) * curve.seconds(sizes[-1])) for curve, slowdown in limits]
    return next(sms for sms in sizes if all(curve.seconds(sms) <= seconds for curve, seconds in allowed))


def _refitted(read: Counted, factor: float, measured: Mapping[int, float]) -> Curve:
    """From blocks that take so many times as long. An SM's units are counted, so they are off by less."""
    prior = read.demand.curve.scaled(block=factor, sm=math.sqrt(factor))
    *factors, longest = fit.corrections(read, prior, measured)
    return prior.scaled(*factors)._replace(longest_seconds=longest)
