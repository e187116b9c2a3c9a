"""What `sassline profile` adds for a Python program. On a GPU, the workload real_runs.py tries the rest."""

import io
import os
import re
import shlex
import subprocess
import sys

import pytest

from sassline.errors import UserError
from sassline.inputs.nvtx import range_test
from sassline.inputs.reader import open_report
from sassline.ncu import log, python
from sassline.ncu.profile import ncu_command
from sassline.ncu.top.choice import choose
from sassline.ncu.top.splice import Run
from tools.recorded import report_path


def given(typed, version=(2025, 3)):
    return python.with_origins(ncu_command(shlex.split(typed)), version).given


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("python3.12 -m train", True),
        ("env A=1 /venv/bin/torchrun train", True),
        ("/bin/true", False),
        ("./nowhere", False),
        ("--nvtx --nvtx-include step/ python a.py", True),
        ("--nvtx --nvtx-include step] python a.py", False),
        ("--replay-mode range python a.py", False),
    ],
)
def test_origins_are_collected_where_python_may_run_and_no_filter_would_change(typed, wanted):
    assert python.wants_origins(ncu_command(shlex.split(typed))) == wanted


def test_an_ncu_without_python_stacks_is_not_asked_for_them():
    assert given("python a.py")["--call-stack-type"] == "python"
    assert "--call-stack-type" not in given("python a.py", (2023, 2))


@pytest.mark.parametrize(("typed", "passing"), [("", ["gemm", "myKernel"]), ("-k 'regex:Kernel|^x'", ["myKernel"])])
def test_nccl_is_left_out_of_whatever_the_user_chose(typed, passing):
    pattern = given(f"{typed} python a.py")["--kernel-name"].removeprefix("regex:")
    names = ["gemm", "myKernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", "_Z24ncclKernel_SendRecvP4Args"]
    assert [name for name in names if re.search(pattern, name)] == passing


def test_asking_for_nccl_is_refused_with_the_reason():
    with pytest.raises(UserError, match="waits for its peers"):
        given("-k regex:nccl torchrun a.py")


def test_the_program_keeps_its_own_sitecustomize_and_path(tmp_path):
    (own := tmp_path / "own").mkdir()
    (own / "sitecustomize.py").write_text("print('own')")
    script = [sys.executable, "-c", "import sys, sitecustomize; print(sys.path, sitecustomize.__file__)"]
    alone = {**os.environ, "PYTHONPATH": str(own)}
    runs = [
        subprocess.run(script, env=env, capture_output=True) for env in (alone, python.environment(alone, tmp_path))
    ]
    assert runs[0].stdout.startswith(b"own") and runs[0].stdout == runs[1].stdout and not runs[1].stderr


def test_a_torch_that_cannot_be_prepared_costs_one_line_and_not_the_run(tmp_path):
    (tmp_path / "torch.py").write_text("answer = 42")
    environment = python.environment({**os.environ, "PYTHONPATH": str(tmp_path)}, tmp_path)
    script = [sys.executable, "-c", "import torch; print(torch.answer)"]
    done = subprocess.run(script, env=environment, capture_output=True, text=True)
    assert done.stdout == "42\n" and re.fullmatch(r"sassline: could not prepare torch, .*\n", done.stderr)


def test_the_warning_for_each_backward_launch_is_dropped(tmp_path):
    kept = b"==PROF== Profiling: 0%....", b"==WARNING== Note: unmodified clocks.\n==WARN"
    with io.FileIO(tmp_path / "out", "w") as target:
        relay = log.Relay(tmp_path / "log", target)
        (tmp_path / "log").write_bytes(b"==WARNING== Could not collect CPU call stack: unknown error.\n".join(kept))
        relay.ended.set()
        relay.run()
    assert (tmp_path / "out").read_bytes() == b"".join(kept)


def test_operator_ranges_narrow_the_second_run_and_still_reach_every_wanted_shape():
    path = report_path("torch-gpt2")
    launches, origins = Run(path).launches, open_report(path).origins
    wide, narrow = (choose(launches, 90, by_call=by_call) for by_call in (False, True))
    tests = [range_test(value) for name, value in narrow.options if name == "--nvtx-include"]
    assert len(narrow.shapes) <= len(narrow.launches) < len(wide.launches) / 2
    assert all(any(test(origins[at].nvtx) for test in tests) for at in narrow.launches)
    assert {launches[at].shape for at in narrow.launches} >= set(narrow.shapes)


@pytest.mark.parametrize(
    ("inherited", "options", "rank", "is_profiled"),
    [({}, [], "0", True), ({}, [], "1", False), ({}, ["--devices"], "1", True), ({"LOCAL_RANK": "1"}, [], "1", True)],
)
def test_only_the_first_rank_is_profiled_unless_the_user_chose(tmp_path, inherited, options, rank, is_profiled):
    environment = python.environment(inherited, tmp_path, options) | {"LOCAL_RANK": rank}
    script = [sys.executable, "-c", "import sitecustomize; print(sitecustomize._is_profiled())"]
    assert subprocess.run(script, env=environment, capture_output=True, text=True).stdout == f"{is_profiled}\n"
