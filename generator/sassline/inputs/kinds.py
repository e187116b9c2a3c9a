"""Tells what a file is from its first bytes, so that an error can name what the user really gave."""

import gzip
import json
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase, BufferedReader
from pathlib import Path

import pyzstd

REPORT = b"NVR\0"
BAD_PACKING = (lzma.LZMAError, pyzstd.ZstdError, gzip.BadGzipFile, zlib.error)

_PACKINGS: dict[bytes, Callable[[BufferedReader], BufferedIOBase]] = {
    b"\xfd7zXZ\0": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": pyzstd.ZstdFile,
}
_NSYS = rb"\ANVIDIA Tegra Profiler Report"
_SAVE = "save a report with `ncu -o report`"
_RAW = "give the report itself, or the output of `ncu --import REPORT --page raw --csv`"

_FOREIGN = {
    rb"\Aversion https://git-lfs": "a Git LFS pointer, not the report itself; fetch that with `git lfs pull`",
    rb"\A\x1f\x8b": "a gzip archive; unpack it first, with gunzip or `tar xf`",
    rb"\APK\x03\x04.*(\[Content_Types\]|xl/|opendocument)": "a spreadsheet or document; save the table as CSV",
    rb"\APK\x03\x04": "a zip archive; unpack it first, with unzip",
    rb"\A.{257}ustar": "a tar archive; unpack it first, with `tar xf`",
    rb"\ABZh\d1AY": "a bzip2 archive; unpack it first, with bunzip2",
    rb"\A7z\xbc\xaf|\ARar!\x1a": "a 7z or RAR archive; unpack it first",
    _NSYS: f"an Nsight Systems (nsys) report, which has no counters of single kernels; {_SAVE}",
    rb"\ASQLite format 3": f"an SQLite database, such as nsys and nvprof write, not a report of ncu; {_SAVE}",
    rb"\A\x7fELF|\A\x50\xed\x55\xba": "a program or a GPU binary; profile it with ncu, or try `sassline inspect`",
    rb"(?i:\A\s*<(!doctype html|html))": "a web page; if it came from a link to a report, download the raw file",
    rb'\A\s*\{\s*"schema"': "sassline's own JSON; give the report that it was made from",
}
_EXPORTS = {
    rb"Invocations.{1,4}Metric Name": f"ncu's export of a summary over launches; {_RAW}",
    rb'(\n"?|#\W+)Address\W+Source': f"ncu's export of the source page; {_RAW}",
    rb"Function Name.{1,200}Demangled Name": f"an export of ncu's GUI that is not of its Raw page; {_RAW}",
    rb"Context \d+, Stream \d+|\n +Section: |\nLaunch Attribute +Value": f"a text export of ncu; {_RAW}",
    rb"==(PROF|ERROR|WARNING)== ": f"a log of ncu without a CSV table; {_SAVE}",
}


def unpacked(file: BufferedReader) -> BufferedIOBase:
    """The contents of `file`, through zstd (`.ncu-repz`) or xz if it starts like one of them."""
    start = file.peek()
    return next((unpack(file) for magic, unpack in _PACKINGS.items() if start.startswith(magic)), file)


def foreign(start: bytes) -> str | None:
    """What a file that sassline cannot read is, and what to do about it. None if that is not known."""
    return next((f"this is {what}" for sign, what in (_FOREIGN | _EXPORTS).items() if _has(start, sign)), None)


def is_profile(path: Path) -> bool:
    """Whether this is a report of ncu or nsys, whatever its name."""
    start = start_of(path, 64)
    return start.startswith(REPORT) or _has(start, _NSYS)


def is_export(start: bytes) -> bool:
    return any(_has(start, sign) for sign in _EXPORTS)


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
        yield gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else unpacked(file)


def _has(start: bytes, sign: bytes) -> bool:
    if (encoding := json.detect_encoding(start)) == "utf-16":  # as PowerShell redirects text
        start = start.decode(encoding, "replace").encode()
    return bool(re.search(sign, start, re.DOTALL))
