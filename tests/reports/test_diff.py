"""`sassline diff`, on kernels whose difference their source states."""

import io
import json

import pytest

from sassline import api
from sassline.compare.diff import difference
from sassline.compare.diff.launches import typical
from sassline.render.difference import parts
from sassline.render.document import Document
from sassline.render.terminal import console_for, written
from sassline.run.decoding import decode
from sassline.run.packed import PackedLaunch
from tools.recorded import FIXTURES, report_path

INTEGER, MMA, OCCUPANCY = map(report_path, ("integer", "mma", "occupancy"))


def kernel(index, name, signature="()", grid=1, seconds=None, **more):
    record = {"name": name, "demangled_name": name + signature, "index": index, "grid": [grid, 1, 1]}
    return PackedLaunch.of(decode({**record, "seconds": seconds, **more}))


def screen(before, after):
    return "".join(written(console_for(io.StringIO()), Document(list(parts(difference(before, after, 2, {}), 2)))))


def moved(sassline, report, old, new):
    document = sassline("diff", report, report, "-k", old, "--pair", f"{old}={new}", "--format", "json").json
    (kernel,) = document["kernels"]
    assert not document["only_before"] and not document["only_after"]
    return {change["figure"]: (change["before"], change["after"]) for change in kernel["changes"]}


def test_a_report_does_not_differ_from_itself(sassline):
    report = report_path("kinds-variety")
    run = sassline("diff", report, report, "--threshold", 0)
    assert (run.code, run.out.count("\n")) == (0, 1) and run.out.startswith("Nothing moved by more than 0%: clustered")


def test_ops_move_between_widths_and_the_point_moves(sassline):
    changes = moved(sassline, INTEGER, "lcg32", "lcg64")
    assert changes["INT32 data ops"][1] == changes["INT64 data ops"][0] == 0
    assert changes["INT32 data ops"][0] == pytest.approx(changes["INT64 data ops"][1], rel=0.02)
    assert changes["time"][1] > 3 * changes["time"][0]
    assert changes["intensity at DRAM"][1] == pytest.approx(changes["intensity at DRAM"][0] / 2, rel=0.1)


def test_mma_types_move(sassline):
    changes = moved(sassline, MMA, "bf16", "int8")
    assert changes["MMA bf16 to fp32"][1] == changes["MMA int8 to int32"][0] == 0
    assert "tensor cores" not in changes


def test_occupancy_causes_move(sassline):
    assert moved(sassline, OCCUPANCY, "uneven_warps", "small_grid")["main occupancy loss"] == (
        "uneven_warps",
        "small_grid",
    )


def advising(seconds, *causes, unchecked=()):
    changes = [{"cause": cause, "saves_pct": 78.0, "saves_pct_range": [70.0, 88.0]} for cause in causes]
    return [kernel(0, "f", seconds=seconds, verdict={"changes": changes, "harmless": [], "unchecked": unchecked})]


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (
            advising(0.14, "tail"),
            "Uncoalesced accesses, now gone: predicted to save 78% (70 to 88%); measured 86% saved.",
        ),
        (
            advising(1.1, "tail", "uncoalesced"),
            ", still there: predicted to save 78% (70 to 88%); measured 10% slower.",
        ),
        (advising(0.5, "tail", unchecked=["uncoalesced"]), "Uncoalesced accesses: predicted to save 78%"),
    ],
)
def test_the_predicted_saving_stands_beside_the_measured_one(after, said):
    assert said in screen(advising(1, "uncoalesced", "tail"), after)


def test_the_saving_predicted_for_a_transpose_comes_true(sassline):
    (found,) = sassline("diff", *map(report_path, ("demo-before", "demo-after")), "--format", "json").json["kernels"]
    first = found["saving"]["predicted"][0]
    assert (first["cause"], first["gone"]) == ("uncoalesced", True)
    assert found["saving"]["measured_pct"] == pytest.approx(first["saves_pct"], abs=15)


def test_an_unknown_is_never_a_change(sassline):
    words = ("diff", INTEGER, report_path("integer-basic"), "-k", "lcg32")
    (kernel,) = sassline(*words, "--format", "json").json["kernels"]
    assert all(None not in (change["before"], change["after"]) for change in kernel["changes"])
    assert {"INT32 data ops", "tensor cores"} <= {change["figure"] for change in kernel["not_compared"]}
    assert "Unknown in the second report: INT64 data ops" in sassline(*words).out


def test_a_quarter_of_the_sms_takes_four_times_as_long_for_the_same_ops(sassline):
    out = sassline("diff", INTEGER, report_path("integer-32sms")).out
    assert out.startswith("The runs differ: the number of SMs went from 132 to 32.")
    assert "time" in out and " 4.0" in out and "data ops" not in out
    assert "Only in the first report: popcount (557 us), lcg64 (547 us), xorshift32" in out


