"""The floor, the hot spots and the rewrites, against optimisation ladders that were timed on an H100."""

import pytest

from sassline.inputs.listed import Values
from sassline_core.advice.kinds import KINDS
from sassline_core.hardware.metrics import stock
from sassline_core.host.registry import INTEGER, VERDICT
from sassline_core.launch.executed import by_pc
from sassline_core.launch.samples import samples
from support import edited
from tools.recorded import WORKLOADS, launch, launches
from tools.score import steps
from tools.score.steps import verdict

LADDERS = sorted(path.name.partition(".")[0] for path in (WORKLOADS.parent / "reports").glob("ladder-*.xz"))


def said(found):
    return " ".join(finding.text for finding in VERDICT.run(found).view.findings)


def text_of(line):
    return (WORKLOADS / "ladders" / line.file.rpartition("/")[2]).read_text().splitlines()[line.line - 1]


def change(report, index, cause):
    return next(each for each in verdict(launches(report)[index]).changes if each.cause == cause)


@pytest.mark.parametrize("name", steps.LADDERS)
def test_the_authors_change_is_named_and_its_saving_comes_true(name):
    found = steps.score(steps.ours(name))
    assert found["in_first_two"] >= 0.85 * found["costly"] > 15
    assert found["median_error_with_misses"] < 10
    assert found["in_range"] >= 0.6 * found["estimated"]
    assert found["finished_promised"] == 0
    assert found["floors_near"] >= 0.8 * found["ladders"]


def test_only_steps_that_bring_another_flaw_gain_nothing_where_they_were_promised():
    free = [step for name in steps.LADDERS for step in steps.ours(name).steps if step.measured < steps.FREE_PCT]
    assert len(free) > 15
    assert [step.name for step in free if step.predicted >= 10] == [
        "ladder-triton-columns.ncu-rep:0",  # a grid of 64 blocks
        "ladder-gemv-int4.ncu-rep:2",  # bank conflicts
        "ladder-spmv.ncu-rep:1",  # a warp for rows of 24 entries
    ]


@pytest.mark.parametrize("report", [*LADDERS, "integer", "fixes", "everyday-h100"])
def test_no_saving_goes_below_the_floor_unless_it_moves_the_floor(report):
    for found in launches(report):
        result = verdict(found)
        assert 0 < result.floor_seconds <= found.seconds
        for each in result.changes:
            if KINDS[each.cause].keeps_floor(each.form):
                assert each.saves_pct <= 100 - result.floor_pct + 1e-9
                assert each.saves_pct_range[1] <= 100 - 0.92 * result.floor_pct + 1e-9
            assert len(each.advice) < 240 and "{" not in each.advice


@pytest.mark.parametrize(("kernel", "by"), [("lcg32", "integer"), ("saxpy", "dram")])
def test_a_kernel_at_its_roof_is_at_its_floor(kernel, by):
    result = verdict(launch("integer", kernel))
    assert (result.floor_by, result.floor_pct > 85) == (by, True)


def test_traffic_that_is_waste_is_left_out_of_the_floor():
    before, after = (launch("fixes", f"spill_{when}") for when in ("before", "after"))
    assert verdict(before).dram_waste_pct > 90
    assert verdict(before).floor_seconds <= 1.02 * after.seconds
    assert "of DRAM's traffic that is waste" in said(launch("fixes", "field_before"))


def test_a_saving_that_goes_below_the_floor_is_said_to_lower_it():
    assert "The first change lowers that floor" in said(launch("fixes", "volta_before"))
    assert "lowers that floor" not in said(launch("fixes", "field_before"))


def test_nothing_is_called_unexplained_where_causes_were_not_looked_for():
    for found in launches("occupancy-basic"):
        if not verdict(found).changes:
            assert "could be checked" in said(found) and "no change found here removes it" not in said(found)


def test_only_the_roof_of_the_arithmetic_leaves_nothing_worth_changing():
    assert "Nothing is worth changing" in said(launch("integer", "lcg32"))
    assert "moving fewer bytes" in said(launches("ladder-rownorm")[4])
    for found in (each for report in (*LADDERS, "occupancy", "scaling") for each in launches(report)):
        if "Nothing is worth changing" in said(found):
            assert verdict(found).floor_by != "dram" and verdict(found).floor_pct >= 85


@pytest.mark.parametrize("index", [0, 1])
def test_unoptimised_code_is_told_so_and_nothing_else(index):
    outcome = VERDICT.run(launches("debug-build")[index])
    (only,) = outcome.result.changes
    assert (only.cause, only.saves_pct) == ("debug_build", None)
    assert (outcome.result.floor_seconds, outcome.result.hot_spots, outcome.missing) == (None, None, ())
    assert "debug_build" not in [each.cause for each in verdict(launches("debug-build")[2]).changes]


def test_a_hot_spot_has_the_users_line_and_that_of_the_load():
    spot = verdict(launches("ladder-histogram")[2]).hot_spots[0]
    assert (spot.reason, spot.engine) == ("long_scoreboard", None)
    assert "values[" in text_of(spot.waits_for) and spot.samples_pct > 50 and spot.source


@pytest.mark.parametrize("report", LADDERS)
def test_hot_spots_are_in_order_and_never_in_a_header(report):
    for found in launches(report):
        spots = verdict(found).hot_spots
        assert [spot.samples_pct for spot in spots] == sorted((spot.samples_pct for spot in spots), reverse=True)
        lines = [line for spot in spots for line in (spot.source, spot.waits_for) if line]
        assert all(text_of(line).strip() for line in lines)


