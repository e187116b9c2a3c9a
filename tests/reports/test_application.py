"""The view of a whole program: its sums from launches made up here, and its outputs from recorded ones."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sassline.program import application as program
from sassline.render import application as words
from sassline.run.decoding import decode
from sassline.run.results import plain
from tools.recorded import report_path

APPLICATION, NVTX, MMA, INTEGER = map(report_path, ("application", "nvtx", "mma", "integer"))


def application(launches):
    return program.application(map(decode, launches))


def timed(name, seconds, *paths, grid=1, device="GPU"):
    names = {"name": name.partition("<")[0], "short_name": name, "demangled_name": name, "mangled_name": name}
    return {**names, "device": device, "grid": [grid], "block": [32], "seconds": seconds, "range_paths": paths}


def measured(name, seconds, class_="memory", tensor=None, unchecked=(), grid=1, **savings):
    changes = [{"cause": cause, "saves_pct": pct, "source": None, "advice": cause} for cause, pct in savings.items()]
    form = {"tensor_cores": True, "input": tensor, "possible_inputs": [tensor]}
    return timed(name, seconds, grid=grid) | {
        "bound": {"class": class_},
        "mma": {"tensor_cores": bool(tensor), "evidence": "sass", "forms": [form] * bool(tensor)},
        "verdict": {"limit": "dram", "changes": changes, "harmless": [], "unchecked": unchecked},
    }


def test_kernels_are_ranked_by_their_total_and_instances_and_gpus_are_kept_apart():
    launches = [timed("a<int>", 3), *[timed("a<float>", 2)] * 2, timed("a<int>", 1, device="other")]
    whole = application(launches)
    assert (whole.launches, whole.seconds) == (4, 8)
    assert [(k.name, k.short_name, k.launches, k.seconds, k.time_pct) for k in whole.kernels] == [
        ("a", "a<float>", 2, 4, 50),
        ("a", "a<int>", 1, 3, 37.5),
        ("a", "a<int>", 1, 1, 12.5),
    ]
    assert words.kernel_table(whole.kernels).header[-1] == "GPU"


def test_shares_are_of_the_time_and_not_of_the_launches():
    whole = application(
        [measured("a", 6, "compute", "bf16"), measured("b", 2, "compute", "fp8"), *[measured("c", 0.5)] * 4]
    )
    assert (whole.tensor_time_pct, whole.tensor_types_pct) == (80, {"bf16": 60, "fp8": 20})
    assert whole.classes_pct == {"compute": 80, "memory": 20}


def test_a_change_is_worth_what_it_saves_in_all_launches_of_its_kernel():
    launches = [measured("big", 90, tail=10), measured("small", 4, uncoalesced=80, division=10)]
    whole = application([*launches, measured("small", 6, uncoalesced=50, division=5)])
    assert [(c.name, c.cause, c.saves_pct, c.launches, c.position) for c in whole.changes] == [
        ("big", "tail", 9, 1, 0),
        ("small", "uncoalesced", pytest.approx(6.2), 2, 1),
    ]


def test_a_launch_that_was_only_timed_takes_after_the_nearest_of_its_shape():
    short, long = measured("a", 1, "small"), measured("a", 10, tensor="fp16", tail=50)
    whole = application([timed("a", 12), short, long, timed("a", 2), timed("a", 75, grid=2)])
    assert whole.classes_pct == {"unknown": 75, "memory": 22, "small": 3}
    assert (whole.borrowed_pct, whole.judged_pct, whole.tensor_time_pct, whole.tensor_unknown_pct) == (14, 25, 22, 75)
    assert [(change.saves_pct, change.position) for change in whole.changes] == [(11, 2)]
    assert whole.kernels[0].position == 2


def test_nothing_unknown_is_0_and_no_silence_is_taken_for_a_clean_bill():
    whole = application([timed("a", 1), measured("b", 1), timed("c", None)])
    assert (whole.seconds, whole.timed_seconds, whole.untimed_launches, whole.tensor_time_pct) == (None, 2, 1, None)
    assert (whole.kernels[-1].seconds, whole.kernels[-1].time_pct) == (None, None)
    assert "without the 1 launch of unknown time" in words.sentences(whole)[0]
    assert "50% of the time is in launches that were only timed" in words.on_changes(whole)
    assert "Too few counters" in words.on_changes(application([measured("b", 1, unchecked=["uncoalesced"])]))
    clean = application([measured("b", 1)])
    assert (clean.tensor_time_pct, words.on_changes(clean)) == (0, "No known change saves 1% of the whole.")
    nothing = plain(application([timed("a", None)]))
    assert 0 not in [value for key, value in nothing.items()]


paths = st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(tuple), max_size=2)


@given(st.lists(st.tuples(st.integers(1, 9), paths), min_size=1, max_size=8))
def test_a_range_holds_each_launch_inside_it_once_and_comes_before_its_parts(launches):
    ranges = application(timed("k", seconds, *found) for seconds, found in launches).ranges
    for at, found in enumerate(ranges):
        inside = [seconds for seconds, own in launches if any(path[: len(found.path)] == found.path for path in own)]
        assert (found.launches, found.seconds) == (len(inside), sum(inside))
        assert found.path[:-1] == (ranges[at - 1].path[: len(found.path) - 1] if at else ())
    assert {found.path for found in ranges} >= {path for _, own in launches for path in own}


def test_recorded_ranges_hold_the_launches_that_the_source_puts_in_them(sassline):
    document = sassline("report", NVTX, "--format", "json").json
    times = [launch["seconds"] for launch in document["kernels"]]
    ranges = {tuple(found["path"]): found["seconds"] for found in document["application"]["ranges"]}
    for path, ids in {("step",): (1, 2, 3, 4, 5, 8), ("step", "layer 0"): (2, 3, 4), ("load",): (8, 9)}.items():
        assert ranges[path] == pytest.approx(sum(times[at] for at in ids))
    assert document["application"] == plain(application(document["kernels"]))


@pytest.mark.parametrize("report", ["nvtx", "mma", "kinds-many", "occupancy-planted"])
def test_many_launches_fit_60_lines_of_120_columns(sassline, report):
    lines = sassline("report", report_path(report)).out.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 120
    assert "kernel times under ncu" in lines[1]


def test_a_recorded_program_gets_its_three_planted_flaws_in_the_order_of_their_kernels_time(sassline):
    whole = sassline("report", APPLICATION, "--format", "json").json["application"]
    assert [(change["short_name"], change["cause"], change["launches"]) for change in whole["changes"][:3]] == [
        ("transpose", "uncoalesced", 3),
        ("apply<Damp>", "double_precision", 3),
        ("total", "atomic_contention", 3),
    ]
    (project,) = (kernel for kernel in whole["kernels"] if kernel["name"] == "project")
    assert whole["tensor_types_pct"] == {"fp16": pytest.approx(project["time_pct"])}
    assert [(found["path"], found["launches"]) for found in whole["ranges"]] == [
        (["step"], 12),
        (["step", "forward"], 9),
        (["step", "loss"], 3),
        (["setup"], 1),
    ]


def test_many_launches_of_one_kernel_end_on_the_verdict_of_the_longest(sassline):
    launches = sassline("report", NVTX, "--format", "json").json["kernels"]
    longest = max(launches, key=lambda launch: launch["seconds"])
    assert re.search(rf"(?s)^20 launches .*launch {longest['index']} of .*Verdict:", sassline("report", NVTX).out)


def test_a_row_for_each_launch_fits_120_columns(sassline):
    lines = sassline("report", MMA, "--format", "table").out.splitlines()
    assert [int(row[1]) for line in lines if (row := re.match(r" +(\d+)  ", line))] == list(range(15))
    assert max(map(len, lines)) <= 120


@pytest.mark.parametrize("form", ["screen", "table", "json", "csv", "html", "svg"])
def test_summary_works_in_every_format(sassline, form):
    run = sassline("report", INTEGER, "-k", "regex:lcg", "--summary", "--format", form)
    assert (run.code, run.errors) == (0, [])
    assert "lcg32" in run.out and "lcg64" in run.out


def test_csv_has_the_loads_and_the_ranges(sassline):
    (row,) = csv.DictReader(io.StringIO(sassline("report", INTEGER, "-k", "vector_add", "--format", "csv").out))
    assert float(row["dram_load_pct"]) == 100 - float(row["headroom_pct"]) > 80
    rows = list(csv.DictReader(io.StringIO(sassline("report", NVTX, "--format", "csv").out)))
    assert [row["nvtx"] for row in rows[:3]] == ["", "step", "step/layer 0"]
