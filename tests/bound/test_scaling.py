import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sassline_core.base.settings import Settings
from sassline_core.hardware import metrics, units
from sassline_core.host.registry import BOUND as ANALYSIS
from sassline_core.model import scaling
from sassline_core.model.curve import Curve
from sassline_core.model.trips import round_trips
from support import edited
from tools import sweeps
from tools.recorded import launch, launches
from tools.score.sms import covers, score


@pytest.mark.parametrize("recording", sweeps.UNSEEN.values())
def test_the_estimates_are_near_the_measured_needs_and_seldom_cost_15_percent(recording):
    found = score(sweeps.cases(recording))
    assert found.close >= 0.85 * found.scalable > 10
    assert found.too_slow <= 1 and found.worst_slowdown < 1.2 and found.mean_error < 7.5


def test_the_estimates_hold_on_the_ladders_rungs():
    found = score(sweeps.rungs())
    assert found.close >= 10 and found.scalable == 13 and found.too_slow <= 1


def test_one_pass_errs_toward_more_sms():
    cases = sweeps.cases("scaling-validation", "scaling-validation-quick")
    assert score(cases).worst_slowdown <= 1.15
    assert sum(map(covers, cases)) >= 0.9 * len(cases)


def test_a_second_report_refines_the_estimate():
    quick = ("scaling-validation", "scaling-validation-quick")
    alone, refined = sweeps.cases(*quick), sweeps.cases(*quick, second="scaling-validation-32sms")
    assert {case.bound.basis for case in refined} == {"two_reports"}
    assert score(refined).mean_error < score(alone).mean_error / 3
    assert score(refined).worst_slowdown <= 1.15


@pytest.mark.parametrize("kernel", ["scatter", "scatter_32_bytes", "atomic_far", "gather_deep"])
def test_scattered_accesses_need_few_sms_where_they_fill_less_of_a_faster_dram(kernel):
    """An H200's bus is 1.44 times as fast as an H100's, and its random accesses only 1.27 times."""
    recorded = launch("scaling-training" if kernel == "scatter" else "sharing-training", kernel)
    faster = {units.DRAM.name: recorded.need(units.DRAM) * 1.27 / 1.44}
    assert scaling.estimate(edited(recorded, faster)).fewest <= 32


@pytest.mark.parametrize(("rate", "value"), [("l2_latency", 600), ("dram_latency", 500), ("sm_read", 40)])
def test_a_gpu_that_is_calibrated_as_slower_needs_more_sms(rate, value):
    recorded = launch("scaling-h100", "read_wide") if rate == "sm_read" else launch("integer", "vector_add")
    slower = edited(recorded, {}, Settings(calibration={f"NVIDIA H100 80GB HBM3/{rate}": value}))
    assert scaling.estimate(slower).fewest > scaling.estimate(recorded).fewest


def test_the_fewest_sms_are_said_to_be_for_the_kernel_alone_with_what_it_leaves():
    stream, compute = (ANALYSIS.run(launch("scaling", name)) for name in ("copy_wide", "few_blocks"))
    assert stream.result.leaves_pct["dram"] < 15 < 40 < stream.result.leaves_pct["l2"]
    assert min(compute.result.leaves_pct.values()) > 95
    assert re.match(r"Alone, it needs .* leaves a neighbour \d+% of DRAM and \d+% of L2", stream.view.brief[1])


@pytest.mark.parametrize(
    ("report", "kernel", "per_warp"),
    [
        ("scaling", "copy_wide", 1),  # four loads, then four stores
        ("scaling", "gather", 2),
        ("scaling", "pointer_chase", 64),
        ("scaling", "fill_wide", 0),
        ("integer", "vector_add", 1),
        ("scaling-training", "read_4x4", 16),
        ("everyday-h100", "gemm_staged", 0),  # its generic loads read what was copied to shared memory
    ],
)
def test_round_trips_follow_the_source(report, kernel, per_warp):
    found = launch(report, kernel)
    assert round_trips(found).total == per_warp * found.need(metrics.stock("launch__thread_count")) / 32


def test_a_queue_that_does_not_bind_on_all_sms_still_needs_enough_of_them():
    queue = {"sm__inst_executed_pipe_adu.avg.pct_of_peak_sustained_elapsed": 70}
    assert scaling.estimate(edited(launch("scaling-h100", "copy_wide"), queue)).fewest >= 0.7 * 132 / 1.1


def test_barriers_follow_the_source():
    found = launch("everyday-h100", "blur_rows")
    assert round_trips(found).barriers == found.need(metrics.stock("launch__thread_count")) / 32


def test_a_green_context_report_predicts_the_whole_gpu():
    found = ANALYSIS.run(launch("integer-32sms", "lcg32"))
    assert found.result.gpu_sms == 132
    assert found.result.curve.seconds(132) == pytest.approx(launch("integer", "lcg32").seconds, rel=0.05)
    assert "extrapolated" in found.view.findings[1].text


