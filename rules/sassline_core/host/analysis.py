"""Runs an analysis and then its view, the same inside ncu and on a saved report."""

import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType

from sassline_core.base.errors import COLLECT, Missing, Unavailable, describe
from sassline_core.base.records import TYPE_CHECKING, Record
from sassline_core.hardware.chips import CHIPS, dotted
from sassline_core.hardware.metrics import CC_MAJOR, DURATION_NS, Metric
from sassline_core.launch.launch import Launch
from sassline_core.present.figures import Figure, header_values
from sassline_core.present.findings import NOT_MEASURED, OK, WARNING, Finding, View

if TYPE_CHECKING:
    from typing import Any

_FAILED = "profiling failed for this launch: ncu saved NaN for its counters, and said why while it ran"


class Outcome(Record):
    result: tuple[object, ...] | None
    """A record whose fields are the JSON interface. A trailing underscore is dropped from a name, and
    the fields that a record lists as `left_out` are absent."""
    view: View
    missing: tuple[Missing, ...] = ()


class Analysis(Record):
    key: str
    """Its name in the JSON and in the metrics that its rule adds."""
    identifier: str
    """Of its section and of its rule."""
    title: str
    metrics: tuple[Metric, ...]
    """Its section collects exactly these."""
    measure: "Callable[[Launch], tuple[Any, Sequence[Missing]]]"
    view: "Callable[..., View]"
    figures: tuple[Figure, ...]
    columns: Callable[[Launch], Mapping[str, Mapping[int, float]]] | None = None
    """Values by PC for the Source page."""
    column_labels: Mapping[str, str] = MappingProxyType({})
    context: Callable[[Launch], object] | None = None
    """What its view takes from other analyses, after the result."""

    def metric_name(self, key: str) -> str:
        return f"sassline__{self.key}_{key}"

    def run(self, launch: Launch) -> Outcome:
        """Whatever is missing becomes a finding that says how to collect it."""
        if launch.value(CC_MAJOR) is not None and launch.cc not in CHIPS:
            reason = f"compute capability {dotted(launch.cc)} is not supported"
            return unanswered("unsupported GPU", Missing(self.key, reason, None))
        try:
            result, missing = launch.once(self.measure)
        except Unavailable as error:
            result, missing = None, [Missing(self.key, str(error), error.collect_with or COLLECT)]
        headline = "not measured"
        if missing and has_failed(launch):
            headline, missing = "profiling failed", [Missing(self.key, _FAILED, None)]
        if result is None:
            return unanswered(headline, *missing)
        view = self.view(result, self.context(launch)) if self.context else self.view(result)
        values = {**view.values, **header_values(self.figures, result)}
        findings = view.findings + _notes(missing, OK, view.is_answered)
        return Outcome(result, view._replace(findings=findings, values=values), tuple(missing))


def unanswered(headline: str, *missing: Missing) -> Outcome:
    return Outcome(None, View(headline, _notes(missing, WARNING)), missing)


def has_failed(launch: Launch) -> bool:
    """A time that was not asked for is absent. One that ncu could not collect is NaN."""
    time = launch.action.metric_by_name(DURATION_NS.name)
    return time is not None and time.has_value() and math.isnan(time.as_double())


def _notes(missing: Sequence[Missing], level: str, detail: bool = False) -> tuple[Finding, ...]:
    return tuple(Finding(NOT_MEASURED, describe(gap), level, detail=detail) for gap in missing)