def test_repeated_launches_are_compared_by_their_medians(sassline):
    out = sassline("diff", report_path("kinds-application"), report_path("kinds-many")).out
    assert "The medians of 1 and 20 launches" in out and "Only in the first report: flip" in out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pair", "mix"], "OLD=NEW"),
        (["--pair", "mix=max"], "second report or build has no kernel max"),
        (["-k", "x"], "matches no kernel"),
    ],
)
def test_a_mistake_gets_one_line(sassline, options, cause):
    report = report_path("kinds-application")
    run = sassline("diff", report, report, *options)
    assert (run.code, run.out, len(run.errors)) == (2, "", 1) and cause in run.errors[0]


def test_a_truncated_side_is_compared_and_fails(sassline, tmp_path):
    report = report_path("kinds-application")
    (cut := tmp_path / "cut.ncu-rep").write_bytes(report.read_bytes()[:-9])
    run = sassline("diff", report, cut)
    assert run.code == 2 and "truncated" in run.errors[0] and "2%: mix" in run.out


def test_a_total_that_moved_is_told_though_the_median_did_not():
    before, after = ([kernel(0, "f", seconds=us * 1e-6) for us in times] for times in ([60] * 5, [60] * 3 + [153] * 2))
    out = screen(before, after)
    assert out.startswith("In all: total time 300 us -> 486 us (+62.0%)") and "Nothing" not in out


def test_a_new_kernel_moves_the_total():
    out = screen([kernel(0, "f", seconds=1)], [kernel(0, "f", seconds=1), kernel(1, "g", seconds=1)])
    assert "total time 1 s -> 2 s" in out and "Nothing" not in out and "Only in the second report: g (1 s)" in out


def test_without_times_and_counts_nothing_is_compared(sassline):
    table = FIXTURES / "reports" / "opcodes-fp16-gemm.csv"
    for out in (sassline("diff", table, table).out, screen([kernel(0, "f")], [kernel(0, "f")])):
        assert out.startswith("Nothing could be compared")


def test_counts_alone_do_not_show_that_nothing_moved():
    counted = [kernel(0, "f", occupancy={"theoretical_pct": 50.0})]
    assert screen(counted, counted).startswith("Time could not be compared")


@pytest.mark.parametrize(
    ("change", "first_line"),
    [
        ({"device": "H200"}, "The runs differ: the GPU went from H100 to H200."),
        ({"sms": 32}, "The runs differ: the number of SMs went from 132 to 32."),
        ({"clock_hz": 1.59e9}, "The runs differ: the SM clock went from 1.98 GHz to 1.59 GHz."),
        ({"clock_hz": 1.96e9}, "Nothing moved by more than 2%: f"),
        ({"sms": None, "clock_hz": None}, "Nothing moved by more than 2%: f"),
    ],
)
def test_a_change_of_conditions_comes_first(change, first_line):
    usual = {"seconds": 1e-3, "device": "H100", "sms": 132, "clock_hz": 1.98e9}
    assert screen([kernel(0, "f", **usual)], [kernel(0, "f", **usual | change)]).splitlines()[0] == first_line


def matched(before, after):
    found = difference(before, after, 2, {})
    indexes = [(kernel.before.median_index, kernel.after.median_index) for kernel in found.kernels]
    return indexes, list(found.only_before), list(found.only_after)


def test_the_closest_launches_match_first():
    before = [kernel(0, "f", "<int>()", 1), kernel(1, "f", "<int>()", 2), kernel(2, "f", "<long>()"), kernel(3, "g")]
    after = [kernel(0, "f", "<long>(int)"), kernel(1, "f", "<int>()", 8), kernel(2, "f", "<int>()", 1), kernel(3, "h")]
    assert matched(before, after) == ([(0, 2), (1, 1), (2, 0)], ["g"], ["h"])


def test_two_reports_of_one_kernel_match_whatever_its_name():
    assert matched([kernel(0, "v1"), kernel(1, "v1")], [kernel(0, "v2")]) == ([(0, 0)], [], [])


def test_the_typical_launch_is_the_median_of_those_with_a_time():
    launches = [kernel(index, "f", seconds=seconds) for index, seconds in enumerate([9, None, None, 1, 2])]
    assert typical(launches).index == 4


DEMO_BEFORE, DEMO_AFTER = map(report_path, ("demo-before", "demo-after"))


