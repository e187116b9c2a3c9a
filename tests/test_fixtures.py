"""The fixtures hold the text of our own source files only."""

from pathlib import Path

import pytest

from tools.recorded import FIXTURES, WORKLOADS, launches

REPORTS = sorted(path.name.partition(".")[0] for path in FIXTURES.glob("reports/*.ncu-rep.xz"))


def embedded(report):
    """As NVIDIA's reader finds them."""
    return {
        Path(name).name for one in launches(report) for name, text in dict(one.action.source_files()).items() if text
    }


@pytest.mark.parametrize("report", REPORTS)
def test_no_report_embeds_a_source_file_of_others(report):
    assert embedded(report) <= {path.name for path in WORKLOADS.rglob("*")}


def test_our_own_files_stay():
    assert embedded("ladder-gemm") == {"gemm.cu", "fragments.cuh"}
