"""The container of a report, as ncu's Customization Guide documents it under "Report File Format".

    NVR\\0, file header, then blocks: a header that counts the block's entries, then the entries.

Each header and entry is a protobuf message behind its length, a little-endian uint32.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from sassline.errors import UserError
from sassline.inputs import kinds
from sassline.inputs.schema import COUNTS, OTHER, message_class

VERSION = 7
MOST_BYTES = 16 << 30
_MOST_HEADER_BYTES = 256 << 20


class Damaged(UserError):
    """The report stops making sense partway. Whatever came before is whole."""


class Entry(NamedTuple):
    kind: str
    message: bytes


class Block(NamedTuple):
    header: Any
    entries: tuple[Entry, ...]


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(4, "little") + message


def framed_block(header: Any, entries: Iterable[Entry]) -> bytes:
    """Brings the header's counts and size up to date. The entries are in the order of `COUNTS`."""
    entries = list(entries)
    for kind, field in COUNTS.items():
        count = sum(entry.kind == kind for entry in entries)
        if count != getattr(header, field):
            setattr(header, field, count)
    payload = b"".join(framed(entry.message) for entry in entries)
    header.PayloadSize = len(payload)
    return framed(header.SerializeToString()) + payload


def read_header(stream: BufferedIOBase) -> bytes:
    """Checks that this is a report in the known format, and returns all that precedes its first block."""
    if _read_all(stream, len(kinds.REPORT)) != kinds.REPORT:
        raise UserError("not an Nsight Compute report")
    header = _header(stream, _read(stream, 4))
    version = parsed("FileHeader", header).Version
    if version != VERSION:
        age = "newer than this sassline, so upgrade it" if version > VERSION else "too old"
        raise UserError(f"the report's format is version {version}, not {VERSION}: it is {age}")
    return kinds.REPORT + framed(header)


def read_blocks(stream: BufferedIOBase) -> Iterator[Block]:
    """Every whole block after `read_header`; then `Damaged`, if the report does not end with the last of them."""
    total = 0
    while length := _read(stream, 4):
        raw = _header(stream, length)
        header = parsed("BlockHeader", raw)
        total += len(raw) + header.PayloadSize
        check_size(total)
        yield Block(header, tuple(_entries(header, _read_all(stream, header.PayloadSize))))


def parsed(name: str, message: bytes) -> Any:
    try:
        return message_class(name).FromString(message)
    except DecodeError:
        raise Damaged("the file is damaged") from None


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"the report is over the limit of {MOST_BYTES >> 30} GiB; export a part of it with "
            "`ncu --import REPORT --kernel-name NAME --export PART`"
        )


@contextmanager
def unpacking() -> Iterator[None]:
    """Around a read of what may be compressed."""
    try:
        yield
    except EOFError:
        raise Damaged("the file is truncated") from None
    except kinds.BAD_PACKING:
        raise Damaged("the compressed data is damaged") from None


def _read(stream: BufferedIOBase, size: int) -> bytes:
    with unpacking():
        return stream.read(size)


def _read_all(stream: BufferedIOBase, size: int) -> bytes:
    data = _read(stream, size)
    if len(data) < size:
        raise Damaged("the file is truncated")
    return data


def _header(stream: BufferedIOBase, length: bytes) -> bytes:
    if len(length) < 4:
        raise Damaged("the file is truncated")
    size = int.from_bytes(length, "little")
    if not 0 < size <= _MOST_HEADER_BYTES:
        raise Damaged("the file is damaged")
    return _read_all(stream, size)


def _entries(header: Any, payload: bytes) -> Iterator[Entry]:
    expected = (kind for kind, field in COUNTS.items() for _ in range(getattr(header, field)))
    start = 0
    while start < len(payload):
        end = start + 4 + int.from_bytes(payload[start : start + 4], "little")
        if not start + 4 < end <= len(payload):
            raise Damaged("the file is damaged")
        yield Entry(next(expected, OTHER), payload[start + 4 : end])
        start = end
    if next(expected, None):
        raise Damaged("the file is damaged")
