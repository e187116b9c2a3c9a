"""What the verdict says with fewer counters, and that the other sections agree with it."""

import pytest

from sassline_core.hardware.metrics import EXECUTED_CODE
from sassline_core.host.registry import ANALYSES, OCCUPANCY, VERDICT
from sassline_core.launch import accesses
from sassline_core.present.findings import ADVICE
from support import edited, only
from tools.recorded import launch, launches, report_path

OF_OCCUPANCY = {"small_grid", "tail", "occupancy", "partial_warps", "short_blocks", "uneven_warps"}


def said(outcome):
    return " ".join(finding.text for finding in outcome.view.findings)


@pytest.mark.parametrize("report", ["integer-basic", "integer-quick"])
def test_with_fewer_counters_it_names_what_it_could_not_look_for(report):
    outcome = VERDICT.run(launch(report, "lcg32"))
    assert outcome.result.changes == ()
    assert {"uncoalesced", "bank_conflicts", "division", "divergence"} <= set(outcome.result.unchecked)
    assert not OF_OCCUPANCY & set(outcome.result.unchecked)
    assert "could not look for uncoalesced" in outcome.missing[0].reason
    assert "sassline profile" in outcome.missing[0].collect_with
    assert "othing" not in said(outcome) + outcome.view.headline


def test_code_alone_rules_out_the_memory_that_it_never_touched():
    found = edited(launch("fixes", "transpose_before"), dict.fromkeys(metric.name for metric in accesses.METRICS))
    assert VERDICT.run(found).result.unchecked == ("uncoalesced", "narrow_accesses", "data_reuse", "work_per_thread")


def test_queued_atomics_limit_a_launch_whose_code_is_unknown():
    found = edited(launch("fixes", "total_before"), dict.fromkeys(metric.name for metric in EXECUTED_CODE))
    result = VERDICT.run(found).result
    assert (result.limit, result.changes) == ("l2_slice", ())
    assert "atomic_contention" in result.unchecked


def test_without_loads_there_is_no_verdict():
    outcome = VERDICT.run(only(launch("fixes", "transpose_before"), {}))
    assert outcome.result is None
    assert "no throughput of any unit" in outcome.missing[0].reason


@pytest.mark.parametrize(
    ("kernel", "limit"),
    [
        ("transpose_before", "l2"),
        ("rows_before", "l1"),
        ("total_before", "l2_slice"),
        ("grid_before", "idle_sms"),
        ("bytes_before", "launch_rate"),
        ("reserve_before", "latency"),
        ("bucket_before", "dram"),
    ],
)
def test_the_limit(kernel, limit):
    assert VERDICT.run(launch("fixes", kernel)).result.limit == limit


def test_a_kernel_that_no_unit_limits_is_told_what_it_waits_on():
    streaming = VERDICT.run(launch("fixes", "reserve_before"))
    assert streaming.result.waits_pct["memory"] > 80
    assert "stall on global memory" in said(streaming)
    at_barriers = VERDICT.run(launch("occupancy", "barrier_limited")).result.waits_pct
    assert len(at_barriers) > 5
    assert at_barriers["memory"] < 5
    assert sum(at_barriers.values()) <= 100.001


@pytest.mark.parametrize("report", ["fixes", "mma", "occupancy", "occupancy-basic", "libraries", "triton"])
def test_only_the_verdict_advises_and_occupancy_agrees_with_it(report):
    for found in launches(report):
        for analysis in ANALYSES.values():
            findings = analysis.run(found).view.findings
            if analysis.key not in ("verdict", "bound"):
                assert not any(finding.level == ADVICE or finding.time_saved_pct for finding in findings)
                assert "can be gained" not in " ".join(finding.text for finding in findings)
        occupancy = OCCUPANCY.run(found).result
        theirs = [change.saves_pct for change in VERDICT.run(found).result.changes if change.cause in OF_OCCUPANCY]
        assert bool(occupancy.matters) == bool(theirs)
        assert all(saved <= max(theirs, default=5) for saved in occupancy.savings.values())


def test_occupancy_does_not_make_light_of_what_limits_the_kernel(sassline):
    screen = " ".join(sassline("report", report_path("fixes"), "-k", "bytes_before").out.split())
    assert "Limited by the rate at which blocks start" in screen
    assert "Main cause: launch rate." in screen