@pytest.mark.parametrize(
    ("report", "index", "engine"), [("ladder-gemm", 4, "cp.async"), ("ladder-triton-attention", 4, "wgmma")]
)
def test_waits_for_an_asynchronous_engine_are_named(report, index, engine):
    found = launches(report)[index]
    assert sum(stall.samples for stall in samples(found).stalls if stall.engine == engine) > 100


def test_too_few_samples_give_no_hot_spots():
    found = launches("ladder-stencil")[1]
    counts = {name: by_pc(found, stock(name)) for name in found.action.metric_names() if "pcsamp_warps_issue" in name}
    few = {name: {pc: 100 * n // samples(found).total for pc, n in each.items()} for name, each in counts.items()}
    brief = edited(found, {name: Values.by_name(each) for name, each in few.items()})
    assert verdict(found).hot_spots and samples(brief).total and verdict(brief).hot_spots is None
    assert verdict(edited(found, {n: None for n in found.action.metric_names() if "pcsamp" in n})).hot_spots is None


@pytest.mark.parametrize(
    ("report", "index", "cause", "word"),
    [
        ("ladder-triton-attention", 0, "data_reuse", "BLOCK_M"),
        ("ladder-triton-attention", 1, "pipelining", "num_stages"),
        ("ladder-triton-convolution", 1, "narrow_accesses", "num_warps"),
        ("ladder-triton-columns", 2, "barriers", "tl.sum"),
        ("ladder-histogram", 2, "narrow_accesses", "float4"),
        ("ladder-rownorm", 0, "barriers", "__shfl_down_sync"),
        ("ladder-nbody", 0, "division", "division and square roots take"),
        ("ladder-scan", 0, "small_grid", "row to a warp or a block"),
        ("ladder-cross-entropy", 1, "data_reuse", "running maximum"),
        ("ladder-kmeans", 1, "narrow_accesses", "float4"),
        ("ladder-spmv", 2, "work_per_thread", "fewer threads a row"),
        ("remedies", 1, "data_reuse", "one address 256 times"),
    ],
)
def test_advice_is_in_the_words_of_the_kernels_language(report, index, cause, word):
    found = change(report, index, cause)
    assert word in found.advice and found.source


@pytest.mark.parametrize("pair", ["sums", "passes", "copies", "halves"])
def test_the_first_remedy_comes_true(pair):
    before, after = (launch("remedies", f"{pair}_{when}") for when in ("before", "after"))
    low, high = verdict(before).first.saves_pct_range
    assert low <= 100 * (1 - after.seconds / before.seconds) <= high


def test_a_second_read_that_merging_would_spare_is_left_out_of_the_floor():
    two_passes, *_, one_pass = launches("ladder-cross-entropy")[1:]
    assert verdict(two_passes).dram_waste_pct == pytest.approx(50, abs=3)
    assert 0.85 < verdict(two_passes).floor_seconds / one_pass.seconds < 1


def test_an_fp64_routine_is_seen_to_hold_its_loops_loads_back():
    doubles, floats = launches("ladder-cross-entropy")[:2]
    saved = 100 * (1 - floats.seconds / doubles.seconds)
    assert change("ladder-cross-entropy", 0, "double_precision").saves_pct == pytest.approx(saved, abs=20)


@pytest.mark.parametrize(
    ("report", "index", "cause"),
    [
        ("ladder-triton-skinny", 1, "pipelining"),
        ("ladder-batched-product", 2, "data_reuse"),
        ("ladder-rotary", 0, "wide_indices"),
    ],
)
def test_half_of_a_large_saving_is_seen(report, index, cause):
    before, after = launches(report)[index : index + 2]
    assert 0.5 < change(report, index, cause).saves_pct / (100 * (1 - after.seconds / before.seconds)) < 1.2


def test_no_cut_takes_the_registers_that_the_hottest_loop_holds():
    """By its source, a thread holds 4 points of 32 features, and the next step in occupancy leaves 128 registers."""
    assert "occupancy" not in [each.cause for each in verdict(launches("ladder-kmeans")[5]).changes]


def test_the_packs_own_set_samples_stalls():
    spot = verdict(launch("remedies", "long_block")).hot_spots[0]
    assert spot.reason == "sleeping"
    assert "__nanosleep" in (WORKLOADS / "remedies.cu").read_text().splitlines()[spot.source.line - 1]


def test_a_long_loop_of_shuffles_is_not_taken_for_set_up():
    assert [each.cause for each in verdict(launch("remedies", "long_block")).changes] == ["tail"]


def test_integer_ops_in_an_intrinsic_count_on_the_users_line():
    lines = INTEGER.run(launch("remedies", "long_block")).result.source_lines
    assert {line.file.rpartition("/")[2] for line in lines} == {"remedies.cu"}


def test_a_gather_is_promised_its_whole_saving_on_a_condition():
    before, after = (launch("fixes-training", f"gather_{when}") for when in ("before", "after"))
    first = verdict(before).changes[0]
    assert (first.form, "order" in first.condition) == ("indirect", True)
    assert first.saves_pct == pytest.approx(100 * (1 - after.seconds / before.seconds), abs=8)


def test_a_change_that_keeps_precision_leads_where_it_saves_about_as_much():
    for found in (each for report in (*LADDERS, "fixes-training") for each in launches(report)):
        first, *others = verdict(found).changes or [None]
        if first and first.alters_precision and KINDS[first.cause].is_rewrite:
            assert all(each.saves_pct < 0.75 * first.saves_pct for each in others if not each.alters_precision)
