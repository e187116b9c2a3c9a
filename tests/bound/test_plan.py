from xml.etree import ElementTree

import pytest

from sassline import api
from sassline.api import seconds_together
from tools.recorded import report_path


@pytest.fixture
def plan(sassline):
    def run(kernels, *words, report="scaling-h100"):
        return sassline("plan", report_path(report), *(f"-k{name}" for name in kernels.split()), *words)

    return run


def only(done):
    assert done.code == 0, done.errors
    (found,) = done.json["plans"]
    return found


def test_two_streams_should_take_turns(plan):
    out = plan("copy_wide read_wide").out
    assert out.startswith("Take turns")
    assert "Fewer SMs make them 1.01 and 1.01 times as slow, and fighting over DRAM a further" in " ".join(out.split())


def test_a_stream_and_a_small_grid_should_share(plan):
    found = only(plan("copy_wide few_blocks", "--format", "json"))
    stream, small = found["kernels"]
    assert (found["beats_taking_turns"], found["contended"]) == (True, None)
    assert stream["sms"] >= 40 and small["sms"] >= 24  # its 24 blocks
    assert 1.8 < found["throughput"] <= 2


@pytest.mark.parametrize(
    ("report", "kernels", "unit"),
    [
        ("sharing-training", "scatter_16mb rows_24mb", "l2_capacity"),
        ("scaling-h100", "copy_wide hot_atomic", "l2_slice"),
        ("sharing-training", "passes_4mb rows_8mb", "l2"),
    ],
)
def test_the_unit_that_they_fight_over(plan, report, kernels, unit):
    assert only(plan(kernels, "--format", "json", report=report))["contended"] == unit


@pytest.mark.parametrize("kernels", ["gather stream_and_fma", "gather few_blocks l2_resident copy_narrow"])
def test_the_split_can_be_granted_and_has_the_times_of_the_api(plan, kernels):
    placed = only(plan(kernels, "--format", "json"))["kernels"]
    sizes = [kernel["sms"] for kernel in placed]
    assert (sum(sizes), sum(sms % 8 > 0 for sms in sizes), min(sizes) >= 8) == (132, 1, True)
    records = api.analyse(report_path("scaling-h100"))
    times = seconds_together([(records[kernel["index"]], kernel["sms"]) for kernel in placed])
    assert [kernel["seconds"] for kernel in placed] == pytest.approx(times)


def test_a_protected_kernel_gets_the_best_split_that_keeps_its_limit(plan):
    found = only(plan("copy_wide l2_resident", "--protect", "l2_resident", "--slowdown", "25", "--format", "json"))
    assert (found["kernels"][0]["name"], found["protection"]) == ("l2_resident", {"slowdown_pct": 25, "met": True})
    fastest = max(found["splits"], key=lambda split: split["throughput"])
    assert found["kernels"][0]["slowdown"] < 1.25 < fastest["slowdowns"][0]
    as_safe = [split for split in found["splits"] if split["slowdowns"][0] <= found["kernels"][0]["slowdown"]]
    assert found["throughput"] > 0.97 * max(split["throughput"] for split in as_safe)


def test_a_limit_that_no_split_keeps_is_said_first(plan):
    assert plan("copy_narrow read_wide", "--protect", "copy_narrow", "--slowdown", "1").out.startswith("No split keeps")


def test_of_many_kernels_one_gets_its_partners_ranked(plan):
    plans = plan("", "--partners-for", "copy_wide", "--format", "json").json["plans"]
    assert {found["kernels"][0]["name"] for found in plans} == {"copy_wide"}
    assert (len(plans), plans[0]["kernels"][1]["name"]) == (10, "few_blocks")
    assert plans == sorted(plans, key=lambda found: -found["throughput"])
    assert plan("").out.startswith("Partners for hot_atomic")  # the longest


def test_a_report_that_is_named_twice_pairs_a_kernel_with_itself(plan):
    found = only(plan("copy_wide", report_path("scaling-h100"), "--protect", "copy_wide (2)", "--format", "json"))
    assert [kernel["name"] for kernel in found["kernels"]] == ["copy_wide (2)", "copy_wide (1)"]


def test_a_report_of_one_pass_is_planned_with_a_warning(plan):
    assert "profile with --set sassline" in plan("copy_wide gather", report="scaling-quick").out


@pytest.mark.parametrize("kernels", ["copy_wide gather", "copy_wide gather strided", ""])
def test_the_chart_names_the_kernels(plan, tmp_path, kernels):
    assert plan(kernels, "--chart", tmp_path / "plan.svg").code == 0
    words = " ".join(ElementTree.parse(tmp_path / "plan.svg").getroot().itertext())
    assert "copy_wide" in words and "gather" in words


@pytest.mark.parametrize(
    ("kernels", "words", "message"),
    [
        ("gather", (), "two kernels or more"),
        ("gather strided absent", (), "-k absent matches no kernel"),
        ("gather strided", ("--protect", "absent"), "choose from gather, strided"),
        ("gather strided", ("--slowdown", "5"), "needs --protect"),
        ("gather strided", ("--protect", "gather", "--slowdown", "nan"), "a percentage above 0"),
        ("gather strided", ("--protect", "gather", "--partners-for", "strided"), "the same kernel"),
        ("gather strided", ("--chart", "plan.txt"), ".svg, .png or .pdf"),
    ],
)
def test_bad_input_is_named(plan, kernels, words, message):
    done = plan(kernels, *words)
    assert (done.code, done.out) == (2, "")
    assert message in done.errors[0]


def test_reports_that_cannot_be_planned_together_are_named(plan):
    assert "different GPUs" in plan("gather", report_path("scaling-h200")).errors[0]
    assert "cannot hold 22 green contexts" in plan("", "--together", report="sharing-training").errors[0]
    assert (
        "not for a range or graph"
        in plan("", report_path("scaling-quick"), "--launch", "0", report="kinds-range").errors[0]
    )
