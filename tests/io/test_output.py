"""Nothing is lost, and output that was cut short ends with 2."""

import lzma
import os
import resource
import subprocess

import pytest

from processes import command, environment
from sassline.cli.commands import GROUPS
from sassline.settings.calibration.store import calibration_path
from sassline_core import __version__
from tools.recorded import FIXTURES, report_path

BASIC = report_path("integer-basic")


def started(*words, stdout=subprocess.DEVNULL, limit=None, **variables):
    return subprocess.Popen(
        command(*words),
        env=environment(**variables),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))),
    )


def ending(*words, **more):
    with started(*words, **more) as process:
        errors = process.communicate()[1]
    return process.returncode, errors


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "mix.csv").write_text("Metric,Current\nHMMA,64\nFFMA,10\n")
    return path


def test_the_version(sassline):
    assert sassline("--version")[:2] == (0, f"sassline {__version__}\n")


@pytest.mark.parametrize("form", ["screen", "json"])
def test_a_full_disk_is_named(table, form):
    with open("/dev/full", "w") as full:
        assert ending("report", table, "--format", form, stdout=full) == (
            2,
            "sassline: cannot write to standard output: No space left on device\n",
        )


def test_a_short_write_is_noticed(table, tmp_path):
    with (tmp_path / "out").open("w") as file:
        code, errors = ending("report", table, "--format", "json", stdout=file, limit=100, PYTHONUNBUFFERED="1")
    assert code == 2 and "File too large" in errors


def test_a_failed_write_keeps_the_old_file(table, tmp_path):
    (old := tmp_path / "old.json").write_text("kept")
    assert ending("report", table, "-o", old, limit=100)[0] == 2
    assert (old.read_text(), sorted(os.listdir(tmp_path))) == ("kept", ["mix.csv", "old.json"])


def test_a_closed_pipe_is_no_missed_requirement(table):
    reading, writing = os.pipe()
    os.close(reading)
    assert ending("check", table, "--tensor-cores", "any", stdout=writing) == (2, "")
    os.close(writing)


@pytest.mark.parametrize(
    "kind", ["weights", "calibration", "table", "report", "packed report", "nsys", "export", "text", "opcodes"]
)
def test_no_output_replaces_an_input_or_a_report(sassline, tmp_path, table, kind):
    contents = {
        "weights": b"format = 1\n",
        "report": BASIC.read_bytes(),
        "packed report": (FIXTURES / "reports" / "markup.ncu-rep.xz").read_bytes(),
        "export": lzma.decompress((FIXTURES / "reports" / "kinds-variety.csv.xz").read_bytes()),
        "text": b"  k() (1, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 9.0\n",
        "opcodes": table.read_bytes(),
        "nsys": b"NVIDIA Tegra Profiler Report 2025@3@1",
        "calibration": (FIXTURES / "calibration-1.json").read_bytes(),
    }
    paths = {name: tmp_path / f"{name}.txt" for name in contents} | {"calibration": calibration_path(), "table": table}
    for name, content in contents.items():
        paths[name].parent.mkdir(exist_ok=True)
        paths[name].write_bytes(content)
    before = paths[kind].read_bytes()
    run = sassline("report", table, "--weights", paths["weights"], "-o", paths[kind])
    assert (run.code, paths[kind].read_bytes()) == (2, before) and "will not write" in run.errors[0]


@pytest.mark.parametrize("form", ["screen", "json", "csv", "html", "svg"])
def test_a_path_need_not_be_utf8(sassline, tmp_path, form):
    source, target = (tmp_path / os.fsdecode(name) for name in (b"gr\xf6\xdfe.ncu-rep", b"\xff.out"))
    source.write_bytes(report_path("markup").read_bytes())
    assert sassline("report", source, "--format", form, "-o", target)[::2] == (0, [])
    assert "markup" in target.read_text()


@pytest.mark.parametrize("form", ["screen", "table", "json", "csv", "html", "png"])
def test_an_earlier_output_is_replaced(sassline, tmp_path, form):
    for _ in range(2):
        assert sassline("report", report_path("markup"), "--format", form, "-o", tmp_path / "out").code == 0


def test_each_filter_that_matches_nothing_is_named(sassline):
    run = sassline("report", BASIC, "-k", "lcg32", "-k", "absent", "--launch", 0, "--launch", 99, "--format", "json")
    assert (run.code, len(run.json["kernels"])) == (2, 1)
    assert [line.split(" matches")[0] for line in run.errors] == ["sassline: -k absent", "sassline: --launch 99"]
    run = sassline("check", BASIC, "--launch", 0, "--launch", 99, "--min-occupancy", 1, "--format", "json")
    assert (run.code, run.json["unmatched"]) == (4, ["--launch 99"])
    run = sassline("diff", BASIC, BASIC, "-k", "lcg32", "-k", "absent")
    assert run.code == 2 and "-k absent matches no kernel" in run.errors[0]


@pytest.mark.parametrize("words", [["report"], ["diff", BASIC], ["check", "--max-time", "1us"]], ids=lambda w: w[0])
def test_forced_colour_stays_out_of_files(words, tmp_path):
    form = ["--format", "screen" if words == ["report"] else "text"]
    ending(*words, BASIC, *form, "-o", plain := tmp_path / "plain")
    ending(*words, BASIC, *form, "-o", forced := tmp_path / "forced", FORCE_COLOR="1", TERM="xterm")
    assert forced.read_text() == plain.read_text() != ""


@pytest.mark.parametrize("name", [None, *(name for names in GROUPS.values() for name in names)])
def test_help_gives_a_flag_no_value(sassline, name):
    run = sassline(*filter(None, [name]), "--help")
    assert "--help" in run.out and "<bool>" not in run.out
