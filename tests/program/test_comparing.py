"""`diff` and `check` by operator and line, on attention before and after its fix."""

import json

import pytest

from sassline.run.results import record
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
