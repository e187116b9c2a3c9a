"""A signal kills the command at once, whatever it waits for. Only code that has something to clean up handles one."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_ENDING = [signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def handled_by(handler: Callable[[int, object], None], numbers: list[signal.Signals] = _ENDING) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so. Only the main thread can handle any."""
    is_main = threading.current_thread() is threading.main_thread()
    heeded = [number for number in numbers if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None)]
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)


def unwinding() -> AbstractContextManager[None]:
    """Within this, a signal that would kill the process raises `SystemExit`, which lets every `finally` run."""
    deadly = [number for number in _ENDING if signal.getsignal(number) == signal.SIG_DFL]
    return handled_by(lambda number, _: sys.exit(128 + number), deadly)
