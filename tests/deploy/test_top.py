"""`sassline profile --top`, on what ncu recorded of program.cu with the same options (tools/record/top.sh).

Each of its three steps launches: tick, mix<unsigned> small and large, stream, mix<float> large and small.
"""

import os
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from processes import command, environment
from sassline import api
from sassline.errors import UserError
from sassline.ncu.arguments import as_words
from sassline.ncu.profile import Profiler, ncu_command
from sassline.ncu.top import profile_top
from sassline.ncu.top.choice import Shape, Timed, choose
from sassline.ncu.top.matching import OTHER_LAUNCHES, SEVERAL_PROCESSES, match
from sassline.ncu.top.options import share
from sassline.ncu.top.splice import Run
from tools import toolchain
from tools.recorded import report_path

FIRST, BY_SHAPE, BY_KERNEL = (report_path(f"top-{name}") for name in ("first", "by-shape", "by-kernel"))


def shared(typed):
    return share(ncu_command(shlex.split(typed)))


def replay(folder, first=FIRST, second=BY_SHAPE, first_code=0, then=""):
    """A script that gives the recorded reports in turn, and notes its arguments."""
    script = folder / "ncu"
    script.write_text(f"""#!/bin/sh
case "$*" in *--list-*|--version) exec "$REAL_NCU" "$@";; esac
echo "$*" >> {folder}/calls
while [ "$1" != --export ]; do [ "$1" = --log-file ] && log=$2; shift; done
[ -z "$log" ] || basename "$2" > "$log"
case "$2" in *first) cp {first} "$2.ncu-rep"; exit {first_code};; *) cp {second} "$2.ncu-rep";; esac
{then}
""")
    script.chmod(0o755)
    return script


def run(folder, typed, meanwhile=lambda: None, **how):
    said = []
    options = shared(typed)
    meanwhile()
    (scratch := folder / "scratch").mkdir()
    profiler = Profiler((2025, 3), [str(replay(folder, **how))], os.environ, scratch)
    return *profile_top(profiler, 90, options, said.append), said


@pytest.mark.parametrize(("by_shape", "recorded"), [(True, BY_SHAPE), (False, BY_KERNEL)])
def test_the_launches_that_a_filter_lets_through_are_those_that_ncu_profiled(by_shape, recorded):
    launches = Run(FIRST).launches
    choice = choose(launches, 90, [by_shape])
    assert [shape.grid[0] for shape in choice.shapes] == [4096, 4096, 65536]
    assert [launches[at].shape for at in choice.launches] == [launch.shape for launch in Run(recorded).launches]
    assert choice.options[-1][1].endswith("^(1)$" if by_shape else "^(1|2)$")


def timed(*launches):
    return [Timed(Shape(name, (grid, 1, 1), (32, 1, 1), 0), (name, None), 1, ms / 1e3) for name, grid, ms in launches]


@pytest.mark.parametrize(("pct", "kernels"), [(1, "b"), (60, "b"), (61, "ba"), (90, "ba"), (100, "bac")])
def test_the_fewest_shapes_that_make_up_the_share_are_chosen(pct, kernels):
    choice = choose(timed(("a", 1, 30), ("b", 1, 30), ("c", 1, 10), ("b", 1, 30)), pct)
    assert "".join(shape.kernel for shape in choice.shapes) == kernels


def test_one_kernel_of_many_shapes_costs_only_those_that_matter():
    assert choose(timed(*(("level", grid, 1000 if grid == 7 else 1) for grid in range(1, 50))), 90).launches == [6]


def test_an_untypical_first_launch_does_not_stand_for_its_shape():
    assert choose(timed(("a", 1, 1), ("a", 1, 1), ("a", 1, 1), ("a", 1, 50), ("a", 1, 51)), 90).launches == [3]


@pytest.mark.parametrize("name", ["model", "model.ncu-repz"])
def test_the_two_runs_make_one_report_of_every_launch(tmp_path, name):
    report, code, said = run(tmp_path, f"-o {tmp_path / name} ./program 3")
    launches = api.analyse(report)
    assert code == 0 and "run twice" in said[0] and len(said) == 2
    assert [launch["name"] for launch in launches] == ["tick", "mix", "mix", "stream", "mix", "mix"] * 3
    assert [launch["index"] for launch in launches if launch["integer"]] == [1, 2, 3, 4, 5]
    assert launches[2]["integer"]["ops"]["data"]["int32"] == 4096 * 256 * 2048 * 2
    assert [launch["seconds"] for launch in launches[6:]] == [launch["seconds"] for launch in api.analyse(FIRST)[6:]]


