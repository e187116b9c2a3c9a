"""The floating-point and tensor paths on which a launch did arithmetic, each with its peak."""

from sassline_core.analyses.integer.limits import sm_cycles_per_second
from sassline_core.analyses.mma import work
from sassline_core.base.records import Record
from sassline_core.count.mma import peaks, rates
from sassline_core.count.mma.survey import Use, survey
from sassline_core.hardware import units
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch

_INCIDENTAL = 0.05
"""A path that is loaded less than this, relative to instruction issue, does not show what the kernel is about."""


class Path(Record):
    name: str
    ops: float | None
    peak_per_second: float | None
    variant: str | None = None

    @property
    def is_tensor(self) -> bool:
        return self.name.startswith(work.TENSOR)

    @property
    def least_seconds(self) -> float:
        """0 where it is unknown."""
        return self.ops / self.peak_per_second if self.ops and self.peak_per_second else 0


def paths(launch: Launch) -> list[Path]:
    """Use with `launch.once`."""
    by_type: dict[str, list[Use]] = {}
    for use in surveyed.uses if (surveyed := launch.once(survey)) else ():
        if use.form.is_mma and use.ops != 0:
            by_type.setdefault(use.form.input or work.UNKNOWN_TYPE, []).append(use)
    found = [_tensor_path(launch, work.TENSOR + name, uses) for name, uses in by_type.items()]
    for name, path in launch.once(work.scalar_paths).items():
        if path.ops:
            peak = peaks.float_peak(launch, name)
            found.append(Path(name, path.ops, peak.ops_per_cycle * sm_cycles_per_second(launch) if peak else None))
    return found


def _tensor_path(launch: Launch, name: str, uses: list[Use]) -> Path:
    """Each form takes its share of the time at its own peak. The first has the most ops."""
    ops = None if any(use.ops is None for use in uses) else sum(use.ops or 0 for use in uses)
    pcts = [rate.pct for use in uses if (rate := rates.rate(launch, use))]
    peak = 100 * ops / launch.seconds / sum(pcts) if ops and len(pcts) == len(uses) else None
    form = uses[0].form
    return Path(name, ops, peak, form.family and form.family + " sparse" * bool(form.sparse))


def evident_path(launch: Launch) -> Path | None:
    """The one nearest to its peak, unless it is incidental."""
    path = max(launch.once(paths), key=lambda path: path.least_seconds, default=None)
    issuing = loads.instructions(launch) / loads.issue_rate(launch) if launch.value(units.ISSUE) else launch.seconds
    return path if path and path.least_seconds >= _INCIDENTAL * issuing else None
