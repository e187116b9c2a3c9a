"""A signal ends the command, whatever it was waiting for."""

import os
import signal
import subprocess
import sys

import pytest

from processes import command, environment
from tools.recorded import report_path

PATIENCE = 60

# Raised in another thread, a signal interrupts nothing in the main one: just as if it had come between two reads.
SIGNAL_THAT_INTERRUPTS_NOTHING = """
import signal, sys, threading, time
from sassline.cli.main import main

def stall(number, pipe):
    with open(pipe, "wb"):
        time.sleep(0.3)
        signal.raise_signal(number)
        threading.Event().wait()

number = int(sys.argv.pop())
signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
threading.Thread(target=stall, args=(number, sys.argv[-1]), daemon=True).start()
main()
"""
SIGNAL_WHILE_WRITING = """
import pathlib, signal, sys
from sassline import files

signal.signal(number := int(sys.argv[2]), signal.SIG_DFL)
with files.replacing(pathlib.Path(sys.argv[1])), files.scratch_folder():
    signal.raise_signal(number)
"""


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    return path


def started_on(pipe, number, action):
    return subprocess.Popen(
        command("report", pipe),
        env=environment(TMPDIR=str(pipe.parent)),
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(number, action),
    )


def test_a_killed_command_leaves_no_copy(pipe):
    with started_on(pipe, signal.SIGTERM, signal.SIG_DFL) as process, pipe.open("wb", buffering=0) as file:
        file.write(report_path("integer-basic").read_bytes()[:-100])  # returns once most of it was copied
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM
    assert os.listdir(pipe.parent) == ["pipe"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_just_before_a_wait_is_not_lost(pipe, number):
    words = [sys.executable, "-c", SIGNAL_THAT_INTERRUPTS_NOTHING, "report", pipe, str(int(number))]
    assert subprocess.run(words, env=environment(), timeout=PATIENCE).returncode == -number


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_while_writing_leaves_no_part_of_a_file_or_folder(tmp_path, number):
    words = [sys.executable, "-c", SIGNAL_WHILE_WRITING, tmp_path / "out", str(int(number))]
    assert subprocess.run(words, env=environment(TMPDIR=str(tmp_path))).returncode == 128 + number
    assert not os.listdir(tmp_path)


def test_a_reader_that_has_stalled_holds_up_no_signal():
    words = command("report", report_path("integer-basic"), "--format", "json")
    with subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, pipesize=4096, bufsize=0) as process:
        process.stdout.read(1)
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM


def test_under_nohup_a_hangup_changes_nothing(pipe):
    with started_on(pipe, signal.SIGHUP, signal.SIG_IGN) as process:
        with pipe.open("wb") as file:
            process.send_signal(signal.SIGHUP)
            file.write(report_path("markup").read_bytes())
        assert process.wait(PATIENCE) == 0
