"""Speed-ups that change a whole process, so they are only for sassline's own: the command and its workers."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
_CORE_FIELD = 36
"""Of /proc/PID/stat, counted from the one after the name."""


def collect_rarely() -> None:
    """Analysing code makes many objects that stay alive, which Python would scan again and again, and at exit."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def on_one_core() -> Iterator[None]:
    """NVIDIA's disassembler answers each instruction from a thread of its own, and waking another core for that can
    take as long as the work. Does nothing but on Linux."""
    allowed = None
    with suppress(OSError):
        core = int(Path("/proc/thread-self/stat").read_bytes().rpartition(b")")[2].split()[_CORE_FIELD])
        allowed = os.sched_getaffinity(0)
        _confine({core})
    try:
        yield
    finally:
        if allowed:
            _confine(allowed)


def _confine(cores: set[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        with suppress(OSError):
            os.sched_setaffinity(int(thread), cores)
