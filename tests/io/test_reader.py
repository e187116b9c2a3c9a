"""Whole, damaged and foreign files. Real reports are cut and spliced; NVIDIA's reader is never replaced."""

import gc
import gzip
import io
import lzma
import os
import tarfile
import tempfile
import threading
import zipfile
from pathlib import Path

import ncu_report
import pytest
import pyzstd
from google.protobuf.descriptor_pb2 import DescriptorProto
from hypothesis import given, settings
from hypothesis import strategies as st

from sassline.errors import UserError
from sassline.inputs import framing, schema, scratch
from sassline.inputs import report as listing
from sassline.inputs.reader import launches_in_order, open_report, read_launches
from sassline_core.launch.executed import executed_code
from tools.recorded import FIXTURES, report_path

NAMES = [
    *("lcg32", "lcg64", "xorshift32", "add_xor64", "dot_int8", "add_max16", "popcount", "quarter_warp"),
    *("vector_add", "saxpy", "transpose", "histogram", "bfs_level"),
]
WHOLE = report_path("integer-basic").read_bytes()
PACKINGS = {"plain": bytes, "xz": lambda data: lzma.compress(data, preset=0), "zstd": pyzstd.compress}


def opened(tmp_path, data):
    path = tmp_path / "report.ncu-rep"
    path.write_bytes(data)
    return open_report(path)


def names(report):
    return [launch.name for part in report.parts(report.origins, in_order=True) for launch in part.launches(None)]


@pytest.mark.parametrize("packing", PACKINGS)
def test_launches_come_in_order_whatever_the_packing_and_the_suffix(tmp_path, packing):
    report = opened(tmp_path, PACKINGS[packing](WHOLE))
    assert [(launch.origin.index, launch.name) for launch in launches_in_order(report)] == list(enumerate(NAMES))
    assert (report.problems, report.ncu_version) == ([], "2025.3.1.0")


def test_a_report_can_come_through_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=(WHOLE,), daemon=True).start()
    assert names(open_report(pipe)) == NAMES


def test_an_unpacked_copy_lasts_as_long_as_its_launches_and_is_in_no_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    gc.collect()
    open_files = len(os.listdir("/proc/self/fd"))
    launches = list(read_launches(FIXTURES / "reports" / "markup.ncu-rep.xz"))
    gc.collect()
    assert launches[-1].once(executed_code) and not list(tmp_path.iterdir())
    del launches
    gc.collect()
    assert len(os.listdir("/proc/self/fd")) <= open_files + 1  # the reader's own