def test_the_range_covers_a_long_block_wherever_it_starts():
    """By its source, 4,224 blocks, 8 to an SM, of which one sleeps ten times as long."""

    def needs(index):
        def waves(sms):
            return max(index // (8 * sms) + 10, -(-4224 // (8 * sms)))

        return next(sms for sms in range(8, 132, 8) if waves(sms) <= 1.1 * waves(132))

    found = ANALYSIS.run(launch("occupancy-planted", "uneven_blocks__one_straggler"))
    assert found.result.fewest_sms == needs(0)
    assert needs(4000) <= found.result.fewest_sms_range[1]
    assert f"if it starts last, allow {found.result.fewest_sms_range[1]}" in found.view.findings[1].text


def test_one_long_block_among_many_needs_few_sms():
    case = sweeps.Case("long_block", launch("remedies", "long_block"), sweeps.sweep("remedies")["long_block"])
    assert case.needs == 32 <= case.bound.fewest_sms <= 48
    assert covers(case)


def test_slowdown_is_given_for_every_multiple_of_eight():
    assert list(ANALYSIS.run(launch("scaling", "copy_wide")).result.slowdown) == list(range(8, 132, 8))


def test_a_larger_slowdown_allows_fewer_sms():
    def fewest(pct):
        return ANALYSIS.run(edited(launch("integer", "lcg32"), {}, Settings(slowdown_pct=pct))).result.fewest_sms

    assert [fewest(pct) for pct in (1, 40, 110, 10_000)] == [132, 96, 64, 8]


@pytest.mark.parametrize(
    ("cc", "sms", "start"),
    [(75, 40, [2, 4, 6]), (80, 108, [4, 6, 8]), (90, 132, [8, 16, 24]), (110, 20, [2, 4, 6]), (120, 6, [6])],
)
def test_sizes_are_those_that_a_green_context_can_have(cc, sms, start):
    sizes = scaling.grantable(cc, sms)
    assert (sizes[:3], sizes[-1]) == (start, sms)


def test_another_gpu_is_called_unvalidated():
    other = edited(
        launch("scaling", "copy_wide"), {"launch__sm_count": 114, "device__attribute_multiprocessor_count": 114}
    )
    outcome = ANALYSIS.run(other)
    assert outcome.result.validated is False
    assert "measure before relying on it" in outcome.view.findings[1].text


@pytest.mark.parametrize(
    ("sm_mhz", "gpc_mhz", "tensor_pct", "is_locked"),
    [
        (1590, 1590, 0, True),
        (1436, 1424, 45, True),
        (1533, 1537, 90, False),
        (1583, 1577, 54, False),
        (1600, 1979, 0, False),
    ],
)
def test_a_locked_clock_is_called_unvalidated(sm_mhz, gpc_mhz, tensor_pct, is_locked):
    """The clocks are those of H100 reports that were recorded with and without `--clock-control none`."""
    changes = {
        metrics.SM_CLOCK.name: sm_mhz * 1e6,
        metrics.GPC_CLOCK.name: gpc_mhz * 1e6,
        units.TENSOR.name: tensor_pct,
    }
    found = ANALYSIS.run(edited(launch("scaling", "copy_wide"), changes))
    assert (found.result.validated, found.result.unvalidated) == (
        (False, "locked_clock") if is_locked else (True, None)
    )
    assert ("--clock-control none" in found.view.findings[1].text) == is_locked


@pytest.mark.parametrize("report", ["kinds-range", "kinds-app-range"])
def test_a_range_of_several_kernels_gets_a_class_and_no_estimate(report):
    outcome = ANALYSIS.run(launches(report)[0])
    assert (outcome.result.class_, outcome.result.fewest_sms) == ("latency", None)
    assert "not for a range or graph" in outcome.missing[0].reason


def test_whole_waves_make_steps():
    waiting = Curve(264, 1, block_seconds=1.0, sm_seconds=0.0, shared_seconds=0.0, fixed_seconds=0.0)
    assert [waiting.seconds(sms) for sms in (132, 131, 88, 87)] == [2, 3, 3, 4]


@given(
    loads=st.lists(st.floats(0, 130), min_size=4, max_size=4),
    nanoseconds=st.floats(1, 1e12),
    blocks=st.integers(1, 2**40),
    sms=st.integers(1, 132),
    slowdown_pct=st.floats(0.01, 1000),
    second_nanoseconds=st.none() | st.floats(1, 1e12),
)
def test_any_counters_give_a_consistent_estimate(loads, nanoseconds, blocks, sms, slowdown_pct, second_nanoseconds):
    counters = (units.ISSUE, units.L1_DATA, units.L2_SECTORS, units.DRAM)
    changes = {"gpu__time_duration.sum": nanoseconds, "launch__grid_size": blocks, "launch__sm_count": sms}
    changes |= {counter.name: pct for counter, pct in zip(counters, loads, strict=True)}
    recorded = launch("scaling-quick", "copy_wide")
    changed = edited(recorded, changes, Settings(slowdown_pct=slowdown_pct))
    if second_nanoseconds and sms > 1:
        changed.companion = edited(
            recorded, {"gpu__time_duration.sum": second_nanoseconds, "launch__sm_count": sms // 2}
        )
    found = ANALYSIS.run(changed).result
    low, high = found.fewest_sms_range
    assert 8 <= low <= found.fewest_sms <= high <= 132
    assert found.curve.seconds(sms) == pytest.approx(nanoseconds / 1e9)
    assert found.slowdown.get(found.fewest_sms, 1) <= (1 + slowdown_pct / 100) * (1 + 1e-9)
