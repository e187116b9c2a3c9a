import pytest

from sassline_core.hardware.occupancy import causes, counters
from sassline_core.host.registry import OCCUPANCY
from support import edited
from tools.recorded import ANSWERS, launch, launches

WITHOUT_BLOCK_COUNTER = {counters.BLOCK_CYCLES.name: None}


def result(found):
    return OCCUPANCY.run(found).result


def unexplained(occupancy):
    return occupancy.losses_pct["unexplained"] + occupancy.idle_losses_pct.get("unexplained", 0)


def planted(report):
    """Kernels are named after their cause, unless answers.json has it."""
    for found in launches(report):
        if "__" in found.name:
            yield found, found.name.partition("__")[0]
        elif answer := ANSWERS["occupancy"].get(found.name):
            yield found, answer["cause"]


@pytest.mark.parametrize(("report", "count"), [("occupancy", 10), ("occupancy-planted", 75), ("occupancy-random", 75)])
def test_the_planted_cause_is_the_main_one(report, count):
    cases = list(planted(report))
    assert len(cases) == count
    for found, cause in cases:
        occupancy = result(found)
        assert occupancy.main_cause == cause, found.name
        assert unexplained(occupancy) <= 0.9, found.name


@pytest.mark.parametrize("report", ["occupancy-basic", "occupancy-planted", "occupancy-random"])
def test_without_the_block_counter_no_other_cause_is_blamed(report):
    for found, cause in planted(report):
        assert result(edited(found, WITHOUT_BLOCK_COUNTER)).main_cause in (cause, "unexplained"), found.name


def test_a_basic_report_still_shows_what_its_metrics_support():
    named = {found.name for found, cause in planted("occupancy-basic") if result(found).main_cause == cause}
    assert named == ANSWERS["occupancy"].keys() - {"uneven_warps", "short_blocks"}


def test_a_cause_that_was_not_measured_is_absent_and_the_command_is_given():
    outcome = OCCUPANCY.run(launch("occupancy-basic", "uneven_warps"))
    assert not outcome.result.losses_pct.keys() & {"uneven_warps", "uneven_blocks", "launch_rate"}
    assert 0 not in (outcome.result.time_saved_pct.get(cause) for cause in ("uneven_warps", "uneven_blocks"))
    assert outcome.result.resident_blocks is None
    [gap] = outcome.missing
    assert "--metrics sm__ctas_active.avg" in gap.collect_with


@pytest.mark.parametrize(
    ("kernel", "cause", "points"),
    [
        ("uneven_warps__ramp", "uneven_warps", 100 * (1 - 7.5 / 15)),
        ("uneven_warps__two_warps", "uneven_warps", 100 * (1 - 110 / 200)),
        ("uneven_warps__one_wave", "uneven_warps", 100 * (1 - (300 + 7 * 30) / (8 * 300))),
        ("shared_memory__and_uneven_warps", "uneven_warps", 37.5 * (1 - 150 / 200)),
        ("uneven_blocks__half", "uneven_blocks", 100 * (1 - 250 / 400)),
        ("tail__third_wave", "tail", 100 * (1 - (4 * 132 + 10) / (6 * 132))),
        ("tail__green", "tail", 100 * (1 - 264 / 512)),
        ("small_grid__half_the_sms", "small_grid", 75),
        ("clusters__small_blocks", "clusters", 75),
    ],
)
def test_the_size_of_a_loss_is_what_the_source_implies(kernel, cause, points):
    occupancy = result(launch("occupancy-planted", kernel))
    assert occupancy.losses_pct[cause] + occupancy.idle_losses_pct.get(cause, 0) == pytest.approx(points, abs=2)


def test_equal_blocks_are_not_called_uneven():
    for found in (*launches("occupancy-planted"), launch("occupancy", "full"), launch("integer-32sms", "lcg32")):
        if "uneven" not in found.name and (occupancy := result(found)).losses_pct:
            assert occupancy.losses_pct["uneven_blocks"] + occupancy.idle_losses_pct["uneven_blocks"] < 5, found.name


def test_a_green_context_is_the_whole_device_of_its_launch():
    occupancy = result(launch("integer-32sms", "lcg32"))
    assert occupancy.waves == 4224 / (32 * 8)
    assert occupancy.device_pct > 95
    assert occupancy.main_cause is None


def test_the_time_around_a_short_launch_does_not_hide_its_cause():
    short = result(launch("occupancy-advice", "short_blocks_after"))
    assert short.idle_losses_pct["launch_overhead"] > short.losses_pct["tail"]
    assert short.main_cause == "tail"


def test_a_limit_that_only_ncu_knows_is_unexplained():
    changes = {counters.THEORETICAL_PCT.name: 50, counters.ACHIEVED_PCT.name: 48}
    outcome = OCCUPANCY.run(edited(launch("occupancy", "full"), changes))
    assert (outcome.result.theoretical_pct, outcome.result.main_cause) == (50, "unexplained")
    assert not any(outcome.result.losses_pct[cause] for cause in causes.SM_LIMITS)
    assert outcome.view.series["waterfall"]["- unexplained"] == -50


def test_barriers_are_found_without_their_count():
    found = edited(launch("occupancy", "barrier_limited"), {"launch__barrier_count": None})
    assert result(found).main_cause == "barriers"


def test_without_achieved_occupancy_only_the_limit_is_given():
    outcome = OCCUPANCY.run(launch("mma-roofline", "m8n8k4_f16"))
    assert outcome.result[:6] == (75, None, None, None, None, None)
    assert outcome.result.limiters == ("registers",)
    assert "achieved occupancy is unknown" in outcome.missing[0].reason


@pytest.mark.parametrize("value", [None, 0, float("nan")])
@pytest.mark.parametrize("metric", ["launch__block_size", "launch__grid_size"])
def test_a_failed_collection_gives_no_result(metric, value):
    outcome = OCCUPANCY.run(edited(launch("occupancy", "full"), {metric: value}))
    assert outcome.result is None
    assert metric in outcome.missing[0].reason
