"""Many launches: the whole program in 60 lines, or a row for each kernel or launch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from sassline.inputs.names import Name, short_names
from sassline.program.application import Application, KernelTime, RangeTime, application
from sassline.program.extracts import limit_of
from sassline.render import application as words
from sassline.render import text
from sassline.render.screens.launch import screens
from sassline.render.terminal import inert, lines, listing
from sassline.run.results import LaunchResult, fields
from sassline_core.base.wording import UNKNOWN, counted, percent, scaled
from sassline_core.present.findings import Table
from sassline_core.present.mma.view import inputs

MOST_LINES = 60
_MOST_CHANGES, _FEWEST_KERNELS, _FEWEST_RANGES = 8, 12, 12
_NOTABLE_PCT = 1.0
_RANGE_HEADING = 3
_LONGEST_NAME = 36
_HEADER = ("ID", "Kernel", "Time", "Limit", "Occ.", "Tensor", "Integer", "First change")
_HINT = "-k NAME gives a kernel's verdict, --format table a row for each launch, and --summary -d these lists in full."


def overview(console: Console, kernels: Sequence[LaunchResult], is_cut: bool = True) -> Iterator[str]:
    """The kernels and the ranges share whatever room the rest leaves."""
    whole = application(map(fields, kernels))
    opening, *others = words.sentences(whole)
    top = list(lines(console, inert(opening, "bold"), *map(inert, others), ""))
    if len(whole.kernels) == 1:  # as after -k: the launch that stands for it says more than a table of changes
        bottom = ["\n", *screens(console, [kernels[whole.kernels[0].position]], details=False)]
    else:
        bottom = [*_changes(console, whole, is_cut), *lines(console, "", Text(_HINT, "dim"))]
    shown, ranges = len(whole.kernels), len(whole.ranges)
    if is_cut:
        room = MOST_LINES - len(top) - len(bottom) - 1 - _RANGE_HEADING * bool(ranges)
        notable = max(_FEWEST_KERNELS, sum((kernel.time_pct or 0) >= _NOTABLE_PCT for kernel in whole.kernels))
        rows = max(2, min(shown, notable + 1, room - min(ranges, _FEWEST_RANGES)))
        shown, ranges = shown if shown <= rows else rows - 1, max(1, room - rows)
    table = words.kernel_table(whole.kernels[:shown])
    if rest := whole.kernels[shown:]:
        table = table._replace(rows=(*table.rows, (*_remainder(rest), *[""] * (len(table.header) - 4))))
    yield from (*top, *listing(console, table), *_ranges(console, whole.ranges, ranges), *bottom)


def _remainder(kernels: Sequence[KernelTime]) -> tuple[str, ...]:
    times = [kernel.seconds for kernel in kernels]
    share = sum(kernel.time_pct or 0 for kernel in kernels)
    return (
        counted(len(kernels), "other kernel"),
        text.duration(None if None in times else sum(filter(None, times))),
        percent(share) if share else UNKNOWN,
        f"{sum(kernel.launches for kernel in kernels):,}",
    )


def _ranges(console: Console, ranges: Sequence[RangeTime], most: int) -> Iterator[str]:
    if not ranges:
        return
    # No range has more time than the one around it, so those that are kept still form a tree.
    longest = sorted(ranges, key=lambda found: (-(found.time_pct or 0), len(found.path)))
    kept = {found.path for found in longest[:most]}
    table = words.range_table([found for found in ranges if found.path in kept])
    yield from _titled(console, table, len(ranges))


def _changes(console: Console, whole: Application, is_cut: bool) -> Iterator[str]:
    if whole.changes:
        table = words.change_table(whole.changes[: _MOST_CHANGES if is_cut else None])
        yield from _titled(console, table, len(whole.changes))
    first = next((f"First, in {c.short_name}: {c.advice}" for c in whole.changes[:1] if c.advice), "")
    if notes := list(filter(None, (first, words.on_changes(whole)))):
        yield from lines(console, "", *map(inert, notes))


def _titled(console: Console, table: Table, count: int) -> Iterator[str]:
    cut = f" ({len(table.rows)} of {count:,})" * (count > len(table.rows))
    yield from lines(console, "", Text.assemble((table.title, "bold"), (cut, "dim")))
    yield from listing(console, table)


def kernel_table(console: Console, kernels: Sequence[LaunchResult]) -> Iterator[str]:
    return listing(console, words.kernel_table(application(map(fields, kernels)).kernels))


def launch_table(console: Console, kernels: Sequence[LaunchResult], in_files: Iterable[Name] = ()) -> Iterator[str]:
    names = short_names(in_files, _LONGEST_NAME)
    for path, launches in groupby(kernels, lambda kernel: kernel.file):
        devices: dict[str | None, None] = {}
        rows = []
        for kernel in launches:
            devices[kernel.device] = None
            rows.append(_row(kernel, names.get((kernel.name, kernel.demangled_name), kernel.name)))
        yield from lines(console, inert(", ".join(filter(None, [path, *devices])), "bold"))
        yield from (*listing(console, Table("", _HEADER, tuple(rows))), "\n")
    yield from lines(console, Text("--launch ID gives a launch's verdict.", "dim"))


def _row(kernel: LaunchResult, name: str) -> tuple[str, ...]:
    class_ = kernel.bound.class_ if kernel.bound else None
    achieved = kernel.occupancy.achieved_pct if kernel.occupancy else None
    rate, mma = kernel.integer.ops_per_second if kernel.integer else None, kernel.mma
    first = kernel.verdict.first if kernel.verdict else None
    return (
        str(kernel.index or 0),
        name,
        text.duration(kernel.seconds),
        words.limit(class_, limit_of(fields(kernel))),
        UNKNOWN if achieved is None else percent(achieved),
        UNKNOWN if mma is None else inputs(mma) if mma.tensor_cores else "no",
        UNKNOWN if rate is None else scaled(rate, "op/s"),
        f"{percent(first.saves_pct)} {words.spoken(first.cause)}" if first else "",
    )
