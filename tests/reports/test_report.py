"""`sassline report`, as a user runs it."""

import csv
import io
import os
import pty
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from processes import command, environment
from sassline.render import progress
from sassline_core.host.registry import ANALYSES
from tools import toolchain
from tools.recorded import FIXTURES, launches, report_path

INTEGER, BASIC, MARKUP = map(report_path, ("integer", "integer-basic", "markup"))
PAIR, VARIETY = map(report_path, ("kinds-application", "kinds-variety"))


def names(run):
    return [kernel["name"] for kernel in run.json["kernels"]]


def words(text):
    return " ".join(text.split())


def test_many_launches_are_a_table_with_a_line_each(sassline):
    run = sassline("report", FIXTURES / "reports" / "integer.ncu-rep.xz", "--format", "table")
    rows = re.findall(r"(?m)^ +(\d+)  (\w+) +[\d.]+ us .*op/s", run.out)
    assert (run.code, run.errors, len(rows)) == (0, [], 13)
    assert rows[11] == ("11", "histogram")


def test_lines_and_instructions_add_up_to_the_launch(sassline):
    (kernel,) = sassline("report", PAIR, "-k", "mix", "--sass", "--details", "--format", "json").json["kernels"]
    for rows in (kernel["instructions"], kernel["hot_lines"]):
        assert sum(row["columns"]["integer_data_by_pc"] for row in rows) == 2 * 64 * 1056 * 256
    assert kernel["instructions"][0]["warp_instructions"] == 1056 * 256 // 32
    source = (FIXTURES / "workloads" / "kinds.cu").read_text().splitlines()
    assert "x * factor" in source[kernel["hot_lines"][0]["source"]["line"] - 1]


def test_instructions_that_were_not_collected_are_null(sassline):
    assert (
        sassline("report", BASIC, "--launch", 0, "--sass", "--format", "json").json["kernels"][0]["instructions"]
        is None
    )
    assert "no counts by instruction" in sassline("report", BASIC, "--launch", 0, "--sass").out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-k", "lcg32"], ["lcg32"]),
        (["-k", "regex:lcg"], ["lcg32", "lcg64"]),
        (["-k", "regex:^(saxpy|popcount)$", "-k", "lcg64"], ["lcg64", "popcount", "saxpy"]),
        (["--launch", 12, "--launch", 0], ["lcg32", "bfs_level"]),
        (["--launch", 1, "--launch", 2, "-k", "regex:lcg"], ["lcg64"]),
    ],
)
def test_filters(sassline, options, expected):
    assert names(sassline("report", BASIC, *options, "--format", "json")) == expected


def test_a_filter_can_use_the_demangled_name(sassline):
    run = sassline("report", VARIETY, "-k", "regex:long long", "--kernel-name-base", "demangled", "--format", "json")
    assert [kernel["index"] for kernel in run.json["kernels"]] == [2]


