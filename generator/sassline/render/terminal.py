"""Text and tables for a terminal, or for a pipe."""

import sys
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import TextIO

from rich import box
from rich import table as grids
from rich.cells import cell_len, set_cell_size
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from sassline.inputs.ellipses import ELLIPSIS
from sassline.render import text
from sassline.render.document import Document, Heading, Items, Results, Toned
from sassline_core.present.findings import Table

PROSE_WIDTH = 120
_UNWRAPPED = 1 << 14
_NARROWEST_COLUMN = 8


def console_for(file: TextIO) -> Console:
    """A pipe or a file gets no colour, and each row of a table on one line."""
    width = None if file.isatty() else _UNWRAPPED
    forced = None if file is sys.stdout else False  # FORCE_COLOR is meant for standard output alone
    return Console(file=file, highlight=False, markup=False, emoji=False, width=width, force_terminal=forced)


def lines(console: Console, *parts: RenderableType) -> Iterator[str]:
    """Each with its newline, and without the spaces that pad it to the width."""
    for part in parts:
        width = console.width if isinstance(part, grids.Table) else min(console.width, PROSE_WIDTH)
        with console.capture() as capture:
            console.print(part, width=width)
        yield from (line.rstrip() + "\n" for line in capture.get().splitlines())


def written(console: Console, document: Document) -> Iterator[str]:
    """Its lines. A heading has an empty one above it, and so has whatever follows a table."""
    for last, part in pairwise([None, *document.parts]):
        if last is not None and (isinstance(part, Heading) or isinstance(last, Table)):
            yield "\n"
        match part:
            case str(words) if not console.is_terminal:
                yield f"{text.printable(words)}\n"
            case str(words):
                yield from lines(console, inert(words))
            case Toned(words, tone):
                yield from lines(console, inert(words, tone))
            case Heading(words, note):
                yield from lines(console, Text.assemble(inert(words, "bold"), inert(f"  {note}", "dim")))
            case Items(items):
                yield from lines(console, *(indented(inert(item)) for item in items))
            case Results():
                yield from (f"{text.printable(line)}\n" for result in part.folded() for line in result.lines)
            case Table():
                yield from lines(console, table(part))


def table(content: Table) -> grids.Table:
    """Nothing is cut: a long cell takes more lines."""
    drawn = grids.Table(box=box.SIMPLE_HEAD, show_edge=False, header_style="dim", padding=(0, 0, 0, 1))
    for label, numeric in zip(content.header, text.numeric_columns(content), strict=True):
        drawn.add_column(inert(label), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
    for row in content.rows:
        drawn.add_row(*map(inert, row))
    return drawn


def listing(console: Console, content: Table) -> Iterator[str]:
    """A line for each row, with the longest cells cut to fit. For many rows, where `table` would take minutes."""
    numeric = text.numeric_columns(content)
    columns = zip(*chain([content.header], content.rows), strict=True)
    widths = [max(cell_len(text.printable(cell)) for cell in set(column)) for column in columns]
    is_shown = [any(row[at] for row in content.rows) for at in range(len(widths))]
    widths = [width * shown for width, shown in zip(widths, is_shown, strict=True)]
    room = (console.width if console.is_terminal else PROSE_WIDTH) + 1 - 2 * sum(is_shown)
    words = [at for at, is_number in enumerate(numeric) if not is_number]
    while words and sum(widths) > room and widths[widest := max(words, key=widths.__getitem__)] > _NARROWEST_COLUMN:
        widths[widest] -= 1

    def line(row: tuple[str, ...]) -> str:
        cells = zip(map(text.printable, row), widths, numeric, strict=True)
        return " " + "  ".join(_fitted(*cell) for cell in cells if cell[1]).rstrip()

    yield from lines(console, Text(line(content.header), "dim"))
    yield from (line(row) + "\n" for row in content.rows)


def _fitted(cell: str, width: int, flush_right: bool) -> str:
    if cell_len(cell) > width:
        return set_cell_size(cell, width - 1) + ELLIPSIS
    return cell.rjust(width) if flush_right else set_cell_size(cell, width)


def inert(words: str, style: str = "") -> Text:
    """Neither markup nor control characters in `words` take effect."""
    return Text(text.printable(words), style)


def indented(part: RenderableType, by: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, by), expand=False)
