"""Opens an input file of any kind, which is told by its content."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from sassline.errors import UserError
from sassline.inputs import framing, kinds, opcode_table
from sassline.inputs.export import Export
from sassline.inputs.export.layouts import MOST_PREAMBLE, Table, find_table
from sassline.inputs.origin import SavedLaunch, Source
from sassline.inputs.report import Report, unreadable
from sassline.inputs.report_files import located
from sassline_core.base.settings import Settings

_BINARY_WITHIN = 512
_NEITHER = "neither an ncu report, its CSV export, nor a table of opcodes with the header `Metric,Current`"


def open_source(path: Path, reader: Path | None = None, table_cc: int | None = None) -> Source:
    """`reader` is the folder of another `ncu_report` than PyPI's, and `table_cc` the GPU of an opcode table."""
    path = located(path)
    try:
        with path.open("rb") as file:
            framing.check_size(path.stat().st_size)
            stream = kinds.unpacked(file)
            with framing.unpacking():
                start = stream.peek(1)  # type: ignore[attr-defined]
            if not start:
                raise UserError("the file is empty")
            if start.startswith(kinds.REPORT):
                return Report(path, stream, stream is file and path.is_file(), reader)
            return _text_source(path, stream, table_cc)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _text_source(path: Path, stream: io.BufferedIOBase, table_cc: int | None) -> Source:
    buffered = io.BufferedReader(stream, opcode_table.MOST_BYTES + 1)
    with framing.unpacking():
        start = buffered.peek()
        table = _table_in(buffered, start)
        source = Export(path, table) if table else opcode_table.read_opcode_table(path, start, table_cc)
    if source is None:
        raise UserError(kinds.foreign(start) or _NEITHER)
    return source


def _table_in(stream: IO[bytes], start: bytes) -> Table | None:
    """A live export has its header after all that the program printed."""
    first = kinds.as_text(start)
    if "\0" in first[:_BINARY_WITHIN] and "==PROF==" not in first:
        return None
    text = io.TextIOWrapper(stream, json.detect_encoding(start), "replace")
    return find_table(iter(lambda: text.readline(MOST_PREAMBLE), ""))


def holds_measurements(path: Path) -> bool:
    """Whether this is a report, an export or an opcode table, whatever its name. Those cannot be made again."""
    start = kinds.start_of(path, opcode_table.MOST_BYTES)
    if kinds.is_profile(path) or kinds.is_export(start):
        return True
    try:
        if opcode_table.read_opcode_table(path, start):
            return True
    except UserError:
        return True
    with suppress(OSError, EOFError, UserError, *kinds.BAD_PACKING), kinds.opened(path) as stream:
        return _table_in(io.BufferedReader(stream), start) is not None
    return False


def open_report(path: Path, reader: Path | None = None) -> Report:
    source = open_source(path, reader)
    if not isinstance(source, Report):
        raise UserError(f"{path}: not an Nsight Compute report")
    return source


def launches_in_order(report: Report, settings: Settings | None = None) -> Iterator[SavedLaunch]:
    """After the last, `UserError` if they are not all that was recorded."""
    lost = {origin.index for origin in report.origins}
    for part in report.parts(report.origins, in_order=True):
        for launch in part.launches(settings):
            lost.remove(launch.origin.index)
            yield launch
    if report.problems or lost:
        raise UserError(next(iter(report.problems), None) or unreadable(report.path, lost, len(report.origins)))


def read_launches(path: Path, settings: Settings | None = None) -> Iterator[SavedLaunch]:
    return launches_in_order(open_report(path), settings)
