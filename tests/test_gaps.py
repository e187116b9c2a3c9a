"""What a report holds in another form is known, and a gap names its real cause."""

import math

import pytest

from sassline.program.application import application
from sassline.run.results import analyse_launch, record
from sassline_core.host.registry import MMA, OCCUPANCY
from support import edited, only
from tools.recorded import launch


@pytest.mark.parametrize(
    ("counters", "achieved", "filled"),
    [
        ({"sm__warps_active.avg": 16_000, "sm__cycles_elapsed.avg": 1000}, None, 25),
        ({"sm__warps_active.sum": 132 * 16_000, "sm__cycles_elapsed.sum": 132_000}, None, 25),
        ({"sm__warps_active.avg.per_cycle_elapsed": 16}, None, 25),
        ({"sm__warps_active.avg.pct_of_peak_sustained_elapsed": 25}, None, 25),
        ({"sm__warps_active.avg": 16_000, "sm__cycles_active.avg": 500}, 50, None),
        ({"sm__warps_active.avg": 16_000, "sm__cycles_active.sum": 66_000, "gpc__cycles_elapsed.max": 1000}, 50, 25),
    ],
)
def test_occupancy_comes_from_any_form_of_the_warp_counter(counters, achieved, filled):
    result = OCCUPANCY.run(only(launch("integer", "lcg32"), counters)).result
    assert (result.achieved_pct, result.device_pct) == (achieved, filled)


@pytest.mark.parametrize("blocks", [64, 132, 250])
def test_a_limit_that_a_grid_never_reaches_is_not_the_main_cause(blocks):
    """Two blocks of 8 warps fit, of a possible eight, and every block stays to the end."""
    counters = {
        "launch__grid_size": blocks,
        "launch__block_size": 256,
        "launch__registers_per_thread": 128,
        "sm__warps_active.avg.per_cycle_active": 8 * max(1, blocks / 132),
        "sm__cycles_active.avg": 1e6 * min(1, blocks / 132),
        "sm__cycles_elapsed.avg": 1e6,
    }
    result = OCCUPANCY.run(only(launch("integer", "lcg32"), counters)).result
    assert (result.limiters, result.losses_pct["registers"], result.main_cause) == (("registers",), 75, "small_grid")


@pytest.mark.parametrize("keeps_its_shape", [False, True])
def test_a_failed_launch_says_so_and_asks_for_no_other_counters(keeps_its_shape):
    found = launch("integer-basic", "lcg32")
    stay = ("device__", "launch__") if keeps_its_shape else ("device__",)
    failed = edited(found, {name: math.nan for name in found.action.metric_names() if not name.startswith(stay)})
    result = record(analysed := analyse_launch(failed))
    assert result["failed"] and application([analysed]).kernels[0].limit == "profiling_failed"
    missing = result["missing"]
    assert {gap["analysis"] for gap in missing} >= {"integer", "occupancy", "mma", "bound"}
    assert all(gap["reason"].startswith("profiling failed") and gap["collect_with"] is None for gap in missing)


def test_a_gpu_without_tensor_cores_did_not_use_them():
    turing = {"device__attribute_compute_capability_major": 7, "device__attribute_compute_capability_minor": 5}
    basic = launch("integer-basic", "lcg32")
    assert MMA.run(edited(basic, turing | {"device__attribute_chip": 0x164})).result is None
    outcome = MMA.run(edited(basic, turing | {"device__attribute_chip": 0x168}))
    assert (outcome.result.tensor_cores, outcome.result.ops) == (False, 0)
    assert outcome.view.findings[0].text == "Tensor cores were not used: this GPU has none."
