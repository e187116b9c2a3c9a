"""Copies a report block by block, annotating each result, and puts the copy in place only when it is whole."""

import filecmp
from collections.abc import Iterable, Iterator
from pathlib import Path

from google.protobuf.message import DecodeError

from sassline import files
from sassline.errors import UserError
from sassline.inputs import report_files
from sassline.inputs.framing import Entry, framed_block
from sassline.inputs.origin import SavedLaunch
from sassline.inputs.report import Report, unreadable
from sassline.inputs.schema import RESULTS
from sassline.pack.annotation.result import Names, annotated
from sassline.run.tuning import on_one_core


def check_paths(target: Path, inputs: Iterable[Path]) -> None:
    if target.exists() and not target.is_file():
        raise UserError(f"{target} is {'a folder' if target.is_dir() else 'not a file'}")
    if files.is_among(target, inputs):
        raise UserError(f"{target} is the input, which is never changed: name another output")


def write_copy(report: Report, launches: Iterable[SavedLaunch], target: Path, overwrite: bool = False) -> None:
    """`launches` are all of the report's, in order. Writing the same copy again needs no `overwrite`.

    The copy holds all that the report does, so nobody may read it who could not read that.
    """
    if report.problems:
        raise UserError(f"{report.problems[0]}; nothing was written")
    try:
        with files.replacing(target, report.path.stat().st_mode & 0o077 | 0o700) as file:
            report_files.write(_pieces(report, iter(launches)), file, target)
            file.flush()
            if target.exists() and not overwrite and not filecmp.cmp(file.name, target, shallow=False):
                raise UserError(f"{target} exists: pass --force to replace it")
    except DecodeError:
        raise UserError(f"{report.path}: the file is damaged") from None


def _pieces(report: Report, launches: Iterator[SavedLaunch]) -> Iterator[bytes]:
    # Each block's names are appended to one table. Writing all the old ones first keeps their positions.
    names = Names([name for block in report.blocks() for name in block.header.StringTable.Strings])
    indexes = iter(range(len(report.origins)))

    def with_results(entry: Entry) -> Entry:
        if entry.kind not in RESULTS:
            return entry
        if (launch := next(launches)).origin.index != (index := next(indexes)):
            raise UserError(f"{unreadable(report.path, [index], len(report.origins))}; nothing was written")
        with on_one_core():
            return Entry(entry.kind, annotated(entry.kind, entry.message, launch, names))

    yield report.start
    for header, old_entries in report.blocks():
        entries = list(map(with_results, old_entries))
        header.StringTable.Strings[:] = names.take_unwritten()
        yield framed_block(header, entries)
