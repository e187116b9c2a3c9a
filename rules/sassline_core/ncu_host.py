"""Runs an analysis as an ncu rule: adds the metrics that its section draws, and sends its findings."""

from collections.abc import Mapping, Sequence

from sassline_core import settings
from sassline_core.analysis import Analysis
from sassline_core.findings import ADVICE, OK, WARNING, Finding, Marker, SourceLine
from sassline_core.launch import Launch
from sassline_core.records import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

UNKNOWN = "unknown"
_MESSAGE_TYPES = {OK: "OK", ADVICE: "OPTIMIZATION", WARNING: "WARNING"}


def inert(text: str) -> str:
    """The GUI renders a message as HTML and the command line prints it raw; both read `@kind:...@` links.

    A space after the opening character keeps it text in both.
    """
    for opener in ("<", "&"):
        text = text.replace(opener, opener + " ").replace(opener + "  ", opener + " ")
    for link in ("url", "sass", "source", "section"):
        text = text.replace(f"@{link}:", f"@ {link}:")
    return text


def by_source_line(markers: Sequence[Marker]) -> dict[SourceLine, str]:
    return {marker.source: marker.text for marker in reversed(markers) if marker.source}


def apply(nv_rules: "Any", handle: object, analysis: Analysis, header: Sequence[str]) -> None:
    """`header` has the keys of the section's header, which must all get a value or ncu warns."""
    context = nv_rules.get_context(handle)
    host = _Host(nv_rules, context.frontend(), context.range_by_idx(0).action_by_idx(0), analysis)
    try:
        host.run(header)
    except Exception as error:  # ncu would print a traceback, or nothing
        text = f"sassline failed on this launch ({type(error).__name__}: {error}). Please report it."
        host.send(Finding("Internal error", text, WARNING))


class _Host:
    def __init__(self, nv_rules: "Any", frontend: "Any", action: "Any", analysis: Analysis) -> None:
        self.nv_rules, self.frontend, self.action, self.analysis = nv_rules, frontend, action, analysis

    def run(self, header: Sequence[str]) -> None:
        launch = Launch(self.action, settings.of_pack())
        outcome = self.analysis.run(launch)
        values = {**dict.fromkeys(header), **outcome.view.values}
        for key, value in values.items():
            if value is not None or key in header:
                self._add_value(key, UNKNOWN if value is None else value)
        for key, bars in outcome.view.series.items():
            self._add_instances(key, bars)
        if self.analysis.columns and outcome.result is not None:
            for key, column in self.analysis.columns(launch).items():
                self._add_instances(key, column)
        for finding in outcome.view.findings:
            self.send(finding)

    def send(self, finding: Finding) -> None:
        frontend = self.frontend
        level = self._constant("MsgType", _MESSAGE_TYPES[finding.level], "MsgType_MSG_")
        message = frontend.message(level, inert(finding.text), finding.title)
        if finding.time_saved_pct:
            frontend.speedup(message, self.nv_rules.IFrontend.SpeedupType_GLOBAL, finding.time_saved_pct)
        if (table := finding.table) and table.rows and hasattr(frontend, "generate_table"):
            rows = [[inert(cell) for cell in row] for row in table.rows]
            frontend.generate_table(message, list(table.header), rows, {"title": table.title})
        on_sass, on_source = (self._constant("MarkerKind", kind, "MarkerKind_") for kind in ("SASS", "SOURCE"))
        for marker in finding.markers:
            frontend.source_marker(inert(marker.text), marker.pc, on_sass, level)
        for source, text in by_source_line(finding.markers).items():
            frontend.source_marker(inert(text), source.line, on_source, source.file, level)

    def _constant(self, enum: str, member: str, prefix: str) -> object:
        """Newer ncu has enums where older ncu has prefixed constants."""
        if hasattr(self.nv_rules, enum):
            return getattr(getattr(self.nv_rules, enum), member)
        return getattr(self.nv_rules.IFrontend, prefix + member)

    def _add_value(self, key: str, value: float | str) -> None:
        kinds, metric = self.nv_rules.IMetric, self.action.add_metric(self.analysis.metric_name(key))
        if isinstance(value, str):
            metric.set_string(kinds.ValueKind_STRING, value)
        elif isinstance(value, int):
            metric.set_uint64(kinds.ValueKind_UINT64, value)
        else:
            metric.set_double(kinds.ValueKind_DOUBLE, value)

    def _add_instances(self, key: str, values: Mapping[str, float] | Mapping[int, float]) -> None:
        kinds, metric = self.nv_rules.IMetric, self.action.add_metric(self.analysis.metric_name(key))
        labels = metric.mutable_correlation_ids()
        for index, (label, value) in enumerate(values.items()):
            metric.set_double(index, kinds.ValueKind_DOUBLE, float(value))
            if isinstance(label, str):
                labels.set_string(index, kinds.ValueKind_STRING, label)
            else:
                labels.set_uint64(index, kinds.ValueKind_UINT64, label)
        metric.set_double(kinds.ValueKind_DOUBLE, float(sum(values.values())))
