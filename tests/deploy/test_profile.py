import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from processes import command, environment
from sassline.errors import UserError
from sassline.ncu import arguments, failures, option_names
from sassline.ncu.profile import Profiler, ncu_command
from tools import toolchain


def passed_on(typed):
    found = ncu_command(shlex.split(typed))
    return shlex.join([*arguments.as_words(found.options), *found.program])


@pytest.mark.parametrize(
    ("typed", "passed"),
    [
        ("-o report -- ./app", "--set sassline --export report ./app"),
        ("./app --set x -- y", "--set sassline ./app --set x -- y"),
        ("-fo report ./app --metrics m", "--set sassline --force-overwrite --export report ./app --metrics m"),
        ("--nvtx python -i train.py", "--set sassline --nvtx python -i train.py"),
        ("--section-folder mine -- ./app", "--set sassline --section-folder mine ./app"),
        ("-k --set -- ./app", "--set sassline --kernel-name --set ./app"),
        ("--set=full -- ./app -- -x", "--set full ./app -- -x"),
        ("-c3 --section Occupancy -- ./app", "--launch-count 3 --section Occupancy ./app"),
        ("--metrics a,b -- './my app' ''", "--metrics a,b './my app' ''"),
        ("--exp=a --force ./app --set x", "--set sassline --export a --force-overwrite ./app --set x"),
        ("--details-all ./app --set x", "--set sassline --details-all ./app --set x"),
        ("--for ./app --set x", "--set sassline --for ./app --set x"),
        ("--new-switch --new-value 1 --set full ./app", "--new-switch --new-value 1 --set full ./app"),
    ],
)
def test_the_set_is_added_only_when_no_metrics_were_chosen(typed, passed):
    assert passed_on(typed) == passed


def test_a_response_file_is_split_at_white_space_and_may_name_the_program(tmp_path):
    (tmp_path / "options").write_text("--set full\n-k regex:a\\d ./app")
    assert passed_on(f"@{tmp_path}/options -x") == r"--set full --kernel-name 'regex:a\d' ./app -x"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("--", "name the program"),
        ("-i a", "sassline report"),
        ("@nowhere", "nowhere"),
        ("-o -- ./app", "-o needs a value"),
        ("--config-file-path nowhere ./app", "no such file"),
    ],
)
def test_what_ncu_cannot_do_is_explained(typed, cause):
    with pytest.raises(UserError, match=cause):
        passed_on(typed)


@pytest.mark.tools
@pytest.mark.parametrize("version", toolchain.NCU_VERSIONS)
def test_every_option_of_ncu_is_known_with_whether_it_takes_a_value(version, home):
    options = re.findall(r"(?m)^  (?:(-\w) \[ )?(--[\w-]+)(?: \])?( arg)?", toolchain.run(toolchain.ncu(version), "-h"))
    assert len(options) > 60
    for short, long, value in options:
        assert option_names.meanings(short or long) == [long] and (long in option_names.SWITCHES) == (not value)


@pytest.mark.tools
@pytest.mark.parametrize(
    ("config", "typed", "count"),
    [
        ("[Launch-and-attach]\n-c = x", "", "x"),
        ("[launch-AND-attach , import]\r\n--nvtx\r\n; note\r\n  --launch-co=x, y ; z", "", "x, y ; z"),
        ("[Launch-and-attach]\n-c = x", "--launch-c y", "y"),
        ("[Launch-and-attach]\n-c = x", "--config-file off", None),
        ("[Launch-and-attach]\n-c = x", "--config-file-path other", "other"),
        ("[Launch-and-attach]\nlaunch-count = x", "", None),
        ("[Launch-and-attach]\n-c = x\n-c = y", "", None),
        ("[Import]\n-c = x", "", None),
        (None, "", "home"),
    ],
)
def test_the_config_file_is_read_as_ncu_reads_it(home, monkeypatch, config, typed, count):
    """ncu names the count that it took, since none is a number."""
    monkeypatch.chdir(home)
    (folder := home / ".config/NVIDIA Corporation").mkdir(parents=True)
    (folder / "config.ncu-cfg").write_text("[Launch-and-attach]\n-c = home")
    Path("other").write_text("[Launch-and-attach]\n-c = other")
    if config:
        Path("config.ncu-cfg").write_text(config)
    words = [*typed.split(), "./no-such-program"]
    said = subprocess.run([toolchain.ncu("2025.3"), *words], capture_output=True, text=True).stdout
    assert re.findall(r"argument \('(.*)'\) for option '--launch-count'", said) == ([count] if count else [])
    assert arguments.read(words).given.get("--launch-count") == count


