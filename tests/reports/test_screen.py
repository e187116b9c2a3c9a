"""The screen of one launch."""

import io
import re
from dataclasses import replace

import pytest
from rich.console import Console

from sassline.render.screens.launch import are_identical, screens
from sassline.run.results import analyse_launch
from sassline_core.base.wording import located
from sassline_core.host.registry import ANALYSES
from tools.recorded import launch, launches, report_path


def screen(kernel, width=120, details=False):
    return "".join(screens(Console(file=io.StringIO(), width=width, markup=False), [kernel], details))


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize(("width", "most"), [(80, 32), (120, 22)])
@pytest.mark.parametrize("report", ["mma", "mma-roofline", "integer-basic", "occupancy", "kinds-range", "ladder-gemm"])
def test_a_launch_is_short_and_has_every_answer(report, width, most):
    for kernel in map(analyse_launch, launches(report)):
        lines = screen(kernel, width).splitlines()
        assert len(lines) <= most and max(map(len, lines)) <= width
        for view in (view for key, view in kernel.views.items() if ANALYSES[key].identifier):
            assert all(words(sentence) in words(" ".join(lines)) for sentence in view.brief[:1])


@pytest.mark.parametrize(
    ("report", "kernel", "leading"),
    [("mma", "wgmma_f16", "Tensor Cores"), ("integer", "lcg32", "Integer Roofline"), ("integer", "saxpy", "Bound")],
)
def test_the_analysis_that_matters_leads(report, kernel, leading):
    titles = {analysis.title for analysis in ANALYSES.values()} - {"Verdict"}
    starts = (line.partition(":")[0] for line in screen(analyse_launch(launch(report, kernel))).splitlines())
    assert next(start for start in starts if start in titles) == leading


def test_a_gemm_opens_with_its_time_rates_and_floor_and_says_little_of_integers():
    kernel = analyse_launch(launches("ladder-gemm")[1])
    _, rates, floor, limit, *rest = screen(kernel).splitlines()
    shown = re.fullmatch(r"(\d+) us at (\d+) TFLOP/s \(\d+% of the tensor FP16 peak\) and \d+ GB/s .*DRAM.*", rates)
    assert 1e6 * int(shown[1]) * int(shown[2]) == pytest.approx(2 * 4096 * 4096 * 2048, rel=0.01)
    assert floor.startswith("The same work could take about") and limit.startswith("Verdict: Limited by")
    assert re.search(
        r"Hot spot: \S+ stalls on .* \(long scoreboard, \d+% of samples\).*Unexplained: \d+%", "".join(rest)
    )
    assert not re.search("Alone|Main cause|op/s", "".join(rest))
    before, _, integers = screen(kernel, details=True).partition("Integer Roofline:")
    assert 10 * integers.count("\n") < before.count("\n")


def test_an_integer_kernel_opens_with_its_ops_and_a_copy_with_its_bytes():
    hashing, copying = (
        screen(analyse_launch(launch(*each))) for each in (("integer", "lcg32"), ("demo-after", "transpose"))
    )
    assert re.search(r"Top/s \(\d+% of the integer peak, \d+% of the mix ceiling\)", hashing.splitlines()[1])
    assert re.fullmatch(r"[\d.]+ us at [\d.]+ TB/s \(\d+% of DRAM's peak\)\.", copying.splitlines()[1])


def test_a_floor_under_a_microsecond_is_in_nanoseconds():
    kernel = launch("demo-after", "transpose")
    verdict = ANALYSES["verdict"]
    brief = verdict.view(verdict.run(kernel).result._replace(floor_seconds=4.2e-7), verdict.context(kernel)).brief
    assert "about 420 ns" in brief[1]


def test_an_unknown_floor_is_said_to_be():
    assert "could run is unknown" in screen(analyse_launch(launch("integer-basic", "lcg32")))


@pytest.mark.parametrize(
    ("report", "options", "is_given"),
    [
        ("integer", [], False),
        ("integer-basic", [], False),
        ("integer", ["--slowdown", "10"], True),
        ("integer-quick", [], True),
    ],
)
def test_the_fewest_sms_are_for_whoever_asked(sassline, report, options, is_given):
    assert (
        "SMs to stay within" in words(sassline("report", report_path(report), "-k", "lcg32", *options).out)
    ) == is_given


def test_a_debug_build_is_told_so_and_nothing_else():
    said = screen(analyse_launch(launch("debug-build", "filter_a")))
    assert "Compile without -G" in words(said) and len(said.splitlines()) <= 4 and "peak" not in said


def test_identical_launches_are_shown_once():
    first = replace(analyse_launch(launch("integer", "saxpy")), index=0, seconds=100e-6)
    changes = ({"seconds": 103e-6}, {"seconds": 150e-6}, {"grid": (7, 1, 1)}, {"seconds": 98e-6}, {"file": "other"})
    kernels = [first, *(replace(first, index=index, **change) for index, change in enumerate(changes, 1))]
    said = "".join(screens(Console(file=io.StringIO(), width=120), kernels, False))
    assert re.findall(r"saxpy  launch (\d)", said) == ["0", "2", "3", "5"]
    assert "The same holds for launches 1, 4, at 98 us to 103 us." in said
    assert are_identical(kernels[:2]) and not are_identical(kernels[:3])


def test_the_hot_lines_start_with_the_hottest_spot_and_hold_every_marked_line(sassline):
    kernel = analyse_launch(launches("ladder-gemm")[1])
    table = sassline("report", report_path("ladder-gemm"), "--launch", "1", "-d").out.partition("Hot source lines")[2]
    rows = {line.split()[0]: line for line in table.splitlines()[3:]}
    spot = kernel.verdict.hot_spots[0]
    assert next(iter(rows)) == located(*spot.source) and "% long scoreboard" in rows[located(*spot.source)]
    assert "Waited for" in rows[located(*spot.waits_for)]
    assert all(located(*change.source) in rows for change in kernel.verdict.changes)


def test_details_add_every_finding_and_the_source(sassline):
    path = report_path("integer")
    brief, full = (words(sassline("report", path, "-k", "histogram", *more).out) for more in ([], ["--details"]))
    for key, view in analyse_launch(launch("integer", "histogram")).views.items():
        assert not ANALYSES[key].identifier or all(words(finding.text) in full for finding in view.findings)
    for background in ("atomicAdd(&local[", "nvprof Level", "sm__warps_active"):
        assert background in full and background not in brief


def test_a_gap_names_its_command_once_and_a_tiny_remainder_is_left_out():
    basic = screen(analyse_launch(launch("integer-basic", "lcg32")))
    assert basic.count("sassline profile -o report -- ./app") == 1
    kernel = analyse_launch(launch("occupancy-basic", "shared_limited"))
    assert "points are unexplained" in words(screen(kernel, details=True))
    assert "unexplained" not in screen(kernel)
