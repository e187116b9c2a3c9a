"""Reads the CSV exports of ncu and its GUI. The rows wait in a temporary file until they are analysed."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs.export import cells, limits
from sassline.inputs.export.layouts import ID, Header, Row, Table
from sassline.inputs.export.rows import Metrics, origin_of
from sassline.inputs.listed import ListedAction
from sassline.inputs.origin import LEAST_LAUNCH_BYTES, MOST_LAUNCHES, Origin, SavedLaunch
from sassline.inputs.schema import KERNEL
from sassline.inputs.scratch import Scratch
from sassline_core.base.settings import Settings
from sassline_core.hardware.metrics import DURATION_NS

_LAUNCHES_IN_A_PART = 200
_BETWEEN_CELLS = "\r"
"""No text that was read by lines has one."""


@dataclass(frozen=True)
class _Part:
    origins: Sequence[Origin]
    packed: Sequence[tuple[Header, bytes]]
    mark: str

    def launches(self, settings: Settings | None) -> Iterator[SavedLaunch]:
        for origin, (header, data) in zip(self.origins, self.packed, strict=True):
            row = Row("", header, data.decode().split(_BETWEEN_CELLS))
            metrics = Metrics(row, self.mark, origin.workload == KERNEL)
            yield SavedLaunch(ListedAction(origin, metrics), settings, origin)


class Export:
    def __init__(self, path: Path, table: Table) -> None:
        self.origins: list[Origin] = []
        self.problems: list[str] = []
        self._copy, self._places = Scratch(), dict[int, tuple[Header, int, int]]()
        mark, ambiguous, figures = None, None, []
        for row in table.rows:
            if self._add(sys.intern(str(path)), row).workload == KERNEL:
                figures.append(limits.figures(row))
            if not mark:
                numbers = [cells.total(row.cell(name)) for name in row.header.columns if "__" in name]
                mark = cells.decimal_mark(numbers) or _mark_beside_thousands(row, table.is_as_printed, numbers)
                ambiguous = ambiguous or next((f"{row.place}: {n}" for n in numbers if cells.is_ambiguous(n)), None)
        if ambiguous and not mark:
            raise UserError(
                f"{ambiguous} may have decimals or thousands; export it with LC_ALL=C, which has no thousands"
            )
        self._mark = mark or "."
        limits.check(figures, self._mark)
        if damaged := table.damaged:
            more = f" and {len(damaged) - 1:,} more" if damaged[1:] else ""
            self.problems.append(f"{path}: left out line {damaged[0]}{more}, whose cells do not fit the header")
        elif not self.origins:
            raise UserError("the export has no profiled launches")
        self.origins.sort(key=lambda origin: origin.index)

    def size(self, origins: Sequence[Origin]) -> int:
        return LEAST_LAUNCH_BYTES * len(origins)

    def parts(self, origins: Sequence[Origin]) -> Iterator[_Part]:
        for start in range(0, len(origins), _LAUNCHES_IN_A_PART):
            chosen, packed = origins[start : start + _LAUNCHES_IN_A_PART], []
            with self._copy.path.open("rb") as file:
                for header, offset, size in (self._places[origin.index] for origin in chosen):
                    file.seek(offset)
                    packed.append((header, file.read(size)))
            yield _Part(chosen, packed, self._mark)

    def _add(self, file: str, row: Row) -> Origin:
        index = len(self.origins) if (given := cells.whole(row.cell(ID))) is None else given
        if index in self._places:
            raise UserError(f"{row.place} repeats the ID {index}; save one export to a file")
        if len(self.origins) == MOST_LAUNCHES:
            raise UserError(f"the export is over the limit of {MOST_LAUNCHES:,} launches")
        self.origins.append(origin_of(row, file, index))
        self._places[index] = row.header, self._copy.size, len(data := _BETWEEN_CELLS.join(row.cells).encode())
        self._copy.append(data)
        return self.origins[-1]


def _mark_beside_thousands(row: Row, is_as_printed: bool, numbers: list[str]) -> str | None:
    """Nanoseconds are whole, and ncu itself never prints three decimals after a comma."""
    whole = [number for number in numbers if is_as_printed and "," in number]
    if (time := row.cell(DURATION_NS.name)) and row.unit(DURATION_NS.name).startswith("ns"):
        whole.append(time)
    return next(("." if "," in number else "," for number in whole if cells.is_ambiguous(number)), None)
