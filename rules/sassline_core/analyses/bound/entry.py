"""What bounds a launch, and how few SMs it needs. The fields of `Bound` are the JSON interface."""

from sassline_core.analyses.bound import classes
from sassline_core.analyses.bound.intensity import Intensity, intensity
from sassline_core.base.errors import Missing, Unavailable
from sassline_core.base.records import Record
from sassline_core.base.wording import listed
from sassline_core.hardware import metrics, units
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch
from sassline_core.model import flow, scaling
from sassline_core.model.curve import Curve
from sassline_core.model.pressure import Pressure, leaves_pct

KEY = "bound"
QUICK_SET = "sassline-quick"
COLLECT_QUICKLY = f"sassline profile --set {QUICK_SET} -o report -- ./app"
METRICS = (*metrics.TIMING, *units.ONE_PASS, *flow.METRICS)


class Bound(Record):
    class_: str | None
    possible_classes: tuple[str, ...]
    unit: str | None
    """The one that binds; None for a latency-bound, small or undecided launch."""
    headroom_pct: float
    loads_pct: dict[str, float]
    intensity: Intensity | None
    allowed_slowdown_pct: float
    busiest: str
    busiest_pct: float
    few_blocks: int | None
    """The grid's, where they cannot occupy the SMs."""
    profiled_sms: int
    fewest_sms: int | None = None
    fewest_sms_range: tuple[int, int] | None = None
    slowdown: dict[int, float] | None = None
    gpu_sms: int | None = None
    basis: str | None = None
    validated: bool | None = None
    unvalidated: str | None = None
    curve: Curve | None = None
    bytes_in_flight: float | None = None
    leaves_pct: dict[str, float] | None = None
    pressure: Pressure | None = None


def measure(launch: Launch) -> tuple[Bound, list[Missing]]:
    if (found := classes.classify(launch)) is None:
        raise Unavailable("the report has no throughput of any unit", COLLECT_QUICKLY)
    missing = []
    if found.decided is None:
        missing.append(Missing(KEY, _undecided_reason(launch, found)))
    result = Bound(
        found.decided,
        found.candidates,
        found.binding.unit.key if found.binding else None,
        max(0.0, 100 - found.busiest.pct),
        {load.unit.key: load.pct for load in launch.once(loads.loads)},
        intensity(launch),
        launch.settings.slowdown_pct,
        found.busiest.unit.key,
        found.busiest.pct,
        int(launch.need(metrics.GRID_SIZE)) if classes.has_few_blocks(launch) else None,
        launch.sms,
    )
    try:
        sms = scaling.estimate(launch)
    except Unavailable as error:
        missing.append(Missing(KEY, str(error), error.collect_with))
        return result, missing
    result = result._replace(
        fewest_sms=sms.fewest,
        fewest_sms_range=(sms.least, sms.most),
        slowdown=sms.slowdown,
        gpu_sms=sms.whole_gpu,
        basis=sms.basis,
        validated=sms.validated,
        unvalidated=sms.unvalidated,
        curve=sms.curve,
        bytes_in_flight=sms.bytes_in_flight,
        leaves_pct=leaves_pct(sms.pressure, sms.curve.seconds(sms.fewest)) if sms.pressure else None,
        pressure=sms.pressure,
    )
    return result, missing


def _undecided_reason(launch: Launch, found: classes.Classification) -> str:
    either = listed(found.candidates, "or")
    if lacking := loads.unbounded(launch):
        return f"the class could be {either}, since the report lacks the load on {listed([u.label for u in lacking])}"
    return f"the counters of one pass cannot tell whether the class is {either}"
