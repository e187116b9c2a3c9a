"""Changes for the caller of a library's kernels, against what each usual fix saved on an H100."""

from dataclasses import replace

import pytest

from sassline.inputs.callers import Caller
from sassline.inputs.nvtx import Range
from sassline.program.advice import KINDS
from sassline.program.application import application
from sassline.render.application import on_changes
from tools.fit import attained
from tools.recorded import ROOT, report_path
from tools.score.pytorch import ANSWERS, NEAR_POINTS, scores, side

GPT2 = report_path("torch-gpt2")


@pytest.mark.parametrize("group", ANSWERS)
def test_the_usual_fix_comes_first_with_its_saving_and_tuned_code_gets_none(group):
    assert [one.case for one in scores(group) if not one.is_first or (one.error or 0) > NEAR_POINTS] == []


@pytest.mark.parametrize(("group", "case"), [(group, case) for group in ANSWERS for case in ANSWERS[group]])
def test_no_launch_is_counted_in_two_savings(group, case):
    changes = [change for change in application(side(group, case)).changes if change.saves_pct]
    counted = [position for change in changes for position in change.positions]
    assert len(counted) == len(set(counted)) and sum(change.saves_pct for change in changes) < 100


def test_gpt2_is_told_the_dimension_its_padded_size_and_the_line(sassline):
    document = sassline("report", GPT2, "--format", "json").json
    first, second = document["application"]["changes"]
    assert (first["cause"], first["launches"], second["cause"]) == ("matrix_alignment", 3, "fusion")
    assert "50257 to 50304" in first["advice"] and first["source"]["file"].endswith("gpt2_step.py")
    for rows in ("operators", "lines"):
        assert sum(row["time_pct"] for row in document["application"][rows]) == pytest.approx(100)
    screen = sassline("report", GPT2).out.splitlines()
    assert len(screen) <= 60 and max(map(len, screen)) <= 120 and not any("op_id" in line for line in screen)


def test_a_single_library_launch_leads_with_the_callers_fix_and_says_whose_kernel_it_is(sassline):
    screen = sassline("report", report_path("torch-development"), "--nvtx-include", "odd_inner before").out
    assert screen.startswith("Unaligned matrix: saves about") and "1002 to 1024" in screen
    assert "The kernel is cuBLAS's" in screen


def anonymous(launches):
    return [replace(one, nvtx=(), origin=Caller(one.origin.library)) for one in launches]


@pytest.mark.parametrize(
    ("case", "causes"),
    [("norm", []), ("small_float32", ["tensor_cores"]), ("convolution_training", ["memory_layout"])],
)
def test_without_operators_only_what_the_kernels_show_is_advised(case, causes):
    assert [change.cause for change in application(anonymous(side("development", case))).changes] == causes


def test_without_operators_it_says_how_to_get_them():
    (note,) = application(anonymous(side("development", "norm"))).notes
    assert "pointwise and reduction kernels" in note and "sassline profile" in note


def test_a_gemv_is_told_that_only_fewer_bytes_or_a_larger_batch_help():
    (note,) = application(side("development", "gemv")).notes
    assert "fewer bytes" in note and "larger batch" in note
    assert application(side("held-out", "tuned_mlp")).notes == []


def test_launches_from_a_graph_are_not_told_to_capture_one(sassline):
    whole = sassline("report", report_path("torch-graph"), "--format", "json").json["application"]
    assert whole["launches"] == 16 and "launch_overhead" not in [change["cause"] for change in whole["changes"]]


def test_an_autotuners_trials_get_no_advice():
    trials = [replace(one, origin=one.origin._replace(autotuning=True)) for one in side("development", "odd_inner")]
    whole = application(trials)
    assert whole.changes == [] and "100% of the time is an autotuner's trials" in whole.notes[0]


def test_the_manual_has_every_kind_in_the_order_of_their_claims():
    page = (ROOT / "docs" / "programs.md").read_text()
    places = [page.index(f"| `{key}` |") for key in KINDS]
    assert places == sorted(places)


def test_advice_on_a_librarys_source_stays_with_the_launch_and_is_marked(sassline):
    launches = sassline("report", GPT2, "--format", "json").json["kernels"]
    changes = [change for launch in launches if launch["verdict"] for change in launch["verdict"]["changes"]]
    assert changes and all(change["condition"].startswith("you can edit") for change in changes)


def causes(launches):
    return [change.cause for change in application(launches).changes]


def test_the_attained_shares_are_those_that_the_fit_gives():
    assert attained.table() == attained.TABLE.read_text()


def test_a_model_in_nhwc_is_not_told_to_use_it_where_cudnn_converts_the_other_way():
    launches = side("held-out", "resnet", "after")
    assert any("nhwcToNchw" in launch.name for launch in launches) and "memory_layout" not in causes(launches)


def edited(launch, old, new):
    nvtx = tuple(found._replace(name=found.name.replace(str(old), str(new))) for found in launch.nvtx)
    shapes = tuple(tuple(new if size == old else size for size in shape) for shape in launch.origin.shapes)
    return replace(launch, nvtx=nvtx, origin=launch.origin._replace(shapes=shapes))


def test_an_odd_batch_is_no_reason_to_pad_in_the_backward_pass_either():
    aligned = side("development", "odd_training", "after")
    assert causes([replace(edited(one, 8192, 8191), seconds=2 * one.seconds) for one in aligned]) == []


def test_attention_is_found_across_a_launch_that_does_not_touch_the_scores():
    *start, last = side("development", "attention_float32")
    found = application([*start, replace(side("development", "gemv")[0], seconds=1e-5), last]).changes[0]
    assert (found.cause, found.launches) == ("attention", len(start) + 1)


def test_the_fused_attentions_own_fallback_is_not_told_to_call_it():
    outer = Range(None, "aten::_scaled_dot_product_attention_math", True)
    launches = [replace(one, nvtx=(outer, *one.nvtx)) for one in side("development", "attention_float32")]
    advice = application(launches).changes[0].advice
    assert "fell back" in advice and "Call torch" not in advice


def test_a_librarys_kernel_needs_no_code_to_be_judged_for_its_caller():
    assert on_changes(application(side("held-out", "tuned_mlp"))) == "No known change saves 1% of the whole."


def test_what_top_left_out_is_said_to_be_only_timed(sassline):
    screen = sassline("report", GPT2).out
    assert "only timed. A higher --top" in screen and "./app" not in screen


def test_kernels_from_a_graph_are_not_taken_for_fused(sassline):
    whole = sassline("report", report_path("torch-graph"), "--format", "json").json["application"]
    assert {"fusion", "attention"} <= set(whole["unchecked"]) and "CUDA graph" in whole["notes"][0]
