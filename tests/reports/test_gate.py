"""`sassline check` against a baseline, and what `check` and `diff` write for CI."""

import json
import lzma
import os
from threading import Thread
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from sassline import api
from sassline.render import markdown
from sassline.render.document import Document
from tools.recorded import FIXTURES, report_path

PASSED, FAILED, BAD_INPUT, MISSING_DATA, NO_MATCH = range(5)
INTEGER, FEWER_SMS, APPLICATION = map(report_path, ("integer", "integer-32sms", "kinds-application"))


@pytest.fixture
def saved(tmp_path):
    """A JSON file with launches of these kernels, which took these microseconds."""

    def write(file, times, **fields):
        launches = [(kernel, us) for kernel, all_us in times.items() for us in all_us]
        kernels = [
            {"name": kernel.partition("<")[0], "demangled_name": f"void {kernel}()", "index": index, "device": "H100"}
            | {"seconds": us and us / 1e6, **fields}
            for index, (kernel, us) in enumerate(launches)
        ]
        (path := tmp_path / f"{file}.json").write_text(json.dumps({"schema": 1, "kernels": kernels, "problems": []}))
        return path

    return write


@pytest.fixture
def gate(sassline, saved):
    def run(old, new, *words, **fields):
        return sassline(
            "check", saved("new", new, **fields), "--baseline", saved("old", old), "--max-slowdown", 5, *words
        )

    return run


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        pytest.param({"a": [100]}, {"a": [105]}, [], id="exactly the limit"),
        pytest.param({"a": [100]}, {"a": [105.1]}, ["a", "all kernels"], id="just over"),
        pytest.param({"a": [60] * 5}, {"a": [60] * 3 + [150] * 2}, ["a", "all kernels"], id="the same median"),
        pytest.param({"a": [9]}, {"a": [9, 9]}, ["a", "all kernels"], id="more launches"),
        pytest.param({"a": [9, 9]}, {"a": [17]}, [], id="fewer and longer launches"),
        pytest.param({"a": [10], "b": [900]}, {"a": [20], "b": [500]}, ["a"], id="hidden by a gain"),
        pytest.param({"a": [100]}, {"a": [100], "b": [10]}, ["all kernels"], id="a new kernel"),
        pytest.param({"a": [100], "b": [50]}, {"a": [100], "c": [50]}, [], id="renamed"),
        pytest.param({"a": [2] * 400}, {"a": [2] * 440}, ["a", "all kernels"], id="noise adds no launches"),
        pytest.param({"a": [3] * 400}, {"a": [3.7] * 400}, ["a", "all kernels"], id="too steady for noise"),
        pytest.param({"a": [3] * 400}, {"a": [3] * 400, "b": [99]}, ["all kernels"], id="noise hides no new kernel"),
        pytest.param({"a<64>": [9], "b": [900]}, {"a<128>": [20], "b": [900]}, ["a"], id="retuned"),
        pytest.param({"a<int>": [9], "a<long>": [900]}, {"a<int>": [20], "a<long>": [800]}, ["a"], id="an instance"),
        pytest.param(
            {"kernel<AddFunctor>": [9], "b": [900]}, {"kernel<MulFunctor>": [20], "b": [900]}, [], id="another functor"
        ),
    ],
)
def test_what_fails_the_gate(gate, old, new, failing):
    run = gate(old, new, "--format", "json")
    assert [row["name"] for row in run.json["checks"] if row["status"] != "passed"] == failing
    assert run.code == (FAILED if failing else PASSED)