def test_template_instances_are_told_apart_in_the_table(sassline):
    printed = set(re.findall(r"(?m)^ +\d+  (scale.*?)  ", sassline("report", VARIETY, "--format", "table").out))
    instances = {found.origin.demangled_name for found in launches("kinds-variety") if found.name == "scale"}
    assert len(printed) == len(instances) > 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-k", "lcg"], "-k lcg matches no kernel; the kernels are lcg32, lcg64"),
        (["-k", "_Z5lcg32Pjj"], "-k _Z5lcg32Pjj matches no kernel.*--kernel-name-base"),
        (["--launch", 13], "--launch 13 matches no launch; the last ID is 12"),
        (["--launch", 0, "-k", "lcg64"], "no launch matches all the filters together"),
        (["-o", "out.xlsx"], "does not write .xlsx; name a .csv file"),
        (["-o", "."], "it is a folder"),
        (["-k", "regex:("], "not a regular expression"),
        (["--summary", "--sass"], "which a screen with --summary leaves out"),
        (["--sass", "--format", "csv"], "--sass needs --format screen or json or html"),
        (["--format", "svg"], "no launch has a point"),
        (["-o", "absent/page.html"], "there is no folder absent"),
        (["-o", "other.ncu-rep"], "named like a report"),
        (["--reader", "absent"], "absent does not exist"),
    ],
)
def test_a_mistake_gets_one_line(sassline, options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = sassline("report", BASIC, *options)
    assert (run.code, run.out, len(run.errors), os.listdir()) == (2, "", 1, [])
    assert re.search(cause, run.errors[0])


def test_the_output_never_replaces_an_input(sassline, tmp_path):
    report, link = tmp_path / "report", tmp_path / "link.json"
    report.write_bytes(PAIR.read_bytes())
    link.symlink_to(report)
    assert sassline("report", report, "-o", link).code == 2
    assert report.read_bytes() == PAIR.read_bytes()


def test_a_run_that_reads_nothing_leaves_the_last_output(sassline, tmp_path):
    (target := tmp_path / "old.json").write_text("kept")
    assert sassline("report", tmp_path / "absent", "-o", target).code == 2
    assert target.read_text() == "kept"


def test_bad_files_get_a_line_each_and_do_not_stop_the_others(sassline, tmp_path):
    files = {"empty": b"", "foreign": b"\x89PNG\r\n", "cut": PAIR.read_bytes()[:-100]}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    run = sassline("report", tmp_path / "absent", *(tmp_path / name for name in files), MARKUP, "--format", "json")
    assert (run.code, names(run)) == (2, ["mix", "markup"])
    causes = ("absent: No such file", "empty: the file is empty", "foreign: neither", "cut: the file is truncated")
    assert all(cause in line for cause, line in zip(causes, run.errors, strict=True))
    assert [f"sassline: {problem}" for problem in run.json["problems"]] == run.errors


def test_a_fault_in_one_analysis_spares_the_others_and_fails(sassline, monkeypatch):
    monkeypatch.setitem(ANALYSES, "integer", ANALYSES["integer"]._replace(measure=lambda _: 1 / 0))
    run = sassline("report", MARKUP, "--format", "json")
    (kernel,) = run.json["kernels"]
    assert (run.code, kernel["integer"], kernel["mma"]["tensor_cores"]) == (2, None, False)
    assert "launch 0: the Integer Roofline analysis failed (ZeroDivisionError" in run.errors[0]


def test_an_opcode_table_is_read_beside_a_report(sassline, tmp_path):
    (table := tmp_path / "mix.csv").write_text("Executed Instruction Mix\nMetric,Current\nHMMA,64\nFFMA,10\n")
    pasted, _ = sassline("report", table, MARKUP, "--format", "json").json["kernels"]
    assert (pasted["name"], pasted["workload"], pasted["mma"]["tensor_cores"]) == ("mix", "opcode table", True)


def test_weights_change_what_counts(sassline):
    default, plain = (
        sassline("report", PAIR, "-k", "mix", "--format", "json", *more).json["kernels"][0]["integer"]["ops"]["data"]
        for more in ([], ["--weights", "instructions"])
    )
    assert default["int32"] == 2 * plain["int32"]  # a multiply-add is one instruction


def test_csv_by_launch_and_by_kernel(sassline):
    report = report_path("kinds-processes")
    by_launch, by_kernel = (sassline("report", report, "--format", "csv", *more).out for more in ([], ["--summary"]))
    assert [row["name"] for row in csv.DictReader(io.StringIO(by_launch))] == ["mix", "flip"] * 2
    assert [row["name"] for row in csv.DictReader(io.StringIO(by_kernel))] == ["mix", "flip"]


def test_names_and_source_stay_text_in_a_terminal(sassline, tmp_path):
    report = tmp_path / "[red]\x1b]0;title\x07.ncu-rep"
    report.write_bytes(MARKUP.read_bytes().replace(b"markup", b"\x1b[2J[b"))
    out = sassline("report", report, "--details").out
    assert "\x1b" not in out and r"\x1b[2J[b" in out and "[red]" in out
    assert "</script> [bold]&amp; $x$" in out


def test_a_figure_has_every_kernel_as_text(sassline):
    run = sassline("report", INTEGER, "--format", "svg", "--level", "l2")
    texts = [element.text for element in ElementTree.fromstring(run.out).iter("{http://www.w3.org/2000/svg}text")]
    assert {"lcg32", "histogram", "transpose", "bfs_level", "Intensity [op/byte]"} <= set(texts)
    assert "Integer roofline on NVIDIA H100 80GB HBM3, L2 traffic" in texts


def test_a_figure_is_seven_inches_wide_and_the_same_each_time(sassline, tmp_path):
    for name in ("one.png", "one.pdf", "two.pdf"):
        assert sassline("report", MARKUP, "-o", tmp_path / name).code == 0
    with Image.open(tmp_path / "one.png") as image:
        assert image.width == 7 * 300
    assert (tmp_path / "one.pdf").read_bytes() == (tmp_path / "two.pdf").read_bytes()


def in_a_process(*words, stdout=subprocess.PIPE, **variables):
    return subprocess.run(command(*words), env=environment(**variables), stdout=stdout, stderr=subprocess.PIPE)


def test_a_terminal_gets_colour_and_a_pipe_none():
    ours, theirs = pty.openpty()
    in_a_process("report", BASIC, "--launch", 0, "--format", "table", stdout=theirs, TERM="xterm")
    assert b"\x1b[1m" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    piped = in_a_process("report", BASIC, TERM="xterm", PYTHONIOENCODING="ascii")
    assert b"lcg32" in piped.stdout and b"\x1b" not in piped.stdout and not piped.stderr


def test_the_shell_completes_options_and_formats():
    def completions(line):
        variables = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return in_a_process(_SASSLINE_COMPLETE="complete_bash", **variables).stdout.split()

    assert completions("sassline report --det") == [b"--details"]
    assert completions("sassline report --format h") == [b"html"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_a_progress_bar(monkeypatch, is_terminal):
    class Terminal(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    assert list(progress.tracked(range(3), 3, "[red]report")) == [0, 1, 2]
    assert ("[red]report" in sys.stderr.getvalue()) == is_terminal


@pytest.mark.tools
@pytest.mark.parametrize(("version", "is_older"), [("2023.2", True), ("2025.3", False)])
def test_the_reader_of_an_install_gives_the_same_results(sassline, tmp_path, version, is_older):
    files = [PAIR, FIXTURES / "reports" / "markup.ncu-rep.xz", "--details", "--format", "json"]
    done = in_a_process("report", *files, "--reader", toolchain.ncu(version), HOME=str(tmp_path))
    expected = sassline("report", *files)
    assert type(expected)(0, done.stdout, []).json["kernels"] == expected.json["kernels"]
    assert (done.returncode, b"newer than the reader" in done.stderr) == (2 * is_older, is_older)


@pytest.mark.tools
def test_a_bundled_reader_works_beside_a_newer_cxx_library(tmp_path):
    (tmp_path / "libstdc++.so.6").symlink_to(toolchain.TOOLS / "cuda-12.9" / "lib" / "libstdc++.so.6")
    variables = {"HOME": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path)}
    done = in_a_process("report", MARKUP, "--reader", toolchain.ncu("2025.3"), **variables)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.tools
def test_a_report_that_ncu_compressed(sassline, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    toolchain.run(toolchain.ncu("2026.1"), "--import", PAIR, "--export", tmp_path / "small.ncu-repz")
    packed, plain = (sassline("report", path, "--format", "json") for path in (tmp_path / "small.ncu-repz", PAIR))
    assert [kernel["integer"] for kernel in packed.json["kernels"]] == [k["integer"] for k in plain.json["kernels"]]
