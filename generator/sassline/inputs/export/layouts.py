"""ncu exports one table, of launches by metrics, in three layouts. Each becomes a row for a launch.

- A launch to a line: `--page raw --csv`, with the units under the names, and the GUI, with `NAME [UNIT]`.
- A metric to a line, with a column for each launch: the GUI's Raw page, transposed.
- A value to a line: plain `--csv`, and `--metrics ... --csv`.

Whatever else ncu or the profiled program printed is passed over.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

from sassline.errors import UserError
from sassline.inputs.export import cells, labels
from sassline.inputs.origin import MOST_LAUNCHES

ID = "id"
NAMES = ("kernel name", "function name", "demangled name", "mangled name")
MOST_PREAMBLE = 256 << 20
"""Characters before the header. A line counts as at least `_LEAST_LINE`, since it takes as long."""
_LEAST_LINE = 64
_MOST_GUI_LINES = 10_000
_METRIC, _UNIT, _VALUE = "metric name", "metric unit", "metric value"
_A_NAME = re.compile(rf"(?i)\b({'|'.join(NAMES)})\b")
_GUI_FIRST_LINE = re.compile(r'(?i)[\s",;|]*id"? *[,;\t|][ "]*\d')
_A_METRIC = re.compile(r"[a-z0-9]+__[\w.]+")
_QUOTED_HEADER = '"ID","Process ID",'
_QUOTED_ROW = re.compile(r'"\d*","\d*","')


class Header(NamedTuple):
    columns: dict[str, int]
    """By name, in lower case."""
    units: Sequence[str]
    nvtx: Sequence[str]
    """The columns of ranges."""


class Row(NamedTuple):
    place: str
    """In the file, for messages."""
    header: Header
    cells: Sequence[str]

    def cell(self, *columns: str) -> str:
        """The first of these that is not empty."""
        for column in columns:
            if (at := self.header.columns.get(column, len(self.cells))) < len(self.cells) and self.cells[at]:
                return self.cells[at]
        return ""

    def unit(self, column: str) -> str:
        return self.header.units[self.header.columns[column]]


def find_table(lines: Iterable[str]) -> "Table | None":
    numbered, passed, before = enumerate(lines, 1), 0, deque[str](maxlen=_MOST_GUI_LINES)
    for number, line in numbered:
        if "name" in line.lower() and _A_NAME.search(line) and (table := Table(line, numbered)).recognise(before):
            return table
        before.append(line)
        if (passed := passed + max(len(line), _LEAST_LINE)) > MOST_PREAMBLE:
            raise UserError(f"no table of ncu starts by line {number:,}; export with --log-file, apart from other text")
    return None


class Table:
    """What follows a line that may be a header."""

    rows: Iterator[Row]

    def __init__(self, line: str, lines: Iterator[tuple[int, str]]) -> None:
        csv.field_size_limit(1 << 30)
        # The program's last line may lack its end. What ends like a cell is a column that someone added.
        before, found, after = line.partition(_QUOTED_HEADER)
        self.is_as_printed = bool(found) and not re.search(r'(^|"),+$', before)
        self._line, self._lines = found + after if self.is_as_printed else line, lines
        self._delimiter = max(",;\t|", key=self._line.count)
        self.damaged: list[int] = []
        """The lines whose cells do not fit the header, once `rows` is used up."""

    def recognise(self, earlier_lines: Sequence[str]) -> bool:
        """Sets `rows`, if it is one."""
        header = _header(self._split(self._line))
        if header.columns.keys().isdisjoint(NAMES):
            return False
        if _VALUE in header.columns:
            self.rows = self._by_value(header)
        elif next(iter(header.columns)) == NAMES[1] and any(map(_GUI_FIRST_LINE.match, earlier_lines)):
            self.rows = self._by_column(chain(earlier_lines, [self._line], (line for _, line in self._lines)))
        elif any(_A_METRIC.fullmatch(name) for name in header.columns):
            self.rows = self._by_line(header)
        return hasattr(self, "rows")

    def _by_column(self, lines: Iterable[str]) -> Iterator[Row]:
        filled = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=self._delimiter))
        names, *columns = filter(any, zip_longest(*filled, fillvalue=""))
        if sum(name.lower() == NAMES[1] for name in names) > 1:
            raise UserError("the file has a second export; save one to a file")
        header = _header(names)
        rows = (Row(f"column {number}", header, column) for number, column in enumerate(columns, 2))
        yield from (row for row in rows if row.cell(*NAMES))

    def _by_line(self, header: Header) -> Iterator[Row]:
        has_units = NAMES[0] not in header.columns  # the GUI's, which are beside the names
        first_metric = min((at for name, at in header.columns.items() if "__" in name), default=0)
        last = max(header.columns.values())
        for number, row in self._rows(header):
            if not has_units and not row.cell(ID, *NAMES) and len(row.cells) > first_metric:
                units = [*row.cells, *[""] * len(header.units)]
                header, has_units = header._replace(units=units), True
            elif self._is_launch(number, row, last, last):
                if not has_units:
                    raise UserError(cells.NO_UNITS)
                yield row._replace(header=header)

    def _by_value(self, header: Header) -> Iterator[Row]:
        """A launch's lines need not be together, so its values are kept, packed, until the end."""
        if lacking := [name for name in (ID, _METRIC, _UNIT) if name not in header.columns]:
            raise UserError(f"the column {lacking[0].title()} is missing; export it again")
        about = [name for name in header.columns if not re.match("section|body|metric|rule|estimated", name)]
        launches: dict[str, tuple[Row, bytearray]] = {}
        for number, row in self._rows(header):
            if not self._is_launch(number, row, header.columns[_VALUE], max(header.columns.values())):
                continue
            first, values = launches.setdefault(row.cell(ID), (row, bytearray()))
            if row.cell(*NAMES) != first.cell(*NAMES) or row.cell("process id") != first.cell("process id"):
                raise UserError(f"line {number} repeats the ID {row.cell(ID)}; save one export to a file")
            if len(launches) > MOST_LAUNCHES:
                break
            section = "" if row.cell("body item label") else row.cell("section name")
            if metric := _metric_of(section, row.cell(_METRIC)):
                values += f"{metric}\n{row.cell(_UNIT)}\n{row.cell(_VALUE)}\n".encode()
        if launches and not any(values for _, values in launches.values()):
            raise UserError("this details page has no counter that sassline reads; export with --page raw --csv")
        headers: dict[tuple[str, ...], Header] = {}
        for first, values in launches.values():
            found = values.decode().split("\n")[:-1]
            names, units = [*about, *found[0::3]], [""] * len(about) + found[1::3]
            if (key := (*names, *units)) not in headers:
                headers[key] = _header(names)._replace(units=units)
            yield Row(f"launch {first.cell(ID)}", headers[key], [*map(first.cell, about), *found[2::3]])

    def _rows(self, header: Header) -> Iterator[tuple[int, Row]]:
        for number, line in self._lines:
            if self.is_as_printed:
                if _QUOTED_HEADER not in line and (start := _QUOTED_ROW.search(line)):
                    line = line[start.start() :]
                    line = cells.with_ranges_escaped(line) if header.nvtx else line
                elif not re.search(r'"ID",|^"\d+"|\(\d+, \d+, \d+\)"', line):
                    continue
            row = Row(f"line {number}", header, self._split(line))
            if row.cell(*NAMES).lower() in NAMES:
                raise UserError(f"line {number} starts a second export; save one to a file")
            if any(row.cells):
                yield number, row

    def _is_launch(self, number: int, row: Row, last_needed: int, last: int) -> bool:
        has_id = ID not in row.header.columns or cells.whole(row.cell(ID)) is not None
        is_named, fits = bool(row.cell(*NAMES)), len(row.cells) > last_needed and not any(row.cells[last + 1 :])
        if has_id and is_named and fits:
            return True
        if (is_named and (has_id or len(row.cells) > last_needed)) or (has_id and self.is_as_printed):
            self.damaged.append(number)
        return False

    def _split(self, line: str) -> list[str]:
        """Each line on its own, so that a stray quote swallows nothing. One left open loses its cell."""
        if self.is_as_printed and (end := line.rfind('"')) > 0 and line[end - 1 : end + 2].count(",") == 0:
            line = line[: end + 1]  # output may also follow the last cell
        row = next(csv.reader([line.rstrip("\n") + "\n"], delimiter=self._delimiter, skipinitialspace=True), [])
        return [cell.strip() for cell in row if not cell.endswith("\n")]


_metric_of = cache(labels.metric_of)


def _header(names: Sequence[str]) -> Header:
    """Of two columns with one name, the first counts."""
    columns: dict[str, int] = {}
    units = []
    for at, cell in enumerate(names):
        name, _, unit = cell.partition(" [")
        units.append(unit.partition("]")[0])
        if name:
            columns.setdefault(name.lower(), at)
    return Header(columns, units, [name for name in columns if "_range:" in name])