def test_sections_of_the_config_file_are_a_choice_and_add_to_those_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config.ncu-cfg").write_text("[Launch-and-attach]\n--section = LaunchStats, Occupancy\n")
    assert passed_on("./app") == "./app"
    assert arguments.read(["--section", "A"]).configured == [("--section", "LaunchStats"), ("--section", "Occupancy")]


CONNECTED, NO_KERNELS = "==PROF== Connected to process 1 (app)\n", "==WARNING== No kernels were profiled.\n"
ERRORS = {
    "ERR_NVGPUCTRPERM - The user does not have permission to access NVIDIA GPU Performance Counters": "run as root",
    "Profiling failed because a driver resource was unavailable. ": "counters are in use: stop",
    "Profiling failed because a driver resource was unavailable or the user does not": "in use or restricted",
    "Cuda driver is not compatible with Nsight Compute.": "update the driver",
    "Insufficient driver version to profile on the device.": "update the driver",
    "Check that a compatible driver library is loaded.": "update the driver",
    "Profiling is not supported on this device. To find out": "does not support the GPU",
    "Cannot lock GPU clock frequencies on MIG!": "--clock-control none",
    "Failed to open/create lock file": "TMPDIR",
}


@pytest.mark.parametrize(("error", "advised"), ERRORS.items())
def test_a_known_error_gets_its_advice(error, advised):
    assert advised in failures.advice(f"{CONNECTED}==ERROR== {error}\n{NO_KERNELS}", ["--kernel-name"])


@pytest.mark.tools
def test_the_known_errors_are_ncus_own_words():
    folders = [toolchain.ncu_root(version) for version in ("2023.2", "2026.1")]
    programs = [path.read_bytes() for folder in folders for path in folder.glob("target/*x64/*")]
    assert [error for error in ERRORS if not any(error.encode() in program for program in programs)] == []


@pytest.mark.parametrize(
    ("log", "options", "advised"),
    [
        (CONNECTED + NO_KERNELS, ["--set", "--kernel-name"], "check --kernel-name, which"),
        (CONNECTED + NO_KERNELS, ["--nvtx-include"], "step/"),
        (CONNECTED + NO_KERNELS, [], "check that it launches one"),
        (NO_KERNELS, ["--kernel-name"], "made no CUDA call"),
        (CONNECTED + "==ERROR== The application returned an error code (11).\n" + NO_KERNELS, [], None),
        (CONNECTED + '==PROF== Profiling "ERR_NVGPUCTRPERM" - 0: 0%....50%....100% - 5 passes\n', [], None),
    ],
)
def test_no_kernels_are_blamed_on_what_the_log_shows(log, options, advised):
    found = failures.advice(log, options)
    assert advised in found if advised else found is None


@pytest.mark.tools
@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="needs a machine with no driver")
@pytest.mark.parametrize("version", ["2023.2", "2026.1"])
def test_without_a_driver_ncus_words_come_as_ever_and_then_one_line(version, sassline):
    alone = subprocess.run([toolchain.ncu(version), "true"], capture_output=True, text=True)
    done = sassline("profile", "--ncu", toolchain.ncu(version), "true")
    assert (done.returncode, done.stdout) == (alone.returncode, alone.stdout)
    assert re.fullmatch("sassline: found no CUDA driver.*\n", done.stderr.removeprefix(alone.stderr))