def test_without_proc_the_copy_goes_with_its_launches(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(scratch, "_OWN_FILES", tmp_path / "absent")
    launches = list(read_launches(FIXTURES / "reports" / "integer-basic.ncu-rep.xz"))
    assert launches[-1].cc == 90 and list(tmp_path.iterdir())
    del launches
    gc.collect()
    assert not list(tmp_path.iterdir())


def labels(metric):
    ids = metric.has_correlation_ids() and metric.correlation_ids()
    return ids is not False and [ids.as_string(at) or ids.as_uint64(at) for at in range(metric.num_instances())]


def seen(action):
    values = {
        name: (repr(metric.value()), labels(metric))
        for name in action.metric_names()
        for metric in [action.metric_by_name(name)]
    }
    pcs = action.metric_by_name("inst_executed")
    first = pcs and pcs.correlation_ids().as_uint64(0)
    return action.name(), values, first and action.sass_by_pc(first), dict(action.source_files())


@pytest.mark.parametrize("name", ["kinds-processes", "kinds-graph", "kinds-rdc", "markup", "triton"])
def test_slices_of_one_launch_hold_what_the_whole_report_does(name, monkeypatch):
    monkeypatch.setattr(listing, "_SLICE_BYTES", 1)
    whole = ncu_report.load_report(str(report_path(name)))
    assert [seen(launch.action) for launch in read_launches(report_path(name))] == list(map(seen, whole[0]))


def rewritten(change):
    with report_path("integer-basic").open("rb") as file:
        start = framing.read_header(file)
        return start + b"".join(framing.framed_block(h, change(entries)) for h, entries in framing.read_blocks(file))


def test_the_shape_of_a_graph_is_no_launch(tmp_path):
    shape = framing.Entry(schema.GRAPH_SHAPE, b"\x08\x01\x10\x01\x18\x02\x20\x00\x28\x00")
    data = rewritten(lambda entries: [shape, *entries] if entries and entries[0].kind == schema.KERNEL else entries)
    report = opened(tmp_path, data)
    assert names(report) == [action.name() for action in ncu_report.load_report(str(report.path))[0]] == NAMES
    assert not report.problems


def test_every_count_of_the_wheels_block_header_is_known():
    library = next(Path(ncu_report.__file__).parent.glob("_ncu_report*")).read_bytes()
    start = library.index(b"\n\x0bBlockHeader\x12")
    size = library[start - 2] & 0x7F | library[start - 1] << 7
    fields = {field.name: field.number for field in DescriptorProto.FromString(library[start : start + size]).field}
    ours = {name: number for name, (number, _) in schema.CONTAINER["BlockHeader"].items()}
    assert fields.items() <= ours.items()
    assert {name for name in fields if name.startswith("Num")} <= set(schema.COUNTS.values())


@pytest.mark.parametrize(
    ("given", "written"), [("a.ncu-rep", "a.ncu-repz"), ("a.ncu-repz", "a.ncu-rep"), ("a", "a.ncu-repz")]
)
def test_a_report_is_found_under_the_extension_that_ncu_gave_it(tmp_path, given, written):
    (tmp_path / written).write_bytes(pyzstd.compress(WHOLE))
    assert open_report(tmp_path / given).path == tmp_path / written


def test_a_gzipped_report_is_read(tmp_path):
    assert names(opened(tmp_path, gzip.compress(WHOLE))) == NAMES


def archive(name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as file:
        file.writestr(name, WHOLE[:1000])
    return packed.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"\x7fELF" + bytes(100), "a program or a GPU binary"),
        (lzma.compress(b"some text"), "neither an ncu report"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer.*git lfs pull"),
        (gzip.compress(tarfile.TarInfo("report.ncu-rep").tobuf()), "a tar archive"),
        (b"\x1f\x8b" + bytes(100), "the compressed data is damaged"),
        (archive("report.ncu-rep"), "a zip archive"),
        (archive("[Content_Types].xml"), "a spreadsheet"),
        (lzma.compress(tarfile.TarInfo("report.ncu-rep").tobuf()), "a tar archive"),
        (b"NVIDIA Tegra Profiler Report 2025@3@1", "Nsight Systems"),
        (b"[7] app@127.0.0.1\n  k() (1, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 9.0\n", "a text export"),
        ("[7] app\r\n  k(), Context 1, Stream 7\r\n".encode("utf-16"), "a text export"),
        (b'"Kernel Name","k",\n"Address","Source"\n', "export of the source page"),
        (b"#,Address,Source,Live Registers\n,,k\n", "export of the source page"),
        (b'"Kernel Name","Invocations","Metric Name","Minimum"\n', "a summary over launches"),
        (WHOLE[:6], "the file is truncated"),
        (WHOLE[:10], "no profiled launches"),
        (WHOLE[:5000], "the file is truncated"),
        (WHOLE[:9] + b"\x08" + WHOLE[10:], "version 8, not 7: it is newer"),
        (WHOLE[:9] + b"\x06" + WHOLE[10:], "version 6, not 7: it is too old"),
        (WHOLE[:10] + bytes(1000), "the file is damaged"),
        (b"\xfd7zXZ\0" + bytes(100), "the compressed data is damaged"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 100, "the compressed data is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_launches_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(UserError, match=f"report.ncu-rep: .*{cause}"):
        opened(tmp_path, data)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(UserError, match="absent: No such file"):
        open_report(tmp_path / "absent")
    with pytest.raises(UserError, match="Is a directory"):
        open_report(tmp_path)


def test_a_truncated_file_gives_its_whole_launches_and_then_fails(tmp_path):
    path = tmp_path / "cut.ncu-rep"
    path.write_bytes(WHOLE[:-1])
    survivors = []
    with pytest.raises(UserError, match="truncated; only the first 12 launches survived"):
        survivors.extend(launch.name for launch in read_launches(path))
    assert survivors == NAMES[:12]


@pytest.mark.parametrize("packing", ["xz", "zstd"])
def test_a_truncated_compressed_file_does_too(tmp_path, packing):
    report = opened(tmp_path, PACKINGS[packing](WHOLE)[:-40])
    survivors = names(report)
    assert survivors and survivors == NAMES[: len(survivors)]
    assert "truncated" in report.problems[0]


def block_ends():
    with report_path("integer-basic").open("rb") as file:
        framing.read_header(file)
        return {file.tell() for _ in framing.read_blocks(file)}


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(WHOLE) - 1).filter(lambda cut, ends=block_ends(): cut not in ends))  # noqa: B008
def test_no_cut_inside_a_block_goes_unnoticed(tmp_path_factory, cut):
    path = tmp_path_factory.getbasetemp() / "cut.ncu-rep"
    path.write_bytes(WHOLE[:cut])
    with pytest.raises(UserError):
        list(read_launches(path))


def test_a_launch_that_nvidias_reader_cannot_parse_is_counted(tmp_path):
    start = WHOLE.rindex(b"transpose\x32\x09transpose")
    report = opened(tmp_path, WHOLE[:start] + b"\xff" * 64 + WHOLE[start + 64 :])
    assert names(report) == [name for name in NAMES if name != "transpose"]
    assert "cannot read 1 of 13 launches, from launch 10" in report.problems[0]


def test_a_report_from_a_newer_ncu_is_read_but_is_a_problem(tmp_path):
    report = opened(tmp_path, WHOLE.replace(b"2025.3.1.0 (build", b"2099.1.0.0 (build"))
    assert names(report) == NAMES
    assert "ncu 2099.1.0.0, which is newer than the reader" in report.problems[0]


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge.ncu-rep"
    path.write_bytes(WHOLE)
    os.truncate(path, framing.MOST_BYTES + 1)
    with pytest.raises(UserError, match="over the limit of 16 GiB"):
        open_report(path)


def test_the_limits_hold_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    packed = pyzstd.compress(WHOLE)
    monkeypatch.setattr(listing, "MOST_LAUNCHES", 12)
    with pytest.raises(UserError, match="over the limit of 12 launches"):
        opened(tmp_path, packed)
    monkeypatch.setattr(framing, "MOST_BYTES", len(WHOLE) // 2)
    with pytest.raises(UserError, match=r"over the limit of \d+ GiB"):
        opened(tmp_path, packed)