@pytest.mark.parametrize(
    ("old", "new", "words", "unknown"),
    [
        pytest.param({"a": [3.2]}, {"a": [3.9]}, "", ["a", "all kernels"], id="noise"),
        pytest.param({"a": [2] * 1000}, {"a": [2.5] * 1000}, "", ["a", "all kernels"], id="noise in every launch"),
        pytest.param({"a": [3.2], "b": [99]}, {"a": [3.9], "b": [99]}, "--allow-noise", [], id="noise allowed"),
        pytest.param({"a": [3.2]}, {"a": [3.9]}, "--allow-noise", ["all kernels"], id="but not in the whole"),
        pytest.param({"a": [99]}, {"b": [9]}, "", ["all kernels"], id="another program"),
        pytest.param({"a": [99]}, {"b": [9]}, "--pair a=b", [], id="paired"),
        pytest.param({"a": [99], "c": [9]}, {"b": [9], "c": [99]}, "--pair a=b -k a", [], id="paired and chosen"),
        pytest.param({"a": [50], "b": [50]}, {"a": [50]}, "", ["all kernels"], id="half is gone"),
        pytest.param({"a": [51], "b": [49]}, {"a": [51]}, "", [], id="under half is gone"),
        pytest.param({"a": [9], "b1": [50], "b2": [50]}, {"a": [9]}, "--allow-gone regex:^b", [], id="allowed"),
        pytest.param(
            {"a": [9], "b": [9], "c": [50]}, {"a": [9]}, "--allow-gone b", ["all kernels"], id="another allowed"
        ),
        pytest.param({"a": [9] * 100}, {"a": [90]}, "", ["all kernels"], id="cut short"),
        pytest.param({"a": [9] * 100}, {"a": [90]}, "--allow-gone a", [], id="batched"),
        pytest.param(
            {"a<1>": [9], "a<2>": [99]}, {"a<3>": [50], "a<4>": [50]}, "", ["a", "all kernels"], id="which instance"
        ),
        pytest.param({"a<1>": [9], "a<2>": [99]}, {"a<3>": [9], "a<4>": [50]}, "--pair a<1>=a<3>", [], id="this one"),
    ],
)
def test_what_was_not_checked_is_unknown(gate, old, new, words, unknown):
    run = gate(old, new, *words.split(), "--format", "json")
    assert [row["name"] for row in run.json["checks"] if row["status"] != "passed"] == unknown
    assert run.code == (MISSING_DATA if unknown else PASSED)


def test_a_pair_keeps_instances_apart(gate):
    run = gate({"a<1>": [9], "a<2>": [900]}, {"b<2>": [800], "b<1>": [20]}, "--pair", "a=b")
    assert run.code == FAILED and "FAILED  b<1>: at most 5% slower: 9 us -> 20 us" in run.out


def test_the_kernel_that_a_pair_displaces_is_still_checked(gate):
    run = gate({"a<1>": [900], "a<2>": [9]}, {"a<2>": [800], "a<3>": [20]}, "--pair", "a<1>=a<2>")
    assert run.code == FAILED and "FAILED  a<3>: at most 5% slower: 9 us -> 20 us" in run.out


def test_a_pair_that_could_mean_either_instance_is_refused(gate):
    run = gate({"a<1>": [9], "a<2>": [900]}, {"b": [800]}, "--pair", "a=b")
    assert run.code == BAD_INPUT and "a<1>, a<2>" in run.errors[0]


@pytest.mark.parametrize("option", ["--nvtx-exclude", "--nvtx-include"])
def test_a_range_that_one_side_lacks_is_unknown(sassline, tmp_path, option):
    launches = api.analyse(report_path("nvtx"))
    (bare := tmp_path / "bare.json").write_text(json.dumps([launch | {"nvtx": []} for launch in launches]))
    words = ("check", report_path("nvtx"), "--max-slowdown", 5, option, "step/", "--baseline")
    run = sassline(*words, bare)
    assert run.code == MISSING_DATA and f"{option} step/ matches only in the second report" in run.out
    assert sassline(*words, report_path("nvtx")).code == PASSED


def test_a_name_that_chooses_a_kernel_on_one_side_only_is_unknown(sassline, saved):
    old, new = saved("old", {"a<(int)4>": [9], "b": [900]}), saved("new", {"a<4>": [40], "b": [900]})
    words = ("--kernel-name-base", "demangled", "-k", "regex:<4>|b")
    run = sassline("check", new, "--baseline", old, "--max-slowdown", 5, *words)
    assert run.code == MISSING_DATA and "choose a in one report" in run.out
    assert "choose a in one report" in sassline("diff", old, new, *words).out


def test_graphs_of_other_kernels_stay_apart(sassline, tmp_path):
    for file, seconds in (("old", 1), ("new", 2)):
        graphs = [{"name": "graph", "contains": [name], "seconds": time} for name, time in (("a", seconds), ("b", 99))]
        (tmp_path / file).write_text(json.dumps(graphs))
    run = sassline("check", tmp_path / "new", "--baseline", tmp_path / "old", "--max-slowdown", 5)
    assert run.code == FAILED and "1 s -> 2 s (+100.0%), for a" in run.out


def test_another_compute_capability_is_another_gpu(sassline, saved):
    old, new = (saved(cc, {"a": [9]}, device=None, compute_capability=cc) for cc in ("8.0", "9.0"))
    assert sassline("check", new, "--baseline", old, "--max-slowdown", 5).code == MISSING_DATA


