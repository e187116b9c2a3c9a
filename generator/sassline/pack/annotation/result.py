"""Puts into one saved result what the pack's rules add to it inside ncu."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from google.protobuf import text_format

from sassline.inputs.schema import RESULTS
from sassline.pack.annotation.schema import message_class
from sassline.pack.generate import section_files
from sassline.pack.specs import SECTIONS
from sassline_core.host.analysis import Analysis
from sassline_core.host.output import Added, added_metrics, by_source_line, marker_level, shown
from sassline_core.launch.launch import Launch
from sassline_core.present.findings import ADVICE, OK, WARNING, Finding, Table

_LEVELS = {OK: "Ok", ADVICE: "Optimization", WARNING: "Warning"}
_OUR_IDENTIFIERS, _OUR_METRICS = "Sassline", "sassline__"


class Names:
    """The report's one table of metric names, which results refer to by position."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._written = list(names), 0
        self._ours = {name: n for n, name in enumerate(names) if name.startswith(_OUR_METRICS)}
        self.stale = {n for n, name in enumerate(names) if name.startswith(_OUR_METRICS)}

    def position(self, name: str) -> int:
        if name not in self._ours:
            self._ours[name] = len(self._names)
            self._names.append(name)
        return self._ours[name]

    def take_unwritten(self) -> list[str]:
        start, self._written = self._written, len(self._names)
        return self._names[start:]


def annotated(kind: str, message: bytes, launch: Launch, names: Names) -> bytes:
    result = message_class(RESULTS[kind][0]).FromString(message)
    _drop_earlier_results(result, names)
    result.Sections.extend(_sections())
    for section in SECTIONS:
        analysis, outcome = section.analysis, section.analysis.run(launch)
        for name, value in added_metrics(analysis, launch, outcome).items():
            result.MetricResults.add(NameId=names.position(name), **_metric(value))
        result.RuleResults.add(**_rule_result(analysis, list(map(shown, outcome.view.findings))))
    return bytes(result.SerializeToString())


def _drop_earlier_results(result: Any, names: Names) -> None:
    def drop(items: Any, positions: list[int]) -> None:
        for position in reversed(positions):
            del items[position]

    if names.stale:
        drop(result.MetricResults, [n for n, item in enumerate(result.MetricResults) if item.NameId in names.stale])
    for items in (result.Sections, result.RuleResults):
        drop(items, [n for n, item in enumerate(items) if item.Identifier.startswith(_OUR_IDENTIFIERS)])


@cache
def _sections() -> list[Any]:
    files = [file for section in SECTIONS for file in section_files(section, with_counters=False, default_page=True)]
    return [text_format.Parse(file.text, message_class("Section")()) for file in files]


def _value(value: float | str) -> dict[str, float | str]:
    field = "StringValue" if isinstance(value, str) else "Uint64Value" if isinstance(value, int) else "DoubleValue"
    return {field: value}


def _metric(value: Added) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        return {"MetricValue": _value(value)}
    instances = [{"CorrelationId": _value(label), "ElementValue": _value(float(n))} for label, n in value.items()]
    return {"MetricValue": _value(float(sum(value.values()))), "MetricValueList": instances}


def _rule_result(analysis: Analysis, findings: Sequence[Finding]) -> dict[str, Any]:
    return {
        "Identifier": analysis.identifier,
        "SectionIdentifier": analysis.identifier,
        "DisplayName": analysis.title,
        "Body": {"Items": [_item(finding, number) for number, finding in enumerate(findings, 1)]},
        "SourceMarkers": [marker for finding in findings for marker in _markers(finding)],
    }


def _item(finding: Finding, number: int) -> dict[str, Any]:
    message = {"Id": number, "Name": finding.title, "Message": finding.text, "Type": _LEVELS[finding.level]}
    item: dict[str, Any] = {"Message": message}
    if finding.time_saved_pct:
        item["Speedup"] = {"SpeedupType": "Global", "Value": finding.time_saved_pct}
    if finding.table:
        item["RuleTables"] = [_table(finding.table)]
    return item


def _table(table: Table) -> dict[str, Any]:
    columns = [
        {"Name": name, "Type": "String", "Size": len(cells), "StringData": cells}
        for name, *cells in zip(table.header, *table.rows, strict=True)
    ]
    return {"Config": {"Title": table.title}, "Columns": columns}


def _markers(finding: Finding) -> list[dict[str, Any]]:
    level = _LEVELS[marker_level(finding)]
    on_sass = [{"Kind": "SASS", "Address": marker.pc, "Tooltip": marker.text} for marker in finding.markers]
    on_source = [
        {"Kind": "Source", "FileName": source.file, "LineNumber": source.line, "Tooltip": text}
        for source, text in by_source_line(finding.markers).items()
    ]
    return [{**marker, "Type": level} for marker in on_sass + on_source]
