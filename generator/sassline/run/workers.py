"""Spreads independent tasks over the cores.

The workers are fresh interpreters. `multiprocessing` would run the caller's main script again in each, or fork a
process in which NVIDIA's reader may have started threads.
"""

import gc
import os
import pickle
import subprocess
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from sassline.errors import UserError
from sassline.run import tuning

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_WORKERS = 8
"""Bounds the memory on a large machine."""
_MOST_WORKER_BYTES = 448 << 20
"""NVIDIA's disassembler frees little, so a worker that has grown past this is replaced."""

# A terminal's Ctrl-C reaches the workers too; their parent ends them.
_START = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve()
"""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    function: Callable[[Task], Result], tasks: Iterable[Task], in_parallel: bool, most_workers: int = MOST_WORKERS
) -> Iterator[Result]:
    """The results in order. Tasks are taken only as workers get free. The function, tasks and results are pickled."""
    if not in_parallel or not sys.executable:
        yield from map(function, tasks)
        return
    workers = [_Worker() for _ in range(min(cores(), most_workers))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def ask(request: bytes) -> Any:
        worker = idle.get()
        try:
            return worker.ask(request)
        finally:
            idle.put(worker)

    pending: deque[Future[Result]] = deque()
    threads = ThreadPoolExecutor(len(workers))
    try:
        for task in tasks:
            pending.append(threads.submit(ask, pickle.dumps((function, task))))
            if len(pending) > len(workers) + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.dismiss()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.end()


class _Worker:
    """Its process starts with the first task."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = False

    def ask(self, request: bytes) -> Any:
        if self._dismissed:
            return None
        try:
            command = [sys.executable, "-P", "-c", _START, *sys.path]
            process = self._process or subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._process = process
            assert process.stdin and process.stdout
            process.stdin.write(request)
            process.stdin.flush()
            result, error, is_spent = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.end()
            raise UserError("a worker process failed or was killed, perhaps for lack of memory") from None
        if is_spent:
            self.end()
        if error:
            raise error
        return result

    def dismiss(self) -> None:
        """From any thread: cuts the present task short, and refuses later ones."""
        self._dismissed = True
        if process := self._process:
            process.kill()

    def end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def serve() -> None:
    """A worker's life. It also ends when its parent does, which closes its input."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no answer
    tuning.collect_rarely()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            outcome = _outcome(*pickle.load(sys.stdin.buffer))
            gc.collect()  # a few objects in a cycle can hold all that NVIDIA's reader loaded
            answers.write(pickle.dumps((*outcome, _is_spent())))
            answers.flush()
    os._exit(0)


def _outcome(function: Callable[[Any], Any], task: Any) -> tuple[Any, Exception | None]:
    try:
        return function(task), None
    except UserError as error:
        return None, error
    except Exception:
        return None, RuntimeError(f"in a worker process:\n{traceback.format_exc()}")


def _is_spent() -> bool:
    with suppress(OSError), open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") > _MOST_WORKER_BYTES
    return False
