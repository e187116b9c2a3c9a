"""Writes and removes the pack's folder, and never replaces or deletes what the user put or changed there."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sassline import files
from sassline.errors import UserError
from sassline_core.base import settings
from sassline_core.base.wording import listed

MANIFEST = "sassline-files.txt"
"""The digest and name of each file that was written into the folder, as `sha256sum` prints them."""

Contents = Mapping[str, bytes]


def is_pack(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def write(folder: Path, contents: Contents) -> None:
    """Replaces the pack in `folder`. Stopped at any point, it leaves whole files, all of them in the manifest."""
    with _working_in(folder, "write"):
        ours, edited = _survey(folder)
        if edited := [name for name in edited if name not in contents or _read(folder / name) != contents[name]]:
            raise _refusal(folder, edited, "you have edited")
        if foreign := [name for name in contents if name not in _manifest(folder) and os.path.lexists(folder / name)]:
            raise _refusal(folder, foreign, "sassline did not write")
        _replace(folder, {MANIFEST: _encoded({*_entries(ours), *_entries(contents)}), **contents})
        for name in ours.keys() - contents.keys():
            (folder / name).unlink()
        files.write(folder / MANIFEST, _encoded(_entries(contents)))


def recalibrate(folder: Path, calibration: Mapping[str, float]) -> None:
    """Changes nothing else, so the pack keeps the weights that it was given."""
    with _working_in(folder, "update"):
        ours, edited = _survey(folder)
        if settings.FILE_NAME in edited:
            raise _refusal(folder, [settings.FILE_NAME], "you have edited")
        if settings.FILE_NAME not in ours:
            raise UserError(f"{folder} has no {settings.FILE_NAME}: run `sassline install` again")
        changed = settings.decode(ours[settings.FILE_NAME].decode())._replace(calibration=calibration)
        contents = {settings.FILE_NAME: settings.encode(changed).encode()}
        entries = {(name, digest) for name, digests in _manifest(folder).items() for digest in digests}
        _replace(folder, {MANIFEST: _encoded({*entries, *_entries(contents)}), **contents})


def remove(folder: Path) -> dict[str, str]:
    """Removes the pack, and the folder if that empties it. Returns what is kept, each with the reason."""
    with _working_in(folder, "remove"):
        ours, edited = _survey(folder)
        for path in (*(folder / name for name in ours), *folder.glob(".sassline-*.partial"), folder / MANIFEST):
            path.unlink(missing_ok=True)
        if not (left := sorted(os.listdir(folder))):
            folder.rmdir()
    return {name: "you have edited" if name in edited else "sassline did not write" for name in left}


@contextmanager
def _working_in(folder: Path, verb: str) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise UserError(f"cannot {verb} {folder}: {error.strerror}") from None


def _manifest(folder: Path) -> dict[str, set[str]]:
    """The digests that each file may have, which are two partway through an upgrade."""
    digests: dict[str, set[str]] = {}
    for line in (folder / MANIFEST).read_text(errors="replace").splitlines() if is_pack(folder) else ():
        digest, _, name = line.strip().rpartition("  ")
        digests.setdefault(name, set()).add(digest)
    return digests


def _survey(folder: Path) -> tuple[Contents, list[str]]:
    """The pack's files that are as they were written, and the names of those that are not."""
    manifest = _manifest(folder)
    found = {name: _read(folder / name) for name in sorted(os.listdir(folder)) if name in manifest}
    ours = {name: data for name, data in found.items() if data is not None and _digest(data) in manifest[name]}
    return ours, [name for name in found if name not in ours]


def _read(path: Path) -> bytes | None:
    """None for a link or a folder, which sassline never writes."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _entries(contents: Contents) -> list[tuple[str, str]]:
    return [(name, _digest(data)) for name, data in contents.items()]


def _encoded(entries: Iterable[tuple[str, str]]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(entries)).encode()


def _replace(folder: Path, contents: Contents) -> None:
    """Writes all files aside and then renames them in order, so that a full disk changes nothing."""
    with ExitStack() as written:
        for name, data in reversed(list(contents.items())):
            file = written.enter_context(files.replacing(folder / name))
            file.write(data)
            file.flush()


def _refusal(folder: Path, names: list[str], why: str) -> UserError:
    them = "them" if names[1:] else "it"
    return UserError(f"will not replace {listed(names)} in {folder}, which {why}: move {them} away, and try again")
