"""The waterfall of launches given by their numbers alone: users' questions, and random ones."""

import math
import re
from types import SimpleNamespace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Shape, fit
from sassline_core.host.registry import OCCUPANCY
from sassline_core.launch.launch import Launch
from sassline_core.present.findings import WARNING


def analysed(cc, sms, grid, threads, registers, shared=0, **measured):
    numbers = {
        "device__attribute_compute_capability_major": cc // 10,
        "device__attribute_compute_capability_minor": cc % 10,
        "device__attribute_multiprocessor_count": sms,
        "launch__grid_size": grid,
        "launch__block_size": threads,
        "launch__registers_per_thread": registers,
        "launch__shared_mem_per_block_static": shared,
        "launch__shared_mem_per_block_dynamic": 0,
        **measured,
    }

    def metric_by_name(name):
        number = numbers.get(name)
        return None if number is None else SimpleNamespace(has_value=lambda: True, as_double=lambda: float(number))

    return OCCUPANCY.run(Launch(SimpleNamespace(metric_by_name=metric_by_name)))


def warps(per_cycle):
    return {"sm__warps_active.avg.per_cycle_active": per_cycle}


def said(outcome):
    return " ".join(finding.text for finding in outcome.view.findings if not finding.detail)


def test_how_93_percent_on_a_gtx_1650_is_computed():
    outcome = analysed(75, 14, 4096, 256, 16, **warps(0.9304 * 32))
    assert "sm__warps_active.avg.per_cycle_active / 32 = 29.77 / 32 = 93.04%" in said(outcome)
    assert sum(outcome.result.losses_pct.values()) == pytest.approx(6.96)
    assert "Collect it with: ncu --set basic --metrics sm__ctas_active.avg" in said(outcome)


def test_38_registers_halve_a_block_of_1024_threads():
    outcome = analysed(70, 80, 1024, 1024, 38, **warps(25.87))
    occupancy = outcome.result
    assert (occupancy.theoretical_pct, round(occupancy.achieved_pct, 2), occupancy.waves) == (50, 40.42, 12.8)
    assert occupancy.block_limits == {"block_limit": 32, "registers": 1, "block_size": 2}
    assert (occupancy.main_cause, occupancy.losses_pct["registers"]) == ("registers", 50)
    assert "38 registers per thread, allocated as 40" in said(outcome)
    assert "at most 32 registers, with __launch_bounds__(1024, 2): 2 blocks per SM, 100%" in said(outcome)


def test_the_tail_explains_part_of_84_percent_and_the_rest_is_unexplained():
    outcome = analysed(70, 80, 1156, 1024, 31, 4096, **warps(53.77))
    occupancy = outcome.result
    assert occupancy.theoretical_pct == 100
    assert occupancy.achieved_pct == pytest.approx(84.01, abs=0.01)
    assert occupancy.block_limits == {"block_limit": 32, "registers": 2, "shared_memory": 24, "block_size": 2}
    # The last 36 blocks each have an SM to themselves, so 36 slots of active SMs are empty while 1156 blocks run.
    assert occupancy.losses_pct["tail"] == pytest.approx(84.01 * 36 / 1156, abs=0.01)
    assert occupancy.main_cause == "unexplained"
    assert "sm__ctas_active" in outcome.missing[0].collect_with


def test_achieved_above_theoretical_is_called_inconsistent():
    outcome = analysed(75, 30, 10_000, 1024, 29, **warps(33.5))
    assert outcome.result[:6] == (100, 100 * 33.5 / 32, None, None, None, None)
    assert outcome.view.findings[0].level == WARNING
    assert "inconsistent" in outcome.view.findings[0].text
    assert "above theoretical" in outcome.missing[0].reason
    assert min(outcome.view.series["waterfall"].values()) >= 0


def test_a_limit_stands_when_the_counters_are_slightly_above_it():
    occupancy = analysed(70, 80, 1024, 1024, 38, **warps(32.02)).result
    assert (occupancy.losses_pct, occupancy.main_cause) == (None, "registers")


@pytest.mark.parametrize(
    ("achieved", "elapsed", "cause"),
    [(63.9, 100_500, None), (61, 100_500, "unexplained"), (63.9, 20_000, "launch_rate")],
)
def test_launch_overhead_is_the_main_cause_only_where_nothing_else_is_lost(achieved, elapsed, cause):
    active = elapsed - (4000 if cause == "launch_rate" else 500)
    cycles = {"sm__cycles_active.avg": active, "sm__cycles_active.max": active, "sm__cycles_elapsed.avg": elapsed}
    assert analysed(90, 132, 1056, 256, 16, **warps(achieved), **cycles).result.main_cause == cause


@st.composite
def any_launch(draw):
    """The counters need not agree with each other, as those of different replays do not."""
    shape = Shape(draw(st.sampled_from(sorted(CHIPS))), draw(st.integers(1, 1024)), draw(st.integers(16, 128)))
    held = fit(shape)
    assume(held.blocks)
    elapsed, share = draw(st.floats(100, 1e10)), st.floats(0.001, 1.1)

    def maybe(scale):
        return scale * draw(share) if draw(st.integers(0, 4)) else None

    measured = {
        "sm__warps_active.avg.pct_of_peak_sustained_active": held.occupancy_pct * draw(st.floats(0.001, 1)),
        "sm__cycles_elapsed.avg": elapsed,
        "sm__cycles_active.avg": maybe(elapsed),
        "sm__cycles_active.max": maybe(elapsed),
        "sm__ctas_active.avg": maybe(elapsed * held.blocks),
        "sm__inst_executed.avg.pct_of_peak_sustained_elapsed": maybe(100),
        "dram__cycles_active.avg.pct_of_peak_sustained_elapsed": maybe(100),
        "launch__cluster_size": draw(st.sampled_from([0, 0, 2, 16])),
        "launch__cluster_max_active": draw(st.integers(0, 600)),
    }
    grid = draw(st.integers(1, 5000) | st.integers(1, 2**40))
    return analysed(shape.cc, draw(st.integers(1, 200)), grid, shape.threads, shape.registers, **measured)


@settings(max_examples=500)
@given(any_launch())
def test_the_steps_sum_exactly_and_none_is_negative(outcome):
    occupancy = outcome.result
    losses, idle = occupancy.losses_pct, occupancy.idle_losses_pct or {}
    assert losses.keys() <= set(causes.OF_THE_KERNEL)
    assert min([*losses.values(), *idle.values()]) >= 0
    assert sum(losses[cause] for cause in causes.SM_LIMITS) == pytest.approx(100 - occupancy.theoretical_pct)
    assert sum(losses.values()) == pytest.approx(100 - occupancy.achieved_pct, abs=1e-9)
    if occupancy.device_pct is not None:
        assert sum(idle.values()) == pytest.approx(occupancy.achieved_pct - occupancy.device_pct, abs=1e-9)
    assert all(0 <= saved <= 100 for saved in occupancy.savings.values())

    level = 100
    for label, value in list(outcome.view.series["waterfall"].items())[1:]:
        level += min(value, 0)
        assert (value < 0) == label.startswith("-")
        assert label.startswith("-") or math.isclose(level, value, abs_tol=1e-9)
    assert not re.search(r"\b(None|nan|inf)\b", " ".join(finding.text for finding in outcome.view.findings))