@pytest.mark.parametrize("pack", [bytes, lzma.compress])
@pytest.mark.parametrize("is_json", [True, False])
def test_a_baseline_may_be_compressed_or_a_pipe(sassline, tmp_path, pack, is_json):
    data = pack(json.dumps(api.analyse(APPLICATION)).encode() if is_json else APPLICATION.read_bytes())
    (file := tmp_path / "file").write_bytes(data)
    os.mkfifo(pipe := tmp_path / "pipe")
    for sent, code in ((data, PASSED), (data[:-40], BAD_INPUT)):
        Thread(target=pipe.write_bytes, args=[sent], daemon=True).start()
        run = sassline("check", APPLICATION, "--baseline", pipe, "--max-slowdown", "5%")
        assert run.code == code and all(str(pipe) in error for error in run.errors)
    assert sassline("check", APPLICATION, "--baseline", file, "--max-slowdown", "5 %").code == PASSED


@pytest.mark.parametrize("form", ["text", "markdown", "junit"])
def test_a_failure_has_its_reason(sassline, form):
    words = (report_path("demo-before"), "--baseline", report_path("demo-after"), "--max-slowdown", 5)
    run = sassline("check", *words, "--format", form)
    assert run.code == FAILED and "Uncoalesced accesses, new, at demo.cu:9" in run.out and "DRAM throughput" in run.out


def test_the_function_gives_the_commands_json(sassline):
    found = api.check(FEWER_SMS, baseline=INTEGER, max_slowdown=5, kernels="lcg32", max_time="1s")
    words = ("--baseline", INTEGER, "--max-slowdown", 5, "-k", "lcg32", "--max-time", "1s", "--format", "json")
    assert found["result"] == "failed" and found == sassline("check", FEWER_SMS, *words).json
    with pytest.raises(api.UserError, match="nowhere"):
        api.check(INTEGER, baseline="nowhere", max_slowdown=5)


def test_kernels_that_are_new_or_gone_are_named(gate):
    lines = gate({"a": [100], "b": [20, 20]}, {"a": [100], "c": [30]}).out.splitlines()
    assert {"New: c (30 us)", "Gone: b (2 launches, 40 us)"} <= set(lines)


@pytest.mark.parametrize(
    ("old", "new", "fields", "code", "said"),
    [
        ({"a": [9]}, {"a": [99]}, {"device": "H200"}, MISSING_DATA, "the GPU went from H100 to H200"),
        ({"a": [9]}, {"a": [9, None]}, {}, MISSING_DATA, "new report has no time for 1 of 2"),
        ({"a": [9], "b": [None]}, {"a": [9]}, {}, MISSING_DATA, "baseline has no time"),
        ({"a": [9], "b": [9]}, {"a": [99], "b": [None]}, {}, FAILED, "UNKNOWN b"),
    ],
)
def test_what_cannot_be_compared_does_not_pass(gate, old, new, fields, code, said):
    run = gate(old, new, **fields)
    assert run.code == code and said in run.out


@pytest.mark.parametrize(("name", "code"), [("a", PASSED), ("b", FAILED), ("gone", NO_MATCH), ("new", MISSING_DATA)])
def test_a_filter_holds_for_both_sides(gate, name, code):
    assert gate({"a": [9], "b": [9], "gone": [9]}, {"a": [9], "b": [99], "new": [9]}, "-k", name).code == code


def test_a_filter_changes_no_name(sassline, saved):
    for file in (saved("both", {"a<int>": [9], "a<long>": [9]}), report_path("kinds-variety")):
        rows = sassline("check", file, "--max-time", "1s", "--format", "json").json["checks"]
        chosen = ("--launch", rows[1]["index"], "--format", "json")
        (alone,) = sassline("check", file, "--max-time", "1s", *chosen).json["checks"]
        (compared,) = sassline("diff", file, file, *chosen).json["kernels"]
        assert alone["short_name"] == compared["after"]["short_name"] == rows[1]["short_name"] != rows[1]["name"]


def test_a_slowdown_on_fewer_sms_fails_and_says_so_first(sassline):
    run = sassline("check", FEWER_SMS, "--baseline", INTEGER, "--max-slowdown", 5, "-k", "lcg32")
    assert run.code == FAILED and run.out.startswith("The runs differ: the number of SMs went from 132 to 32.")


