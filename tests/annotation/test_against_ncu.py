"""The declared fields against ncu's own .proto files, and annotated reports against `ncu --import`."""

import csv
import re
import sys

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

from sassline.inputs.reader import launches_in_order, open_report
from sassline.inputs.schema import CONTAINER, RESULTS
from sassline.pack.annotation.report import write_copy
from sassline.pack.annotation.schema import message_class
from sassline.pack.specs import SECTIONS
from tools import toolchain
from tools.recorded import report_path

pytestmark = pytest.mark.tools
every_ncu = pytest.mark.parametrize("version", toolchain.NCU_VERSIONS)

# What an older ncu does not have yet. It ignores such fields in a report.
_SINCE_2025 = {"Finding.RuleTables", "RangeResult.RuleResults", "GraphResult.RuleResults", "Nvtx.PushPopRangeScope"}
NEWER_THAN = {
    "2023.2": {"Section.SourceMetrics", "ProfileResult.PythonStack", "Page.SetDefault", *_SINCE_2025},
    "2024.3": _SINCE_2025,
}


def real_messages(version, folder):
    """The files import each other by folder names, but are shipped flat."""
    for path in (toolchain.ncu_root(version) / "extras" / "FileFormat").glob("*.proto"):
        (folder / path.name).write_text(re.sub(r'import "\w+/', 'import "', path.read_text()))
    protoc = (sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports", "--descriptor_set_out=all")
    toolchain.run(*protoc, "ProfilerReport.proto", cwd=folder)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "all").read_bytes()).file:
        pool.Add(file)
    return pool.FindFileByName("ProfilerReport.proto").message_types_by_name


def fields_lacking(ours, real):
    for field in ours.fields:
        if (theirs := real.fields_by_name.get(field.name)) is None:
            yield field.full_name
            continue
        assert (field.number, field.type, field.is_repeated) == (theirs.number, theirs.type, theirs.is_repeated), field
        if field.enum_type:
            for value in field.enum_type.values:
                assert value.number == theirs.enum_type.values_by_name[value.name].number
        if field.message_type:
            required = {inner.name for inner in theirs.message_type.fields if inner.is_required}
            is_written = field.message_type.name not in CONTAINER
            assert not is_written or required <= set(field.message_type.fields_by_name), field.full_name
            yield from fields_lacking(field.message_type, theirs.message_type)


@every_ncu
def test_the_declared_fields_are_ncus(version, tmp_path):
    real = real_messages(version, tmp_path)
    roots = ["BlockHeader", *(name for name, *_ in RESULTS.values())]
    lacking = {field for name in roots for field in fields_lacking(message_class(name).DESCRIPTOR, real[name])}
    assert lacking == {"BlockHeader.NumGraphs", *NEWER_THAN.get(version[:6], ())}  # that one is in the wheel's


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    path, report = tmp_path_factory.mktemp("annotated") / "new.ncu-rep", open_report(report_path("integer"))
    write_copy(report, launches_in_order(report), path)
    return path


def imported(version, path, home):
    text = toolchain.run(toolchain.ncu(version), "--import", path, "--csv", env=toolchain.scratch_environment(home))
    return list(csv.DictReader(text.splitlines()))


@every_ncu
def test_import_shows_our_sections_beside_the_old_ones(version, annotated, tmp_path):
    before, after = (imported(version, path, tmp_path) for path in (report_path("integer"), annotated))
    ours = {name for section in SECTIONS for name in (section.analysis.title, section.analysis.identifier)}
    assert [row for row in after if row["Section Name"] not in ours] == before
    for section in SECTIONS:
        rows = [row for row in after if row["Kernel Name"] == "histogram"]
        assert any(row["Rule Name"] == section.analysis.identifier and row["Rule Description"] for row in rows)
        header = [row for row in rows if row["Section Name"] == section.analysis.title and row["Metric Name"]]
        assert [(row["Metric Name"], row["Metric Unit"]) for row in header] == [(v.label, "") for v in section.header]
        assert not any("n/a" in row["Metric Value"] for row in header)
