"""Instructions are given by their offset within their function."""

import re

import pytest

from sassline import api
from tools import toolchain
from tools.recorded import report_path


def instructions(sassline, report, kernel):
    found = sassline("report", report_path(report), "-k", kernel, "--sass", "--format", "json")
    return found.json["kernels"][0]["instructions"]


def test_offsets_start_again_in_each_function(sassline):
    rows = instructions(sassline, "mma-mixed-rdc", "nibbles_called")
    # Where ncu's Source page begins the kernel and the two functions that it calls.
    assert [row["pc"] for row in rows if not row["offset"]] == [0x7F18937D8300, 0x7F18937D9700, 0x7F18937DA200]


@pytest.mark.tools
@pytest.mark.parametrize(
    ("report", "kernel"), [("mma-mixed-rdc", "quad_layouts"), ("mma-mixed-debug", "int4_and_int8")]
)
def test_offsets_agree_with_the_source_page(sassline, report, kernel):
    page = toolchain.run(toolchain.ncu("2025.3"), "-i", report_path(report), "--page", "source", "-k", kernel)
    functions = [re.findall(r"(?m)^0x\w+", part) for part in page.split("Kernel Name")]
    offsets = {int(pc, 16): int(pc, 16) - int(pcs[0], 16) for pcs in functions for pc in pcs}
    rows = instructions(sassline, report, kernel)
    assert sum(not row["offset"] for row in rows) > 1
    assert [row["offset"] for row in rows] == [offsets[row["pc"]] for row in rows]


def test_sites_and_hot_spots_have_the_offsets_of_their_instructions(sassline):
    launch = api.analyse(report_path("ladder-gemm"))[0]
    verdict = launch["verdict"]
    offsets = {row["pc"]: row["offset"] for row in instructions(sassline, "ladder-gemm", launch["name"])}
    places = [(one["pc"], one["offset"]) for one in (*verdict["changes"][0]["sites"], *verdict["hot_spots"])]
    places += [(one["waits_for_pc"], one["waits_for_offset"]) for one in verdict["hot_spots"] if one["waits_for"]]
    assert len(places) > 2 and all(offsets[pc] == offset for pc, offset in places)