def test_a_slowdown_is_told_by_its_cause_and_not_by_figures_without_a_bearing(sassline):
    """The source differs in how a transpose stores, at line 9."""
    out = sassline("diff", DEMO_AFTER, DEMO_BEFORE).out
    assert out.index("Uncoalesced accesses, new, at demo.cu:9") < out.index("DRAM throughput")
    assert "INT32" not in out and "occupancy" not in out and "add --details" in out
    assert "INT32 address ops" in sassline("diff", DEMO_AFTER, DEMO_BEFORE, "-d").out


def test_a_cause_that_is_gone_has_its_line_and_its_evidence():
    (why,) = (kernel["why"] for kernel in api.diff(DEMO_BEFORE, DEMO_AFTER)["kernels"])
    assert [(one["cause"], one["fate"], one["source"]["line"]) for one in why["causes"]] == [("uncoalesced", "gone", 9)]
    assert {one["figure"]: one["before"] for one in why["figures"]}["uncoalesced: sectors per request"] == 32


def test_integer_figures_bear_on_an_integer_kernel(sassline):
    assert "INT64 data ops" in sassline("diff", INTEGER, INTEGER, "-k", "lcg32", "--pair", "lcg32=lcg64").out


def with_change(seconds, index=0, **change):
    changes = [{"cause": "some_cause", "saves_pct": None, "saves_pct_range": None, **change}] if change else []
    return kernel(index, "f", seconds=seconds, verdict={"changes": changes, "harmless": [], "unchecked": []})


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (with_change(1), with_change(9, advice="Do this."), "some_cause, new. Do this."),
        (with_change(9, advice="Do this."), with_change(1), "some_cause, now gone."),
        (kernel(0, "f", seconds=1), with_change(9, saves_pct=50), "which the first report does not rule out"),
        (
            with_change(1, saves_pct=50, evidence={"ways": 2}),
            with_change(4, saves_pct=45, evidence={"ways": 8}),
            "some_cause, worse than before: a fix saves 45% of the time",
        ),
    ],
)
def test_any_cause_of_the_verdict_is_told(before, after, said):
    assert said in screen([before], [after])


def test_more_work_makes_no_cause_worse():
    before, after = ([with_change(seconds, saves_pct=50, evidence={"ways": 2})] for seconds in (1, 4))
    assert "worse" not in screen(before, after)


def test_the_launches_that_moved_give_the_reason_where_the_medians_did_not():
    before = [with_change(1, index) for index in range(5)]
    out = screen(before, [*before[:4], with_change(7, 4, saves_pct=80)])
    assert "launch 4 against 4" in out and "some_cause, new" in out


def test_the_function_gives_the_commands_json(sassline):
    words = ("-k", "lcg32", "--pair", "lcg32=lcg64", "--threshold", "5%", "--format", "json")
    found = api.diff(INTEGER, INTEGER, kernels="lcg32", pair={"lcg32": "lcg64"}, threshold=5)
    assert found == sassline("diff", INTEGER, INTEGER, *words).json
    with pytest.raises(api.UserError, match="matches no kernel"):
        api.diff(INTEGER, INTEGER, kernels="nothing")
    with pytest.raises(TypeError, match="kernel"):
        api.diff(INTEGER, INTEGER, kernel="lcg32")
    with pytest.raises(api.UserError, match="function, demangled or mangled, not 'short'"):
        api.diff(INTEGER, INTEGER, kernel_name_base="short")


def test_a_verdict_of_an_earlier_release_makes_no_cause_new(sassline, tmp_path):
    (launch,) = api.analyse(DEMO_AFTER)
    launch["verdict"] = {key: launch["verdict"][key] for key in ("limit", "changes", "harmless", "unchecked")}
    (old := tmp_path / "old.json").write_text(json.dumps([launch]))
    assert "Uncoalesced accesses, which the first report does not rule out" in sassline("diff", old, DEMO_BEFORE).out


def test_a_pair_of_instances_within_one_report_is_compared_once():
    both = [kernel(0, "f", "<1>()", seconds=2), kernel(1, "f", "<2>()", seconds=1)]
    (found,) = difference(both, both, 2, {"f<1>": "f<2>"}).kernels
    assert (found.before.seconds, found.after.seconds) == (2, 1)


def test_what_one_report_lacks_is_said_once(sassline):
    assert sassline("diff", INTEGER, report_path("integer-basic")).out.count("Unknown in the second report") == 1


@pytest.mark.parametrize(("us", "is_noise"), [(3.3, True), (6, False), (3, False)])
def test_a_change_within_the_timers_noise_is_called_so(sassline, tmp_path, us, is_noise):
    for file, time in (("old", 3), ("new", us)):
        (tmp_path / file).write_text(json.dumps([{"name": "a", "seconds": time / 1e6}]))
    assert ("noise could explain" in sassline("diff", tmp_path / "old", tmp_path / "new").out) == is_noise
