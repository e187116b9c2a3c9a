"""`diff` and `check` by operator and line, on attention before and after its fix."""

import json

import pytest

from sassline.run.results import record
from tools.recorded import report_path
from tools.score.pytorch import side


@pytest.fixture
def saved(tmp_path):
    def save(which, **edits):
        launches = [record(launch) | edits for launch in side("development", "attention_float32", which)]
        (path := tmp_path / f"{which}{len(edits)}.json").write_text(json.dumps(launches))
        return path

    return save


def test_diff_follows_operators_across_other_kernels(sassline, saved):
    first, _, _, second = (launch.seconds for launch in side("development", "attention_float32"))
    moved = sassline("diff", saved("before"), saved("after"), "--format", "json").json
    times = {row["figure"]: (row["before"], row["after"]) for row in moved["operators"]}
    assert (
        times["aten::bmm"] == (pytest.approx(first + second), 0) and times["aten::_efficient_attention_forward"][0] == 0
    )
    (line,) = moved["lines"]
    assert line["figure"].startswith("development.py:") and line["after"] < line["before"]


def test_a_side_without_origins_makes_no_operator_seem_new(sassline, saved):
    moved = sassline("diff", saved("before", origin=None), saved("before"), "--format", "json").json
    assert (moved["operators"], moved["lines"]) == ([], [])


def test_a_failed_gate_names_the_operators_and_lines_and_one_that_passes_does_not(sassline, saved):
    slower = sassline("check", saved("before"), "--baseline", saved("after"), "--max-slowdown", 5)
    assert slower.code == 1 and "aten::_softmax" in slower.out and "development.py:" in slower.out
    same = sassline("check", saved("before"), "--baseline", saved("before"), "--max-slowdown", 5)
    assert same.code == 0 and "aten::" not in same.out
    assert "aten::bmm, development.py:" in sassline("check", saved("before"), "--max-time", "200us").out


@pytest.mark.parametrize(
    ("report", "chosen", "cause", "code"),
    [
        ("torch-development", "norm before", "fusion", 1),
        ("torch-development", "norm before", "any", 1),
        ("torch-development", "norm before", "attention", 0),
        ("torch-development", "norm after", "fusion", 0),
        ("torch-development", "odd_inner before", "Matrix-Alignment", 1),
        ("torch-development", "odd_inner after", "matrix_alignment", 0),
        ("torch-development", "small_float32 before", "tensor_cores", 1),
        ("torch-development", "small_float32 after", "tensor_cores", 0),
        ("torch-held-out", "tuned_mlp before", "any", 0),
        ("torch-graph", None, "attention", 3),
        ("top-first", None, "launch_overhead", 0),
        ("kinds-graph", None, "launch_overhead", 3),
    ],
)
def test_a_gate_takes_the_causes_for_a_caller_and_passes_only_what_it_looked_at(sassline, report, chosen, cause, code):
    options = ["--nvtx-include", chosen] if chosen else []
    assert sassline("check", report_path(report), *options, "--no-cause", cause).code == code


def test_a_gate_on_a_callers_cause_gives_the_fix_and_reads_saved_json(sassline, saved):
    failed = sassline("check", saved("before"), "--no-cause", "attention")
    assert failed.code == 1 and "attention at development.py:" in failed.out and "scaled_dot_product" in failed.out
    assert sassline("check", saved("before", peaks=None), "--no-cause", "attention").code == 3
