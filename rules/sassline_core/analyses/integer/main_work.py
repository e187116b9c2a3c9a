"""The arithmetic that a launch is mainly about, against that work's roof. `MainWork` is the JSON's `roofline`."""

from sassline_core.analyses.integer import limits, uncounted
from sassline_core.analyses.integer import result as integer
from sassline_core.analyses.integer.paths import Path, evident_path, paths
from sassline_core.analyses.mma import work
from sassline_core.analyses.results import result_of
from sassline_core.base.errors import Missing, Unavailable
from sassline_core.base.records import Record
from sassline_core.launch.launch import Launch

KEY = "roofline"

_INTEGER_LEAD = 4
"""Float kernels keep their books in integers, so data ops must need this many times as long to be the main work."""


class MainWork(Record):
    work: str
    """`integer`, `fp16`, `fp32`, `fp64`, or `tensor_` and the input type."""
    variant: str | None
    """What else sets the roof: the main integer width, or the MMA's family and sparsity."""
    ops_per_second: float | None
    roof_ops_per_second: float | None
    roof_pct: float | None
    attainable_pct: float | None
    """Of the roofline above its point: the roof or, left of the ridge, the slope of the farthest memory."""
    memory: dict[str, limits.MemoryUse | None]


def measure(launch: Launch) -> tuple[MainWork, list[Missing]]:
    path = _main_path(launch)
    rate = None if path.ops is None else path.ops / launch.seconds
    pct = 100 * path.least_seconds / launch.seconds or None
    uses = limits.memory_uses(launch, path.ops)
    farthest = next(iter(uses.values()))
    attainable = max(pct, farthest.busy_pct) if pct and farthest and farthest.busy_pct is not None else None
    gaps = [Missing(KEY, f"the ops of the {path.name} work are unknown")] * (rate is None)
    gaps += [Missing(KEY, f"this GPU's peak for {path.name} work is unknown", None)] * bool(rate and not pct)
    return MainWork(path.name, path.variant, rate, path.peak_per_second, pct, attainable, uses), gaps


def _main_path(launch: Launch) -> Path:
    """Address and control ops never decide it, though they count once the work is integer."""

    def least_seconds(path: Path) -> float:
        """A scalar path of unknown peak is ranked at FP32's."""
        fp32_peak = launch.chip.float_rates["fp32"] * limits.sm_cycles_per_second(launch)
        return path.least_seconds or (path.ops or 0) / fp32_peak

    ran, main = launch.once(paths), evident_path(launch)
    if main and main.is_tensor:
        return main
    if unrated := next((path for path in ran if path.is_tensor and not path.least_seconds), None):
        return unrated
    main = max(ran, key=least_seconds, default=None)
    if (counted := result_of(launch, integer.measure)) and (widths := counted.widths) is not None:
        data = sum(w.data_ops_per_second / w.roof_ops_per_second for w in widths.values() if w.roof_ops_per_second)
        if main is None or data * launch.seconds > _INTEGER_LEAD * least_seconds(main):
            width = max(widths, key=lambda name: widths[name].ops_per_second, default=None)
            main = Path(work.INTEGER, counted.total_ops, counted.roof_ops_per_second, width)
    elif main is None or uncounted.integer_seconds(launch) > _INTEGER_LEAD * least_seconds(main):
        raise Unavailable("the main work is unknown: the report has no counts by instruction")
    for name, seconds in uncounted.path_seconds(launch).items():
        if seconds > least_seconds(main):
            raise Unavailable(f"the main work is unknown: the report does not count the {name} ops")
    return main
