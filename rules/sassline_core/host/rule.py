"""Runs an analysis as an ncu rule: adds the metrics that its section draws, and sends its findings."""

import gc
from collections.abc import Mapping

from sassline_core.base import settings
from sassline_core.base.records import TYPE_CHECKING
from sassline_core.hardware import metrics
from sassline_core.host.output import Added, added_metrics, by_source_line, marker_level, shown
from sassline_core.host.registry import ANALYSES
from sassline_core.launch.launch import Launch
from sassline_core.present.findings import ADVICE, OK, WARNING, Finding

if TYPE_CHECKING:
    from typing import Any

_MESSAGE_TYPES = {OK: "OK", ADVICE: "OPTIMIZATION", WARNING: "WARNING"}


class Relay:
    """ncu hands one launch to each rule in turn, so the later rules can take over what the first has worked out."""

    def __init__(self) -> None:
        self._launch: Launch | None = None
        self._marks: object = None
        self._rules: set[str] = set()

    def pass_on(self, fresh: Launch, rule: str) -> Launch:
        """Two short launches can take the very same time, but no rule gets one launch twice."""
        timing = tuple(map(fresh.value, metrics.TIMING))
        marks = (fresh.name, timing, fresh.value(metrics.WARPS_BY_PC), fresh.settings)
        if self._launch is None or None in timing or marks != self._marks or rule in self._rules:
            self._launch, self._marks, self._rules = fresh, marks, set()
        self._launch.action = fresh.action
        self._rules.add(rule)
        return self._launch


_relay = Relay()


def apply(nv_rules: "Any", handle: object, key: str) -> None:
    analysis, context = ANALYSES[key], nv_rules.get_context(handle)
    host = _Host(nv_rules, context.frontend(), context.range_by_idx(0).action_by_idx(0))
    gc.disable()  # A long listing is many objects that all stay alive, and collections keep rescanning them.
    try:
        launch = _relay.pass_on(Launch(host.action, settings.of_pack()), analysis.key)
        outcome = analysis.run(launch)
        for name, value in added_metrics(analysis, launch, outcome).items():
            host.add(name, value)
        for finding in outcome.view.findings:
            host.send(shown(finding))
    except Exception as error:  # ncu would print a traceback, or nothing
        text = f"sassline failed on this launch ({type(error).__name__}: {error}). Please report it."
        host.send(shown(Finding("Internal error", text, WARNING)))
    finally:
        gc.enable()


class _Host:
    def __init__(self, nv_rules: "Any", frontend: "Any", action: "Any") -> None:
        self.nv_rules, self.frontend, self.action = nv_rules, frontend, action

    def send(self, finding: Finding) -> None:
        frontend = self.frontend
        message = frontend.message(self._level(finding.level), finding.text, finding.title)
        if finding.time_saved_pct:
            frontend.speedup(message, self.nv_rules.IFrontend.SpeedupType_GLOBAL, finding.time_saved_pct)
        if (table := finding.table) and hasattr(frontend, "generate_table"):
            frontend.generate_table(message, list(table.header), list(map(list, table.rows)), {"title": table.title})
        on_sass, on_source = (self._constant("MarkerKind", kind, "MarkerKind_") for kind in ("SASS", "SOURCE"))
        level = self._level(marker_level(finding))
        for marker in finding.markers:
            frontend.source_marker(marker.text, marker.pc, on_sass, level)
        for source, text in by_source_line(finding.markers).items():
            frontend.source_marker(text, source.line, on_source, source.file, level)

    def _level(self, level: str) -> object:
        return self._constant("MsgType", _MESSAGE_TYPES[level], "MsgType_MSG_")

    def _constant(self, enum: str, member: str, prefix: str) -> object:
        """Newer ncu has enums where older ncu has prefixed constants."""
        if hasattr(self.nv_rules, enum):
            return getattr(getattr(self.nv_rules, enum), member)
        return getattr(self.nv_rules.IFrontend, prefix + member)

    def add(self, name: str, value: Added) -> None:
        metric = self.action.add_metric(name)
        if isinstance(value, Mapping):
            labels = metric.mutable_correlation_ids()
            for index, (label, number) in enumerate(value.items()):
                self._set(metric, float(number), index)
                self._set(labels, label, index)
            value = float(sum(value.values()))
        self._set(metric, value)

    def _set(self, metric: "Any", value: object, *instance: int) -> None:
        kinds = self.nv_rules.IMetric
        if isinstance(value, str):
            metric.set_string(*instance, kinds.ValueKind_STRING, value)
        elif isinstance(value, int):
            metric.set_uint64(*instance, kinds.ValueKind_UINT64, value)
        else:
            metric.set_double(*instance, kinds.ValueKind_DOUBLE, value)
