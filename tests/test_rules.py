"""The rules' own entry points, run over saved reports against a stand-in for ncu's rule API."""

import pytest

from sassline_core.hardware.metrics import DURATION_NS
from sassline_core.host import registry
from sassline_core.host.output import added_metrics, shown
from sassline_core.host.registry import ANALYSES
from sassline_core.host.rule import Relay
from sassline_core.launch.launch import Launch
from stand_in import MarkerKind, MsgType, applied
from support import edited
from tools.recorded import ROOT, WORKLOADS, launch

LEVELS = {"ok": MsgType.OK, "advice": MsgType.OPTIMIZATION, "warning": MsgType.WARNING}
MARKER_LEVELS = {1: MsgType.OK, 4: MsgType.OPTIMIZATION, 2: MsgType.WARNING}
"""A report numbers a marker's levels otherwise than a message's."""


def rule(key):
    return ROOT / "rules" / f"sassline_{key}.py"


def saved_metric(metric):
    count = metric.num_instances() if metric.has_correlation_ids() else 0
    return metric.value(), [(metric.correlation_ids().value(n), metric.value(n)) for n in range(count)]


def saved_message(result):
    message = dict(result["rule_message"])
    if speedup := result.get("speedup_estimation"):
        message["speedup"] = (speedup["type"], speedup["speedup"])
    for table in result.get("result_tables", ()):
        message["table"] = (table["title"], table["headers"], [list(row) for row in zip(*table["data"], strict=True)])
    return message


def saved_marker(marker):
    place = marker["source_location"].values() if "source_location" in marker else [marker["source_address"]]
    return (marker["kind"], MARKER_LEVELS[marker["message_type"]], marker["message"], *place)


def test_the_stand_in_reads_saves_and_refuses_what_ncu_did_on_a_gpu():
    action = launch("probe", "transpose").action
    ours = applied(WORKLOADS / "probe" / "probe.py", action)
    names = [name for name in action.metric_names() if name.startswith(("probe__", "misused__"))]
    assert ours.metrics == {name: saved_metric(action.metric_by_name(name)) for name in names}
    assert ours.messages == list(map(saved_message, action.rule_results_as_dicts()))
    assert ours.markers == list(map(saved_marker, action.source_markers()))


@pytest.mark.parametrize(
    ("report", "kernel"),
    [
        ("integer", "transpose"),
        ("integer-advice", "division_before"),
        ("integer-basic", "lcg32"),
        ("occupancy", "register_limited"),
        ("mma", "int4_emulated"),
        ("mma", "mma_not_taken"),
        ("markup", "markup"),
    ],
)
def test_a_rule_sends_all_that_a_saved_report_shows(report, kernel):
    recorded = launch(report, kernel)
    for key, analysis in ANALYSES.items():
        if not analysis.identifier:
            continue
        sent, offline = applied(rule(key), recorded.action), Launch(recorded.action)
        outcome = analysis.run(offline)
        findings = list(map(shown, outcome.view.findings))
        assert [(m["title"], m["message"], m["type"]) for m in sent.messages] == [
            (finding.title, finding.text, LEVELS[finding.level]) for finding in findings
        ]
        for message, finding in zip(sent.messages, findings, strict=True):
            assert message.get("speedup", (0, 0))[1] == (finding.time_saved_pct or 0)
            assert message.get("table", (0, 0, []))[2] == [list(row) for row in (finding.table or (0, 0, ()))[2]]
        on_sass = [marker[-1] for marker in sent.markers if marker[0] == MarkerKind.SASS]
        assert on_sass == [marker.pc for finding in findings for marker in finding.markers]
        drawn = {name: dict(instances) or value for name, (value, instances) in sent.metrics.items()}
        assert drawn == {name: value or 0 for name, value in added_metrics(analysis, offline, outcome).items()}


def test_the_source_page_gets_its_column_in_address_order_and_the_emulated_line():
    sent = applied(rule("mma"), launch("mma", "int4_emulated").action)
    total, column = sent.metrics["sassline__mma_tensor_ops"]
    assert total == sum(ops for _, ops in column) > 0
    assert column == sorted(column)
    ((*_, file, line),) = (marker for marker in sent.markers if marker[0] == MarkerKind.SOURCE)
    assert file.endswith("mma.cu")
    assert "s4" in "".join((WORKLOADS / "mma.cu").read_text().splitlines()[line - 1 : line + 1]).lower()


def test_the_source_page_marks_a_hot_spot_and_what_it_waits_for_as_warnings():
    sent = applied(rule("verdict"), launch("ladder-gemm", "gemm_direct").action)
    on_source = {text.split()[0]: level for kind, level, text, *_ in sent.markers if kind == MarkerKind.SOURCE}
    assert on_source["Hot"] == on_source["The"] == MsgType.WARNING and MsgType.OPTIMIZATION in on_source.values()
    assert "TFLOP/s" in sent.messages[0]["message"]


def test_a_fault_becomes_a_message_since_ncu_would_show_none(monkeypatch):
    monkeypatch.setitem(ANALYSES, "bound", registry.BOUND._replace(measure=lambda _: 1 / 0))
    (message,) = applied(rule("bound"), launch("integer", "lcg32").action).messages
    assert (message["title"], message["type"]) == ("Internal error", MsgType.WARNING)
    assert "ZeroDivisionError" in message["message"]


def test_rules_share_their_work_on_one_launch_and_on_no_other():
    relay, recorded = Relay(), launch("integer", "lcg32")
    first = relay.pass_on(Launch(recorded.action), "integer")
    assert relay.pass_on(Launch(recorded.action), "mma") is first
    twin = relay.pass_on(Launch(recorded.action), "integer")
    assert twin is not first
    assert relay.pass_on(edited(recorded, {DURATION_NS.name: 1}), "mma") is not twin