def test_several_processes_keep_their_own_profiles_and_the_doubt_is_told(tmp_path):
    both = report_path("kinds-processes")
    report, code, said = run(tmp_path, "./kinds processes", first=both, second=both)
    assert code == 0 and SEVERAL_PROCESSES in said[-1] and "mix (1056, 1, 1)" in said[-1]
    assert [one | {"file": 0} for one in api.analyse(report)] == [one | {"file": 0} for one in api.analyse(both)]


@pytest.mark.parametrize(
    ("first", "expected", "second", "match_of", "doubts"),
    [
        pytest.param("1a5 2b9", [0, 1], "8b9 7a5", {0: 1, 1: 0}, [], id="processes with kernels of their own"),
        pytest.param("1a5 2a9", [0, 1], "8a9 7a5", {0: 1, 1: 0}, [SEVERAL_PROCESSES], id="in another order"),
        pytest.param("1a5 2a9", [0, 1], "8a9", {1: 0}, [SEVERAL_PROCESSES], id="counted together"),
        pytest.param("1a5 1a5", [0, 1], "7a5 8a5", {0: 0}, [SEVERAL_PROCESSES], id="the code of two in one"),
        pytest.param("1a1 1a5 1a9", [0, 2], "7a9", {2: 0}, [OTHER_LAUNCHES], id="a launch fewer"),
        pytest.param("1a1 1a9", [1], "7a1 7a9", {0: 0, 1: 1}, [OTHER_LAUNCHES], id="a launch more"),
        pytest.param("1a1 1a9", [1], "7a1", {1: 0}, [OTHER_LAUNCHES], id="another time"),
        pytest.param("1a5 1a5", [0, 1], "7a0 7a5", {1: 1}, [], id="one that failed"),
    ],
)
def test_a_profile_goes_to_its_own_launch_or_is_doubted(first, expected, second, match_of, doubts):
    """A launch is written as its process, its kernel and its milliseconds."""
    runs = [
        [timed((name, 1, int(ms)))[0]._replace(process=int(process)) for process, name, ms in launches.split()]
        for launches in (first, second)
    ]
    found = match(runs[0], expected, runs[1])
    assert (found.of, list(found.doubts.values())) == (match_of, doubts)


def test_kernels_that_the_second_run_lacked_are_named(tmp_path):
    report, code, said = run(tmp_path, "./program 3", second=report_path("kinds-application"))
    assert code == 0 and len(api.analyse(report)) == 18
    assert "lacked" in said[-1] and "stream (65536, 1, 1)x(256, 1, 1)" in said[-1] and "mix<float>" in said[-1]


@pytest.mark.parametrize("kept", [0, 0.001, 0.6])
def test_a_second_report_that_was_cut_short_costs_no_time_of_the_first(tmp_path, kept):
    (cut := tmp_path / "cut").write_bytes(BY_SHAPE.read_bytes()[: int(kept * BY_SHAPE.stat().st_size)])
    report, _, said = run(tmp_path, "./program 3", second=cut)
    assert len(api.analyse(report)) == 18 and "lacked" in said[-1]


def test_a_program_that_failed_is_not_run_again_and_its_times_are_kept(tmp_path):
    report, code, _ = run(tmp_path, f"-o {tmp_path}/model ./program 3", first_code=9)
    assert (code, len(api.analyse(report)), (tmp_path / "calls").read_text().count("\n")) == (9, 18, 1)


def test_no_report_is_replaced_unasked(tmp_path):
    old = tmp_path / "model.ncu-rep"
    report, *_ = run(tmp_path, f"-o {old} ./program", meanwhile=lambda: old.write_text("mine"))
    assert (report.name, old.read_text()) == ("model-2.ncu-rep", "mine")
    with pytest.raises(UserError, match="exists: add -f"):
        shared(f"-o {tmp_path}/model ./program")
    assert shared(f"-fo {tmp_path}/model ./program")[3:5] == (old, True)


