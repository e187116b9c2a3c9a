"""The screen of one launch."""

import io

import pytest
from rich.console import Console

from sassline.render.screens.launch import screens
from sassline.run.results import analyse_launch
from sassline_core.host.registry import ANALYSES
from tools.recorded import launch, launches, report_path


def screen(kernel, width=120, details=False):
    return "".join(screens(Console(file=io.StringIO(), width=width, markup=False), [kernel], details))


def words(text):
    return " ".join(text.split())


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("report", ["mma", "mma-roofline", "integer-basic", "occupancy", "kinds-range", "nvtx"])
def test_a_launch_fits_30_lines_and_has_every_answer(report, width):
    for kernel in map(analyse_launch, launches(report)):
        lines = screen(kernel, width).splitlines()
        assert len(lines) <= 30 and max(map(len, lines)) <= width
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
