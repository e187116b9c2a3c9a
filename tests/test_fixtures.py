"""The fixtures hold only our own source files, and only code that we compiled."""

import lzma
import re
from pathlib import Path

import pytest

from sassline.inputs import framing, schema
from tools.recorded import FIXTURES, WORKLOADS, launches

REPORTS = sorted(path.name.partition(".")[0] for path in FIXTURES.glob("reports/*.ncu-rep.xz"))
SOURCES = [path for path in WORKLOADS.rglob("*") if path.suffix in (".cu", ".py")]
OUR_WORDS = {word for path in SOURCES for word in re.findall(rb"\w+", path.read_bytes())}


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


def binaries(report):
    with lzma.open(FIXTURES / "reports" / f"{report}.ncu-rep.xz") as file:
        framing.read_header(file)
        entries = [entry for block in framing.read_blocks(file) for entry in block.entries]
    apart = [framing.parsed("SourceData", each.message) for each in entries if each.kind == schema.SOURCE]
    inside = [framing.parsed("ProfileResult", each.message).Source for each in entries if each.kind == schema.KERNEL]
    return [source.Binary for source in apart + inside if source.Binary]


def is_ours(binary):
    """It names one of our source files or, without line information, has a kernel that one of them names."""
    symbols = re.findall(rb"\.text\.(?:_Z(\d+))?(\w+)", binary)
    kernels = {name[: int(length)] if length else name for length, name in symbols}
    return bool(kernels & OUR_WORDS) or any(f"{path.name}\0".encode() in binary for path in SOURCES)


@pytest.mark.parametrize("report", REPORTS)
def test_no_report_embeds_a_binary_of_others(report):
    assert all(map(is_ours, binaries(report))), "strip it with tools/record/without_code.py"


def test_our_own_binaries_stay_and_another_is_told_from_them():
    assert len(binaries("ladder-triton-attention")) == 6
    (binary,) = binaries("nvtx")
    assert is_ours(binary) and not is_ours(binary.replace(b"mark", b"zqxj"))
