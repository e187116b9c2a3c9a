"""Reads the table of executed opcodes that users copy from ncu's GUI, as a launch with that one metric."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs import kinds
from sassline.inputs.export.cells import decimal_mark, number
from sassline.inputs.listed import SingleLaunch, Values
from sassline.inputs.origin import Origin
from sassline_core.hardware import metrics
from sassline_core.sass.opcodes import OPCODES

MOST_BYTES = 1 << 20
_MOST_COUNT = 2**64 - 1
_DELIMITERS = ("\t", ";", ",", "|", " ")
_OPCODE = re.compile(r"[A-Z][A-Z0-9_]*(?:\.\w+)*", re.ASCII)
_METRIC = re.compile(r"[a-z0-9]+__[\w.]+", re.ASCII)
_TOTALS = ("TOTAL", "SUM", "GRAND TOTAL")


@dataclass(frozen=True)
class _Row:
    line: int
    name: str
    count: str


def read_opcode_table(path: Path, raw: bytes, cc: int | None = None) -> SingleLaunch | None:
    """The launch is named after the file. None if `raw` is no such table at all."""
    if (rows := _rows(raw)) is None:
        return None
    found = _metrics(rows)
    if cc is not None:
        found[metrics.CC_MAJOR.name], found[metrics.CC_MINOR.name] = map(Values, divmod(cc, 10))
    return SingleLaunch([Origin(str(path), 0, "opcode table", None, path.stem, path.stem, path.stem)], found)


def _rows(raw: bytes) -> list[_Row] | None:
    lines = unicodedata.normalize("NFKC", kinds.as_text(raw)).splitlines()
    headers = (
        (at, delimiter, _cells(line.lower(), delimiter))
        for at, line in enumerate(lines)
        for delimiter in _DELIMITERS
        if "current" in line.lower()
    )
    start, delimiter, header = next((found for found in headers if {"metric", "current"} <= set(found[2])), (0, "", []))
    if not header:
        return None
    if len(raw) > MOST_BYTES:
        raise UserError(f"a table of opcodes may have at most {MOST_BYTES >> 20} MiB")
    if any("thread-level" in line.lower() for line in lines[:start]):
        raise UserError("this table counts threads; copy the one of warp-level instructions")
    name_at, count_at = header.index("metric"), header.index("current")
    width = max(at for at, cell in enumerate(header) if cell) + 1
    rows = []
    for line_number, line in enumerate(lines[start + 1 :], start + 2):
        cells = _cells(line, delimiter)
        if not any(cells) or line.lstrip().startswith(("#", "```")) or not line.strip(f"{delimiter} -:"):
            continue
        if any(cells[width:]):  # the delimiter is in the number, as in the GUI's own `1,024.00`
            if (name_at, count_at) != (width - 2, width - 1):
                raise UserError(f"line {line_number} has more cells than the header; put numbers with commas in quotes")
            cells[count_at] = delimiter.join(filter(None, cells[count_at:]))
        name, count = ((cells[at] if at < len(cells) else "") for at in (name_at, count_at))
        if name.lower() == "metric":
            raise UserError(f"line {line_number} starts a second table; save one table to a file")
        if name.upper() not in _TOTALS:
            rows.append(_Row(line_number, name, count))
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        row = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]
    return [cell.strip() for cell in row]


def _metrics(rows: Sequence[_Row]) -> dict[str, Values]:
    """A row may also give a metric of the report by its name, such as a tensor op counter."""
    if not rows:
        raise UserError("the table has no rows")
    known = sum(row.name.upper().partition(".")[0] in OPCODES for row in rows)
    if 2 * known < len(rows):
        raise UserError("the rows are not SASS opcodes; copy the chart `Executed Instruction Mix`")
    found: dict[str, Values] = {}
    warps: dict[str, int] = {}
    for row, count in zip(rows, _counts(rows), strict=True):
        opcode = re.sub(r"(?<=\d)X(?=\d)", "x", row.name.upper())
        if _METRIC.fullmatch(row.name.lower()):
            found[row.name.lower()] = Values(count)
        elif not _OPCODE.fullmatch(opcode):
            raise UserError(f"line {row.line}: {row.name[:40]!r} is not an opcode")
        elif opcode in warps:
            raise UserError(f"line {row.line}: {opcode} is in the table twice")
        else:
            warps[opcode] = count
    metric = metrics.WARPS_BY_OPCODE if any("." in opcode for opcode in warps) else metrics.WARPS_BY_MNEMONIC
    return {**found, metric.name: Values.by_name(warps)}


def _counts(rows: Sequence[_Row]) -> list[int]:
    """Where the table does not show its decimal mark, that is the one which makes every count a whole number."""
    readings = [list(_read(rows, mark)) for mark in decimal_mark(row.count for row in rows) or ".,"]
    whole = [counts for counts in readings if len(counts) == len(rows)]
    if not whole:
        row = rows[max(map(len, readings))]
        what = f"{row.count[:40]!r} is not a whole count" if row.count else "the count is missing"
        raise UserError(f"line {row.line}: {what} for {row.name[:40]}")
    for row, one, other in zip(rows, whole[0], whole[-1], strict=True):
        if one != other:
            raise UserError(
                f"line {row.line}: {row.count} may be {one} or {other}; save it without thousands separators"
            )
    return whole[0]


def _read(rows: Sequence[_Row], mark: str) -> Iterator[int]:
    """Stops at the first row that is no whole number with this decimal mark."""
    for row in rows:
        if not (isinstance(count := number(row.count, mark), int) and 0 <= count <= _MOST_COUNT):
            return
        yield count
