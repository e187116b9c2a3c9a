"""The one way from files to launches."""

import math
import os
import subprocess
import sys
from contextlib import closing

import pytest

from sassline import api
from sassline.errors import UserError
from sassline.inputs import report
from sassline.run import batch, tuning, workers
from sassline.run.companions import Companions
from support import edited
from tools.recorded import launch, launches, report_path


def cores():
    return {thread: os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")}


def test_every_thread_gets_its_cores_back():
    before = cores()
    with pytest.raises(ZeroDivisionError), tuning.on_one_core():
        assert {len(allowed) for allowed in cores().values()} == {1}
        raise ZeroDivisionError
    assert cores() == before


def test_the_api_moves_no_thread_of_its_caller(monkeypatch):
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: pytest.fail("a thread was moved"))
    assert api.analyse(report_path("markup"))[0]["integer"]


def test_a_launch_that_does_other_work_has_no_companion():
    companions, recorded = Companions(launches("integer-32sms")), launch("integer-basic", "lcg32")
    longer = edited(recorded, {"gpu__time_duration.sum": 1.5e9 * recorded.seconds})
    assert (companions.of(recorded).sms, companions.of(longer)) == (32, None)


@pytest.fixture
def in_workers(monkeypatch):
    monkeypatch.setattr(batch, "_BYTES_WORTH_WORKERS", 0)
    monkeypatch.setattr(report, "_SLICE_BYTES", 1)


def test_workers_give_the_same_records(request):
    path, second = report_path("integer-basic"), report_path("integer-32sms")
    expected = api.analyse(path, refine_with=second)
    request.getfixturevalue("in_workers")
    assert api.analyse(path, refine_with=second) == expected


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (script := tmp_path / "script.py").write_text(
        f"import sys; sys.path[:0] = {sys.path!r}\n"
        "from sassline import api; from sassline.run import batch; batch._BYTES_WORTH_WORKERS = 0\n"
        f"print('started', flush=True); print(len(api.analyse({str(report_path('integer-basic'))!r})))"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, text=True).stdout.split() == ["started", "13"]


def test_results_come_in_order_and_tasks_are_taken_as_needed():
    tasks = iter(range(-1000, 0))
    with closing(workers.spread(abs, tasks, in_parallel=True)) as results:
        assert [next(results) for _ in range(3)] == [1000, 999, 998]
    assert next(tasks) < -900


@pytest.mark.parametrize(
    ("function", "error", "cause"), [(os._exit, UserError, "was killed"), (math.log, RuntimeError, "ValueError")]
)
def test_a_failure_in_a_worker_reaches_the_caller(function, error, cause):
    with pytest.raises(error, match=cause):
        list(workers.spread(function, [0], in_parallel=True))
