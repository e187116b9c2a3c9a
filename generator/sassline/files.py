"""Writes files so that nothing is lost: a file is replaced whole or not at all, and no copy is left behind."""

import os
import secrets
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter
from pathlib import Path

from sassline import signals
from sassline.errors import UserError

_OPEN_FILES = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def replacing(target: Path, most_mode: int = 0o777) -> Iterator[BufferedWriter]:
    """A file that becomes `target` if the block ends without an exception. An `OSError` becomes a `UserError`.

    A link keeps pointing at the new contents, and a device or a pipe is simply written to. An old file's
    mode is kept, but for the bits that `most_mode` lacks; a read-only one is refused.
    """
    try:
        if _is_stream(target):
            with target.open("ab") as file:
                yield file
        else:
            with signals.unwinding(), _beside(Path(os.path.realpath(target)), most_mode) as file:
                yield file
    except OSError as error:
        raise UserError(f"cannot write {target}: {error.strerror or error}") from None


def require_writable(target: Path) -> None:
    """Refuses before the work what `replacing` would refuse after it."""
    if target.is_dir():
        raise UserError(f"cannot write {target}: it is a folder")
    if _is_stream(target):
        return
    if not (folder := Path(os.path.realpath(target)).parent).is_dir():
        raise UserError(f"cannot write {target}: there is no folder {folder if target.is_symlink() else target.parent}")
    if not all(os.access(path, os.W_OK) for path in (folder, target) if path.exists()):
        raise UserError(f"cannot write {target}: it or its folder is read-only")


def write(target: Path, content: str | bytes) -> None:
    with replacing(target) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that goes even on a signal."""
    with signals.unwinding(), tempfile.TemporaryDirectory(prefix="sassline-", ignore_cleanup_errors=True) as name:
        yield Path(name)


def is_among(target: Path, paths: Iterable[Path]) -> bool:
    """By any name or link."""
    return os.path.exists(target) and any(os.path.exists(path) and target.samefile(path) for path in paths)


def _is_stream(target: Path) -> bool:
    return str(target).startswith(_OPEN_FILES) or (target.exists() and not target.is_file())


@contextmanager
def _beside(target: Path, most_mode: int) -> Iterator[BufferedWriter]:
    old = target.stat() if target.exists() else None
    if old:
        target.open("ab").close()  # renaming would get round a file's write protection
    mode = (stat.S_IMODE(old.st_mode) if old else 0o666) & most_mode
    partial = target.with_name(f".sassline-{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            if old:
                with suppress(OSError):  # not every file system can
                    partial.chmod(mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