@pytest.mark.parametrize(
    ("was", "us", "code"),
    [
        pytest.param({"clock_hz": 1e9}, 100, MISSING_DATA, id="twice the cycles"),
        pytest.param({"clock_hz": 1e9}, 50, PASSED, id="the same cycles"),
        pytest.param({"clock_hz": 1e9}, 110, FAILED, id="slower even so"),
        pytest.param({"clock_hz": 3e9}, 100, PASSED, id="as fast at a lower clock"),
        pytest.param({"clock_hz": 1.97e9}, 104, PASSED, id="free clocks"),
        pytest.param({"sms": 32}, 50, MISSING_DATA, id="half the time on four times the SMs"),
        pytest.param({"sms": 32}, 25, PASSED, id="a quarter of the time"),
        pytest.param({"sms": 64, "clock_hz": 1e9}, 40, MISSING_DATA, id="both"),
    ],
)
def test_a_slower_machine_behind_the_baseline_hides_no_slowdown(sassline, saved, was, us, code):
    now = {"sms": 128, "clock_hz": 2e9}
    old, new = saved("old", {"a": [100]}, **now | was), saved("new", {"a": [us]}, **now)
    assert sassline("check", new, "--baseline", old, "--max-slowdown", 5).code == code


@pytest.mark.parametrize(("demangled", "grid", "code"), [("a", 8, FAILED), ("a", 16, PASSED), ("a(int)", 8, PASSED)])
def test_specialisations_of_one_name_are_told_apart_by_their_shapes(sassline, tmp_path, demangled, grid, code):
    for file, times in {"old": {8: 10, 64: 900}, "new": {grid: 20, 64: 900}}.items():
        common = {"name": "a", "demangled_name": demangled, "block": [128, 1, 1]}
        kernels = [common | {"grid": [blocks, 1, 1], "seconds": us / 1e6} for blocks, us in times.items()]
        (tmp_path / file).write_text(json.dumps(kernels))
    run = sassline("check", tmp_path / "new", "--baseline", tmp_path / "old", "--max-slowdown", 5)
    assert run.code == code and ("(+100.0%), with grid 8x1x1 and block 128x1x1" in run.out) == (code == FAILED)


@pytest.mark.parametrize("other", ["mma-quick", "mma-roofline"])
def test_another_recording_of_the_same_program_passes(sassline, other):
    words = ("--baseline", report_path("mma"), "--max-slowdown", 2, "--allow-noise", "--allow-gone", "int4_emulated")
    assert sassline("check", report_path(other), *words).code == PASSED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_of_the_first_release_is_a_baseline(sassline, tmp_path, encoding):
    text = lzma.decompress((FIXTURES / "first-report.json.xz").read_bytes()).decode()
    (old := tmp_path / "baseline").write_text(text, encoding)
    run = sassline("check", APPLICATION, "--baseline", old, "--max-slowdown", 0, "--format", "json")
    assert (run.code, [row["name"] for row in run.json["checks"]]) == (PASSED, ["mix", "flip", "all kernels"])
    assert sassline("diff", old, APPLICATION, "--format", "json").json["total"] == []


def test_json_gives_what_its_report_gives(sassline, tmp_path):
    assert sassline("report", FEWER_SMS, "-o", whole := tmp_path / "whole.json").code == 0
    (listed := tmp_path / "list.json").write_text(json.dumps(api.analyse(FEWER_SMS)))
    assert len({sassline("diff", INTEGER, path, "-k", "lcg32").out for path in (FEWER_SMS, whole, listed)}) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"schema": 1, "kernels": [{"name": "a", ', "cut short"),
        ('{"schema": 2, "kernels": []}', "schema 2"),
        ('{"schema": 1, "result": "passed", "checks": []}', "holds no launches"),
        ('[{"name": "a", "seconds": "9 us"}]', "bad `seconds`"),
        ('[{"name": "a", "seconds": NaN}]', "bad `seconds`"),
        ('{"kernels": [{"name": "a", "seconds": 1}], "problems": 3}', "not a list"),
        (
            '{"kernels": [{"name": "a", "seconds": 1}], "problems": ["truncated"]}',
            "saved with a problem",
        ),
    ],
)
def test_a_bad_baseline_is_bad_input(sassline, saved, tmp_path, text, cause):
    (old := tmp_path / "old.json").write_text(text)
    run = sassline("check", saved("new", {"a": [9]}), "--baseline", old, "--max-slowdown", 5)
    assert (run.code, len(run.errors)) == (BAD_INPUT, 1) and cause in run.errors[0]


def test_no_output_replaces_the_baseline(gate, tmp_path):
    run = gate({"a": [9]}, {"a": [9]}, "-o", tmp_path / "old.json")
    assert run.code == BAD_INPUT and "kernels" in json.loads((tmp_path / "old.json").read_text())


