"""The formats that commands write, and which of them a file's name asks for."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from sassline.errors import UserError
from sassline_core.base.wording import listed

F = TypeVar("F", bound=str)

# Each format's own suffixes, and then those of formats that nothing writes, and to which it comes nearest.
_SUFFIXES = {
    "json": ("json", "yaml yml toml jsonl pkl db sqlite"),
    "markdown": ("md markdown", "rst"),
    "junit": ("xml", ""),
    "csv": ("csv", "xlsx xlsm xls ods numbers tsv parquet"),
    "html": ("html htm", "doc docx odt rtf ppt pptx tex zip gz xz zst bz2 tar"),
    "svg": ("svg", ""),
    "png": ("png", "jpg jpeg gif bmp tif tiff webp"),
    "pdf": ("pdf", "eps ps"),
}


def named_by(target: Path | None, formats: Iterable[F]) -> F | None:
    """None for a suffix that names no format, such as `.txt`. One that names another than these is refused."""
    suffix = target.suffix[1:].lower() if target else ""
    for name, (own, others) in _SUFFIXES.items():
        nearest = [form for form in formats if form == name]
        if nearest and suffix in own.split():
            return nearest[0]
        if suffix in f"{own} {others}".split():
            written = [f".{_SUFFIXES[form][0].split()[0]}" for form in nearest or formats if form in _SUFFIXES]
            raise UserError(f"{target}: this command does not write .{suffix}; name a {listed(written, 'or')} file")
    return None


class Format(StrEnum):
    SCREEN = "screen"
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    HTML = "html"
    SVG = "svg"
    PNG = "png"
    PDF = "pdf"


FIGURES = (Format.SVG, Format.PNG, Format.PDF)


class Level(StrEnum):
    DRAM = "dram"
    L2 = "l2"
    L1 = "l1"


class Figure(StrEnum):
    ROOFLINE = "roofline"
    INTEGER = "integer"
    OCCUPANCY = "occupancy"
    SMS = "sms"
