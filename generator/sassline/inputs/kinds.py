"""Tells what a file is from its first bytes, so that an error can name what the user really gave."""

import gzip
import json
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import AnyStr

import pyzstd

REPORT = b"NVR\0"
BAD_PACKING = (lzma.LZMAError, pyzstd.ZstdError, gzip.BadGzipFile, zlib.error)

_PACKINGS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    b"\xfd7zXZ\0": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": pyzstd.ZstdFile,
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
}
_NSYS = b"NVIDIA Tegra Profiler Report"
_SAVE = "save a report with `ncu -o report`"
_RAW = "give the report itself, or the output of `ncu --import REPORT --page raw --csv`"

_WRAPPERS = {
    rb"\Aversion https://git-lfs": "a Git LFS pointer, not the file itself; fetch that with `git lfs pull`",
    rb"\APK\x03\x04": "a zip archive or a wheel; unpack it first, with unzip",
    rb"\A.{257}ustar": "a tar archive; unpack it first, with `tar xf`",
    rb"\A(7z\xbc\xaf|Rar!\x1a)": "a 7z or RAR archive; unpack it first",
    rb"\A(!<arch>\ndebian|\xed\xab\xee\xdb)": "a Debian or RPM package; unpack it first",
    rb"\A(\x1f\x8b|\xfd7zXZ\0|\x28\xb5\x2f\xfd|BZh\d1AY)": "a compressed file; unpack it first",
}
"""Under any name, these can stand for a report or for compiled code."""
_FOREIGN = {
    rb"\APK\x03\x04.*(\[Content_Types\]|xl/|opendocument)": "a spreadsheet or document; save the table as CSV",
    **_WRAPPERS,
    rb"\A" + _NSYS: f"an Nsight Systems (nsys) report, which has no counters of single kernels; {_SAVE}",
    rb"\ASQLite format 3": f"an SQLite database, such as nsys and nvprof write, not a report of ncu; {_SAVE}",
    rb"\A\x7fELF|\A\x50\xed\x55\xba": "a program or a GPU binary; profile it with ncu, or try `sassline inspect`",
}
_TEXTS = {
    r"(?i:\A\s*<(!doctype html|html))": "a web page; if it came from a link to a report, download the raw file",
    r'\A\s*\{\s*"schema"': "sassline's own JSON; give the report that it was made from",
}
_EXPORTS = {
    r"Invocations.{1,4}Metric Name": f"ncu's export of a summary over launches; {_RAW}",
    r'(\n"?|#\W+)Address\W+Source': f"ncu's export of the source page; {_RAW}",
    r"Function Name.{1,200}Demangled Name": f"an export of ncu's GUI that is not of its Raw page; {_RAW}",
    r"Context \d+, Stream \d+|\n +Section: |\nLaunch Attribute +Value": f"a text export of ncu; {_RAW}",
    r"==(PROF|ERROR|WARNING)== ": f"a log of ncu without a CSV table; {_SAVE}",
}


def unpacked(file: BufferedReader) -> BufferedIOBase:
    """The contents of `file`, through zstd (`.ncu-repz`), xz or gzip if it starts like one of them."""
    start = file.peek()
    return next((unpack(file) for magic, unpack in _PACKINGS.items() if start.startswith(magic)), file)


def as_text(start: bytes) -> str:
    """UTF-8, or UTF-16 as PowerShell redirects it."""
    return start.decode(json.detect_encoding(start), "replace")


def foreign(start: bytes) -> str | None:
    """What a file that sassline cannot read is, and what to do about it. None if that is not known."""
    return _described(_FOREIGN, start) or _described(_TEXTS | _EXPORTS, as_text(start))


def wrapper(start: bytes) -> str | None:
    """As `foreign`, of a file that may hold or stand for any other."""
    return _described(_WRAPPERS, start)


def is_profile(path: Path) -> bool:
    """Whether this is a report of ncu or nsys, whatever its name."""
    return start_of(path, 64).startswith((REPORT, _NSYS))


def is_export(start: bytes) -> bool:
    return bool(_described(_EXPORTS, as_text(start)))


def start_of(path: Path, size: int) -> bytes:
    """About this much of a regular file, unpacked, or as much as can be read."""
    start = b""
    with suppress(OSError, EOFError, *BAD_PACKING), opened(path) as stream:
        while len(start) < size and (more := stream.read1()):
            start += more
    return start


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """A regular file, unpacked. Anything else reads as empty, since reading would use up a pipe."""
    with open(path if path.is_file() else os.devnull, "rb") as file:
        yield unpacked(file)


def _described(signs: Mapping[AnyStr, str], start: AnyStr) -> str | None:
    return next((f"this is {what}" for sign, what in signs.items() if re.search(sign, start, re.DOTALL)), None)
