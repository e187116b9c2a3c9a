"""Finds the GPU code in a file, and has `cuobjdump` unpack it.

Objects, libraries and programs of every system embed the same fat binaries, one for each source file. `cuobjdump` is
given one at a time: on a whole library it holds every image at once, which for PyTorch's is 6 GB.
"""

import mmap
import re
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sassline.errors import UserError
from sassline.inputs.binaries import programs

CUBIN, PTX = "cubin", "ptx"
START_BYTES = 4096

# `fatBinaryHeader` of the toolkit's fatbinary.h: magic, version, header size, and then the size of the contents.
_FATBIN = b"\x50\xed\x55\xba\x01\x00\x10\x00"
_FATBIN_HEADER = struct.Struct("<8xQ2xH")
_ENTRY_VERSION = 0x101
"""Of the first image. Code that only mentions the magic number lacks it."""
_CUBIN = re.compile(rb"\x7fELF.{14}\xbe\x00", re.DOTALL)
_HOST_CODE = re.compile(rb"\x7fELF|!<arch>\n|\x50\xed\x55\xba|MZ.\x00|\x64\x86|\x00\x00\xff\xff", re.DOTALL)
"""ELF, archives, fat binaries, and Windows' programs and two kinds of objects."""
_SECTIONS_AT = re.compile(rb"\x7fELF\x02\x01.{34}(.{8})", re.DOTALL)
_ARCHIVE, _MEMBER_HEADER_BYTES = b"!<arch>\n", 60
_MEMBER = re.compile(rb".{48}(\d+) *`\n", re.DOTALL)
_PTX = re.compile(rb"^\s*\.version\s+\d+\.\d+\s+\.target\s+sm_(\d+[af]?)", re.MULTILINE)
_LISTED = re.compile(r"^(?:ELF|PTX) file +\d+: .*\.sm_(\d+[af]?)\.(cubin|ptx)$", re.MULTILINE)


@dataclass(frozen=True)
class Image:
    """What a container holds for one target."""

    kind: str
    architecture: str
    """`90a`"""


@dataclass(frozen=True)
class Container:
    """A fat binary within a file, or a whole cubin or PTX file."""

    path: Path
    start: int
    size: int

    @contextmanager
    def opened(self, scratch: Path) -> Iterator["Unpacker"]:
        with tempfile.TemporaryDirectory(dir=scratch) as folder, self.path.open("rb") as file:
            file.seek(self.start)
            yield Unpacker(Path(folder), file.read(self.size))


class Unpacker:
    def __init__(self, folder: Path, contents: bytes) -> None:
        self._folder = folder
        self._ptx = None if _HOST_CODE.match(contents) else _PTX.search(contents[:START_BYTES])
        self._file = folder / "code"
        self._file.write_bytes(contents)

    def images(self) -> list[Image]:
        if self._ptx:
            return [Image(PTX, self._ptx[1].decode())]
        listed = self._cuobjdump("--list-elf", "--list-ptx")
        return list(dict.fromkeys(Image(kind, architecture) for architecture, kind in _LISTED.findall(listed)))

    def extract(self, images: list[Image]) -> dict[Image, list[Path]]:
        if self._ptx:
            return {image: [self._file] for image in images}
        suffixes = {image: f".sm_{image.architecture}.{image.kind}" for image in images}
        for kind, option in ((CUBIN, "--extract-elf"), (PTX, "--extract-ptx")):
            if wanted := [suffix for image, suffix in suffixes.items() if image.kind == kind]:
                self._cuobjdump(option, ",".join(wanted))
        found = {image: sorted(self._folder.glob(f"*{suffix}")) for image, suffix in suffixes.items()}
        if not all(found.values()):
            raise programs.Refused("cuobjdump did not unpack all that it listed")
        return found

    def _cuobjdump(self, *options: str) -> str:
        return programs.run(programs.CUOBJDUMP, *options, self._file.name, folder=self._folder)


def is_code(start: bytes) -> bool:
    """Whether a file that starts so is one that can hold GPU code."""
    return bool(_HOST_CODE.match(start) or _PTX.search(start))


def _is_cut_short(file: BinaryIO, start: bytes, size: int) -> bool:
    if not start.startswith(_ARCHIVE):
        return bool((sections := _SECTIONS_AT.match(start)) and int.from_bytes(sections[1], "little") > size)
    at = len(_ARCHIVE)
    while at < size:
        file.seek(at)
        if not (member := _MEMBER.match(file.read(_MEMBER_HEADER_BYTES))):
            return True
        if (at := at + _MEMBER_HEADER_BYTES + int(member[1])) > size:
            return True
        at += at % 2
    return False


def in_file(path: Path, start: bytes) -> Iterator[Container]:
    size = path.stat().st_size
    if _CUBIN.match(start) or not _HOST_CODE.match(start):
        yield Container(path, 0, size)
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if _is_cut_short(file, start, size):
            raise UserError("the file is cut short")
        at = 0
        while 0 <= (at := data.find(_FATBIN, at)) <= size - _FATBIN_HEADER.size:
            # Read past the map, so that the pages of a large library do not all become resident.
            file.seek(at)
            length, version = _FATBIN_HEADER.unpack(file.read(_FATBIN_HEADER.size))
            length = 2 * len(_FATBIN) + length * (version == _ENTRY_VERSION)
            if at + length > size:
                raise UserError("the file is cut short")
            if version == _ENTRY_VERSION:
                yield Container(path, at, length)
            at += length