def test_a_reports_name_takes_ncus_macros(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RANK", "3")
    Path("r3-1%.ncu-rep").touch()
    assert shared("-or%q{RANK}-%i%% ./app").report == Path("r3-2%.ncu-rep")
    assert shared("--export=%h ./app").report == Path(f"{socket.gethostname()}.ncu-rep")


def test_each_option_goes_to_the_run_that_it_is_for(tmp_path):
    (tmp_path / "options").write_text("--set full --nvtx")
    found = shared(f"@{tmp_path}/options -k regex:gemm -c500 --metrics a,b --clock-control=none ./app -k 1")
    assert " ".join(as_words(found.first)) == (
        "--metrics gpu__time_duration.sum --apply-rules no --config-file off --nvtx --kernel-name regex:gemm "
        "--launch-count 500 --clock-control none"
    )
    assert " ".join(as_words(found.second)) == (
        "--metrics gpu__time_duration.sum,a,b --config-file off --set full --nvtx --clock-control none"
    )
    assert found.program == ["./app", "-k", "1"]


def test_a_config_file_does_not_spoil_the_timing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.ncu-cfg").write_text("[Launch-and-attach]\n--set = full\n-c = 1\n-s = 5\n--csv\n--clock = none\n")
    found = shared("--force --exp model ./app")
    assert " ".join(as_words(found.first)).endswith("--apply-rules no --config-file off --clock-control none")
    assert " ".join(as_words(found.second)).endswith("--config-file off --set full --clock-control none")
    assert (found.report, found.overwrite) == (Path("model.ncu-rep"), True)
    assert found.note == (
        "from config.ncu-cfg, --top takes --set, --clock-control and ignores --launch-count, --launch-skip, --csv"
    )


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("--top 0.9 ./app", "from 1 to 100"),
        ("--top nan ./app", "from 1 to 100"),
        ("--top 90 --nvtx", "name the program"),
        ("--top 90 -s 5 ./app", "--launch-skip-before-match"),
        ("--top 90 --replay range ./app", "single kernels"),
        ("--top 90 -o no/such/folder ./app", "cannot write"),
    ],
)
def test_a_mistake_is_refused_before_the_program_runs(sassline, typed, cause):
    done = sassline("profile", *typed.split())
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.tools
def test_the_view_is_that_of_the_saved_report_which_ncu_reads(sassline, tmp_path):
    ncu, report = toolchain.ncu("2025.3"), tmp_path / "model.ncu-rep"
    done = sassline("profile", "--top", 90, "--ncu", replay(tmp_path), "-o", report, "./program", REAL_NCU=str(ncu))
    assert done.returncode == 0 and done.stdout == "first\nsecond\n" + sassline("report", report).stdout
    assert "IMAD" in toolchain.run(ncu, "-i", report, "--launch-skip", 2, "-c", 1, "--page", "source")


@pytest.mark.tools
def test_the_log_file_has_both_runs(sassline, tmp_path):
    (log := tmp_path / "log").write_text("old")
    words = ("profile", "--top", 90, "--ncu", replay(tmp_path), "--log", log, "./program")
    assert sassline(*words, REAL_NCU=str(toolchain.ncu("2025.3"))).returncode == 0
    assert log.read_text() == "first\nsecond\n"


@pytest.mark.tools
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGINT])
def test_a_signal_in_the_second_run_keeps_what_was_measured_even_if_the_terminal_is_gone(home, tmp_path, number):
    ncu = replay(tmp_path, then="echo waiting; exec sleep 60")
    ours, theirs = os.openpty()
    with subprocess.Popen(
        command("profile", "--top", 90, "--ncu", ncu, "-o", tmp_path / "model", "./program"),
        env=environment(REAL_NCU=str(toolchain.ncu("2025.3"))),
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        with open(ours, "rb") as terminal:
            assert any(b"waiting" in line for line in terminal)
        os.killpg(process.pid, number)
        assert process.wait(60)
    launches = api.analyse(tmp_path / "model.ncu-rep")
    assert len(launches) == 18 and [launch["index"] for launch in launches if launch["integer"]] == [1, 2, 3, 4, 5]
