"""Each `_after` kernel of occupancy_advice.cu is its `_before` with the advice applied."""

import pytest

from sassline_core.hardware.occupancy import counters
from sassline_core.host.registry import OCCUPANCY
from sassline_core.launch.loads import loads
from sassline_core.launch.residency import read_shape
from support import edited, only
from tools.recorded import launch, launches

APPLIED = {
    "registers_chase": ("resources", "at most 40 registers, with __launch_bounds__(256, 6)"),
    "registers_crunch": ("resources", "at most 40 registers, with __launch_bounds__(256, 6)"),
    "shared_chase": ("resources", "at most 45,568 shared bytes"),
    "shared_stream": ("resources", "at most 57,344 shared bytes"),
    "carve_out": ("carve_out", "cudaFuncAttributePreferredSharedMemoryCarveout to 57"),
    "barriers": ("resources", "at most 12 barriers"),
    "one_warp_blocks": ("best_block", "64 threads per block"),
    "odd_blocks": ("best_block", "512 threads per block"),
    "tail": ("tail", "A grid of 1,056 or"),
    "small_grid": ("small_grid", "where 1,056 fit at once"),
    "short_blocks": ("launch_rate", "slots empty faster"),
}


def pair(name):
    return launch("occupancy-advice", f"{name}_before"), launch("occupancy-advice", f"{name}_after")


@pytest.mark.parametrize("name", APPLIED)
def test_the_advice_gave_the_occupancy_and_about_the_time_that_it_promised(name):
    (before, after), (key, words) = pair(name), APPLIED[name]
    outcome = OCCUPANCY.run(before)
    assert words in " ".join(finding.text for finding in outcome.view.findings)
    change = next((change for change in outcome.result.changes if change.kind == key), None)
    if change:
        assert OCCUPANCY.run(after).result.theoretical_pct == change.theoretical_pct
    saved = 100 * (1 - after.seconds / before.seconds)
    assert outcome.result.savings[key] == pytest.approx(saved, abs=7 if change else 25)
    assert outcome.result.matters == (saved > 5)


def test_a_tuned_gemm_at_low_occupancy_is_not_a_fault():
    gemms = [found for found in launches("libraries") if read_shape(found).registers > 160]
    assert len(gemms) == 4
    for found in gemms:
        outcome = OCCUPANCY.run(found)
        assert outcome.result.achieved_pct < 15
        assert outcome.result.matters is False
        assert "not a fault" in outcome.view.findings[0].text


def test_no_estimate_takes_a_unit_past_its_peak():
    for found in (*launches("occupancy-planted"), *launches("occupancy-random")):
        room = 100.001 - loads(found)[0].pct
        assert all(saved <= room for saved in OCCUPANCY.run(found).result.savings.values()), found.name


def test_a_saturated_sm_still_gains_from_idle_ones():
    outcome = OCCUPANCY.run(launch("occupancy-planted", "small_grid__crunch"))
    assert outcome.result.time_saved_pct["small_grid"] == pytest.approx(50, abs=5)


def test_a_higher_limit_is_worth_nothing_to_a_grid_that_is_all_resident():
    outcome = OCCUPANCY.run(launch("libraries", "csrmv_v3_kernel"))
    assert {change.time_saved_pct for change in outcome.result.changes} == {0}


def test_a_cut_that_would_spill_gets_no_estimate():
    found = edited(
        launch("occupancy-advice", "registers_chase_before"),
        {
            "launch__registers_per_thread": 200,
            "sm__maximum_warps_per_active_cycle_pct": 12.5,
            "sm__warps_active.avg.pct_of_peak_sustained_active": 12,
        },
    )
    outcome = OCCUPANCY.run(found)
    assert (outcome.result.changes[0].registers, outcome.result.changes[0].time_saved_pct) == (128, None)
    assert any("likely to spill" in finding.text for finding in outcome.view.findings)


def test_without_unit_loads_nothing_is_estimated():
    found = launch("occupancy", "shared_limited")
    outcome = OCCUPANCY.run(only(found, {metric.name: found.value(metric) for metric in counters.METRICS}))
    assert (outcome.result.matters, outcome.result.savings) == (None, {})
    assert "whether occupancy matters is unknown" in outcome.missing[0].reason
