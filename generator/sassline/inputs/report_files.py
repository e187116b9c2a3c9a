"""The two extensions of a report's file, and what they mean for its contents."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import pyzstd

PLAIN, COMPRESSED = ".ncu-rep", ".ncu-repz"


def with_extension(name: str) -> str:
    """As ncu completes a name. Its GUI goes by the extension."""
    return name if name.endswith((PLAIN, COMPRESSED)) else name + PLAIN


def located(path: Path) -> Path:
    """The file that ncu wrote for this name: it adds an extension, and newer versions compress."""
    stem = str(path).removesuffix(COMPRESSED).removesuffix(PLAIN)
    written = filter(os.path.isfile, (stem + PLAIN, stem + COMPRESSED))
    return path if os.path.exists(path) else Path(next(written, path))


def write(pieces: Iterable[bytes], file: BinaryIO, target: Path) -> None:
    """Into the file that will be `target`, compressed if that name says so."""
    with pyzstd.ZstdFile(file, "wb") if target.suffix == COMPRESSED else nullcontext(file) as stream:
        stream.writelines(pieces)