@pytest.mark.tools
def test_a_value_too_long_for_a_command_line_reaches_ncu(home, tmp_path, capfd):
    profiler = Profiler((2025, 3), [str(toolchain.ncu("2025.3"))], os.environ, tmp_path)
    profiler.run([("--launch-count", "x" * 200_000)], ["true"])
    assert "the argument ('xxxx" in capfd.readouterr().out


@pytest.mark.tools
@pytest.mark.parametrize("version", toolchain.NCU_VERSIONS)
def test_it_adds_one_copy_of_the_pack_to_all_that_ncu_loads_anyway(version, sassline, home):
    ncu = toolchain.ncu(version)
    assert sassline("install", "--ncu", ncu).returncode == 0
    mine = next(home.glob("Documents/*/*/Sections")) / "mine"
    mine.mkdir()
    (mine / "Mine.section").write_text('Identifier: "Mine" DisplayName: "Mine"')
    done = sassline("profile", "--ncu", ncu, "--list-sections", "--csv")
    assert done.returncode == 0, done.stderr
    assert '"Mine"' in done.stdout and '"LaunchStats"' in done.stdout
    assert re.search(r'"SasslineInteger",".*","yes"', done.stdout)
    assert "Sections/sassline" not in done.stdout


def ncu_that_profiles_with(folder, script):
    """The real ncu for listings. Profiling needs a GPU, so `script` runs in its place."""
    path = folder / "ncu"
    real = toolchain.ncu("2023.2")
    path.write_text(f'#!/bin/sh\ncase "$*" in *--list-*|--version) exec "{real}" "$@";; esac\n{script}\n')
    path.chmod(0o755)
    return path


@pytest.mark.tools
def test_arguments_settings_and_exit_code_pass_through(sassline, tmp_path):
    ncu = ncu_that_profiles_with(tmp_path, 'printf "%s\\n" "$SASSLINE_SETTINGS" "$@"; exit 7')
    done = sassline("profile", "-o", "a b", "--ncu", ncu, "python", "train.py", "--weights", "w.pt", "--help")
    lines = done.stdout.splitlines()
    assert done.returncode == 7
    assert lines[0].split() == ["preset", "default"]
    assert lines[-9:] == ["--set", "sassline", "--export", "a b", "python", "train.py", "--weights", "w.pt", "--help"]
    assert not Path(lines[lines.index("--section-folder") + 1]).exists()


@pytest.mark.tools
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGHUP)]
)
def test_ncu_can_finish_its_report_after_a_signal(home, tmp_path, send, number):
    script = "trap 'test -d \"$2\" && exit 5' INT TERM; sleep 0.3; echo started; "
    script += "for tick in $(seq 200); do sleep 0.1; done"
    words = command("profile", "--ncu", ncu_that_profiles_with(tmp_path, script), "./app")
    # A test run in the background ignores SIGINT, and its children would too.
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    with subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, **as_in_a_terminal) as process:
        assert process.stdout.readline() == b"started\n"
        send(process.pid, number)
        assert process.wait(30) == 5


@pytest.mark.tools
def test_the_program_keeps_the_terminal(home, tmp_path):
    words = command("profile", "--ncu", ncu_that_profiles_with(tmp_path, "test -t 0 -a -t 1 -a -t 2 && exit 5"), "app")
    ours, theirs = os.openpty()
    with open(ours), open(theirs):
        assert subprocess.run(words, env=environment(), stdin=theirs, stdout=theirs, stderr=theirs).returncode == 5


@pytest.mark.tools
def test_output_that_could_not_be_written_is_no_success(sassline, tmp_path):
    ncu = ncu_that_profiles_with(tmp_path, 'while [ "$1" != --log-file ]; do shift; done; echo results > "$2"')
    done = sassline("profile", "--ncu", ncu, "--log-file", "/dev/full", "app")
    assert (done.returncode, done.stderr) == (2, "sassline: cannot write ncu's output: No space left on device\n")