def test_many_kernels_that_pass_share_a_line(gate):
    old = {f"k{number}": [100] for number in range(40)}
    assert gate(old, old | {"k7": [200]}).out.splitlines() == [
        "PASSED  39 kernels: at most 5% slower",
        "FAILED  k7: at most 5% slower: 100 us -> 200 us (+100.0%)",
        "PASSED  all kernels: at most 5% slower: 4 ms -> 4.1 ms (+2.5%)",
        "40 passed, 1 failed, 0 unknown",
    ]


def test_junit_has_a_case_for_each_kernel_and_requirement(gate, tmp_path):
    times = {"a": [9], "b": [9], "c": [9]}
    run = gate(times, times | {"b": [99], "c": [None]}, "-o", tmp_path / "result.xml")
    suite = ElementTree.parse(tmp_path / "result.xml").find("testsuite")
    cases = {case.get("classname"): case[0].tag for case in suite.iter("testcase")}
    assert cases == {"a": "system-out", "b": "failure", "c": "error", "all kernels": "error"}
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["4", "1", "2"]
    assert run.code == FAILED and "FAILED  b" in run.out


def test_junit_of_bad_input_is_not_green(sassline):
    run = sassline("check", "nowhere\x1b<", "--no-emulation", "--format", "junit")
    assert "nowhere" in ElementTree.fromstring(run.out).find("*/*/error").get("message")


def test_markdown_shows_a_name_as_it_is(sassline, saved):
    name = "k<b>|*x*`y` _z_ [l](http://e.org) &amp; a_b \\"
    old, new = (saved(side, {"k": [us]}, demangled_name=name, name=name) for side, us in (("old", 9), ("new", 99)))
    for words in (("diff", old, new), ("check", new, "--baseline", old, "--max-slowdown", 5)):
        tokens = MarkdownIt().enable("table").parse(sassline(*words, "--format", "markdown").out)
        inline = [child for token in tokens for child in token.children or ()]
        assert {child.type for child in inline} == {"text"} and name in [child.content for child in inline]
        assert "table_open" in [token.type for token in tokens]


def test_markdown_fits_in_a_comment():
    text = markdown.written(Document([f"line {number}" for number in range(20_000)]))
    assert len(text) < 65_536 and text.startswith("line 0\n") and "left out" in text


@pytest.mark.parametrize(
    "requirement",
    ["--max-time 1s", "--min-roof 5", "--min-occupancy 5", "--no-cause any", "--tensor-cores any", "--no-emulation"],
)
def test_a_launch_whose_profiling_failed_says_so(sassline, saved, requirement):
    run = sassline("check", saved("new", {"a": [None]}, failed=True), *requirement.split())
    assert run.code == MISSING_DATA and "Profiling failed" in run.out and "Collect" not in run.out


def test_a_comparison_says_where_profiling_failed(sassline, saved):
    good, failed = saved("good", {"a": [9]}), saved("failed", {"a": [None]}, failed=True)
    for old, new, which, nth in ((good, failed, "new report", "second"), (failed, good, "baseline", "first")):
        run = sassline("check", new, "--baseline", old, "--max-slowdown", 5)
        assert run.code == MISSING_DATA and f"Profiling failed for 1 of 1 launches of the {which}." in run.out
        assert f"Profiling failed in the {nth} report" in sassline("diff", old, new).out
    assert sassline("diff", failed, failed).out.startswith("Profiling failed in both reports")


@pytest.mark.parametrize(
    ("command", "suffix"),
    [*(("check", one) for one in ("xlsx", "CSV", "html")), *(("diff", one) for one in ("html", "csv", "xml", "png"))],
)
def test_a_suffix_of_a_format_that_the_command_lacks_is_refused(sassline, saved, tmp_path, command, suffix):
    file, target = saved("new", {"a": [9]}), tmp_path / f"out.{suffix}"
    words = (command, file, *([file] if command == "diff" else ["--max-time", "1s"]), "-o")
    run = sassline(*words, target)
    assert (run.code, run.out, target.exists()) == (BAD_INPUT, "", False) and "name a .json" in run.errors[0]
    assert sassline(*words, target, "--format", "text").code == sassline(*words, tmp_path / "out.log").code == PASSED
    assert target.read_text() == (tmp_path / "out.log").read_text() != ""


def test_inspect_refuses_such_a_suffix_too(sassline, tmp_path):
    run = sassline("inspect", "app", "-o", tmp_path / "out.csv")
    assert run.code == BAD_INPUT and "name a .json file" in run.errors[0]
