"""Temporary files that hold a user's data."""

import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs.framing import check_size

_OWN_FILES = Path("/proc/self/fd")


class Scratch:
    """A file that lasts as long as this object. On Linux it is in no folder, so a killed process leaves no copy."""

    def __init__(self, pieces: Iterable[bytes] = ()) -> None:
        try:
            self._number, name = tempfile.mkstemp(prefix="sassline-", suffix=".ncu-rep")
        except OSError as error:
            raise _no_room(error) from None
        self.path, self.size = Path(name), 0
        weakref.finalize(self, _discard, self._number, self.path)
        if _OWN_FILES.is_dir():
            self.path.unlink()
            self.path = _OWN_FILES / str(self._number)
        for piece in pieces:
            self.append(piece)

    def append(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._number, rest) :]
        except OSError as error:
            raise _no_room(error) from None
        self.size += len(data)


def copy_of_pipe(path: Path) -> Scratch:
    copy = Scratch()
    with path.open("rb") as pipe:
        while piece := pipe.read(1 << 20):
            copy.append(piece)
            check_size(copy.size)
    return copy


def _discard(number: int, path: Path) -> None:
    os.close(number)
    path.unlink(missing_ok=True)


def _no_room(error: OSError) -> UserError:
    return UserError(f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room")
