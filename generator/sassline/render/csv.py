"""A row per launch, or per kernel. An empty cell is unknown."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from sassline.render.text import printable
from sassline.run.figures import FIGURES, named
from sassline.run.results import LaunchResult
from sassline.run.summary import first_change, summarise
from sassline_core.present.figures import Figure, value_at

_FORMULA_STARTS = ("=", "+", "-", "@")
_FIRST = [
    *("name", "file", "index", "device", "grid", "block", "seconds"),
    *("bound", "occupancy", "mma", "integer", "demangled_name", "missing"),
]


def _position(figure: Figure) -> tuple[bool, int]:
    """What a scheduler reads comes first, and the columns whose number varies come last."""
    part = figure.path.partition(".")[0]
    return "*" in figure.path, _FIRST.index(part) if part in _FIRST else len(_FIRST)


_FIGURES = sorted((figure for figure in FIGURES if figure.csv), key=_position)
_SPLIT = {figure.path.rpartition(".")[2]: figure.csv for figure in _FIGURES if isinstance(figure.csv, tuple)}


def table(launches: Sequence[LaunchResult], summary: bool) -> Iterator[str]:
    """`launches` is read twice, since the header needs every launch and their rows are too many to keep."""
    if summary:
        rows = list(map(_kernel_row, summarise(launches)))
        return _lines(list(rows[0]), rows)
    columns: list[dict[str, None]] = [{} for _ in _FIGURES]
    for launch in launches:
        for found, figure in zip(columns, _FIGURES, strict=True):
            if not found or "*" in figure.path:
                found.update(dict.fromkeys(_cells(launch, figure)))
    fixed = sum("*" not in figure.path for figure in _FIGURES)
    columns.insert(fixed, dict.fromkeys(first_change(LaunchResult())))
    return _lines(list(chain.from_iterable(columns)), map(_launch_row, launches))


def _lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for cells in chain([columns], ([_cell(row.get(column)) for column in columns] for row in rows)):
        # Quoted text stays in one cell where a spreadsheet also splits at semicolons.
        csv.writer(line := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(cells)
        yield line.getvalue()


def _cells(launch: LaunchResult, figure: Figure) -> dict[str, Any]:
    if isinstance(figure.csv, str):
        return named(launch, figure.path, figure.csv)
    return dict(zip_longest(figure.csv, value_at(launch, figure.path) or ()))


def _launch_row(launch: LaunchResult) -> dict[str, Any]:
    return {
        **{column: value for figure in _FIGURES for column, value in _cells(launch, figure).items()},
        **first_change(launch),
        "missing": "; ".join(f"{gap.analysis}: {gap.reason}" for gap in launch.missing),
        "nvtx": "; ".join("/".join(path) for path in launch.range_paths),
    }


def _kernel_row(summary: Mapping[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in summary.items():
        row |= zip_longest(_SPLIT[key], value or ()) if key in _SPLIT else {key: value}
    return row


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple | list):
        return "x".join(map(str, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return value
