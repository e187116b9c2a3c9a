"""Passes on what ncu prints. ncu writes it to a file, where it can be read, while the program keeps the terminal."""

import os
import re
import threading
from pathlib import Path
from typing import BinaryIO

from sassline.errors import UserError

POLL_SECONDS = 0.01
_CHANNELS = {"stdout": 1, "stderr": 2}
_WARNING = b"==WARNING=="
_NO_STACK = re.compile(rb"==WARNING== Could not collect (CPU call stack|Python call stack: (no|Python was not) ).*\n")
"""Said of every launch from a thread without Python, such as autograd's."""


def destination(log_file: str) -> BinaryIO:
    """For a value of ncu's `--log-file`."""
    try:
        return open(_CHANNELS.get(log_file, log_file), "wb", buffering=0, closefd=log_file not in _CHANNELS)
    except OSError as error:
        raise UserError(f"cannot write {log_file}: {error.strerror}") from None


class Relay(threading.Thread):
    """Copies a growing file until `ended` is set. In a thread, so that a stalled reader holds up no signal."""

    def __init__(self, source: Path, target: BinaryIO) -> None:
        super().__init__(daemon=True)
        source.write_bytes(b"")
        self._source, self._target_number = source, target.fileno()
        self.ended = threading.Event()
        self.failure: OSError | None = None

    def run(self) -> None:
        try:
            with self._source.open("rb") as file:
                is_last, held = False, b""
                while not is_last:
                    is_last = self.ended.wait(POLL_SECONDS)
                    text = _NO_STACK.sub(b"", held + file.read())
                    last_line = text.rpartition(b"\n")[2]
                    held = last_line if last_line.startswith(_WARNING[: len(last_line)]) and not is_last else b""
                    rest = memoryview(text.removesuffix(held))
                    while rest:
                        rest = rest[os.write(self._target_number, rest) :]
        except OSError as error:
            self.failure = error
