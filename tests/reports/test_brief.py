"""`report --brief`, and the first change in CSV and summaries."""

import csv
import io
import json
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sassline import api
from sassline.render.brief import brief, written
from sassline.run.decoding import decode
from sassline_core.base.places import SourceLine
from tools.recorded import report_path

COLLECT = "sassline profile -o report -- ./app"


@cache
def records(report):
    return api.analyse(report_path(report))


@cache
def results(*reports):
    return [decode(launch) for report in reports for launch in records(report)]


def renamed(launch, name, path):
    line = SourceLine(path, 2**31)
    verdict = launch.verdict and launch.verdict._replace(
        changes=tuple(change._replace(source=line) for change in launch.verdict.changes),
        hot_spots=tuple(spot._replace(source=line, waits_for=line) for spot in launch.verdict.hot_spots or ()),
    )
    origin = launch.origin._replace(op=launch.origin.op and name, source=line)
    return replace(launch, name=name, short_name=f"<{name}", file=path, verdict=verdict, origin=origin)


texts = st.builds(
    lambda text, times: text * times,
    st.text('a/"\\\n\x1bé漢😀\udc80', min_size=1, max_size=5),
    st.sampled_from([1, 9, 40, 3000]),
)


@settings(max_examples=40)
@given(st.randoms(), st.sampled_from([1, 1, 1, 2, 7, 90]), texts, texts, st.lists(texts, max_size=5))
def test_the_size_holds_and_what_is_left_out_is_counted(random, count, name, path, problems):
    pool = results("ladder-gemm", "debug-build", "libraries-quick", "torch-graph", "kinds-range")
    launches = [renamed(random.choice(pool), f"{name}{at}", f"{path}{at % 2}") for at in range(count)]
    text = written(brief(launches, problems))
    assert len(text.encode()) <= (1500 if count == 1 else 12_000)
    answer = json.loads(text)
    assert len(answer["kernels"]) + answer["left_out"].get("kernels", 0) == count
    assert len(answer["problems"]) + answer["left_out"].get("problems", 0) == len(problems)
    assert answer["left_out"].get("text") or len(name) < 512
    assert not (problems and answer["next"]["action"] == "stop")
    if answer["next"]["action"] == "go_on":
        assert answer["application"]["changes"] or (count == 1 and answer["kernels"][0]["verdict"]["changes"])


def is_part(part, whole):
    if isinstance(part, dict):
        return all(is_part(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return len(part) <= len(whole) and all(map(is_part, part, whole))
    return part == (pytest.approx(whole, rel=5e-4) if isinstance(part, float) else whole)


def test_a_launch_has_the_names_and_values_of_the_full_json():
    for launch in records("ladder-gemm"):
        (kernel,) = api.brief(launch)["kernels"]
        assert (kernel.pop("launches"), kernel["verdict"].pop("unchecked_causes")) == (1, 0)
        assert is_part(kernel, launch)
        assert kernel["verdict"]["changes"][0]["advice"] and kernel["verdict"]["hot_spots"]


def test_a_program_has_its_changes_in_order_and_its_longest_kernels(sassline):
    run = sassline("report", report_path("torch-gpt2"), "--brief", "--format", "json")
    answer, whole = run.json, api.application(records("torch-gpt2"))
    assert len(run.out) <= 12_000 and answer == api.brief(records("torch-gpt2"))
    assert [one["advice"] for one in answer["application"]["changes"]] == [one["advice"] for one in whole["changes"]]
    shown = [kernel["time_pct"] for kernel in answer["kernels"]]
    assert is_part(shown, [kernel["time_pct"] for kernel in whole["kernels"]])
    assert sum(shown) + answer["left_out"]["time_pct"] == pytest.approx(100, abs=0.1)


@pytest.mark.parametrize(
    ("report", "action", "command"),
    [
        ("demo-before", "go_on", None),
        ("demo-after", "stop", None),
        ("debug-build", "go_on", COLLECT),
        ("top-first", "collect", COLLECT),
        ("kinds-range", "collect", COLLECT),
    ],
)
def test_the_next_step(sassline, report, action, command):
    step = sassline("report", report_path(report), "--brief").json["next"]
    assert (step["action"], step["collect_with"]) == (action, command)


def test_it_never_stops_beyond_what_was_checked(sassline):
    (done,) = results("demo-after")

    def step(*launches, **verdict):
        return brief([replace(done, verdict=done.verdict._replace(**verdict)), *launches])["next"]

    assert step(unchecked=("barriers",))["action"] == step(limit=None)["action"] == "collect"
    assert step(replace(done, name="timed", verdict=None))["action"] == "collect"
    assert step(replace(done, name="failed", verdict=None, seconds=None))["action"] == "collect"
    assert "shapes" in step(replace(done, name="torch", origin=done.origin._replace(library="pytorch")))["reason"]
    assert "other changes may help" in step(floor_pct=30.0)["reason"]
    assert "other changes may help" in step(floor_pct=None)["reason"]
    assert api.brief([])["next"]["action"] == "collect"
    for files in ([report_path("demo-after"), "absent.ncu-rep"], ["absent.ncu-rep"]):
        run = sassline("report", *files, "--brief")
        assert (run.code, run.json["next"]["action"]) == (2, "collect") and "absent" in run.json["problems"][0]


@pytest.mark.parametrize("words", ["--format csv", "--format screen", "-o page.html", "--sass", "-d", "--summary"])
def test_what_cannot_be_brief_is_refused(sassline, words):
    run = sassline("report", report_path("demo-before"), "--brief", *words.split())
    assert (run.code, run.out) == (2, "") and "--brief" in run.errors[0]


def test_it_is_no_baseline(sassline, tmp_path):
    sassline("report", report_path("demo-before"), "--brief", "-o", saved := tmp_path / "brief.json")
    with pytest.raises(api.UserError, match="without --brief"):
        api.diff(saved, report_path("demo-after"))


@pytest.mark.parametrize("words", [[], ["--summary"]])
def test_csv_has_the_first_change(sassline, words):
    def row(report):
        return next(csv.DictReader(io.StringIO(sassline("report", report_path(report), "--format=csv", *words).out)))

    flawed, first = row("demo-before"), records("demo-before")[0]["verdict"]["changes"][0]
    assert (flawed["first_change"], flawed["first_change_line"]) == ("uncoalesced", "9")
    assert float(flawed["first_change_saves_pct"]) == first["saves_pct"]
    assert [(one["first_change"], one["all_checked"]) for one in map(row, ("demo-after", "top-first"))] == [
        ("", "true"),
        ("", "false"),
    ]


def test_a_kernel_saves_a_share_of_all_its_launches():
    (slow,), (fast,) = records("demo-before"), records("demo-after")
    saved = slow["seconds"] * slow["verdict"]["changes"][0]["saves_pct"]
    (kernel,) = api.summarise([fast, slow])
    assert kernel["first_change_saves_pct"] == pytest.approx(saved / (slow["seconds"] + fast["seconds"]))
    debug = api.summarise(records("debug-build"))[0]
    assert (debug["first_change"], debug["first_change_saves_pct"]) == ("debug_build", None)
