"""Many launches: the whole program in 60 lines, or a row for each kernel or launch."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from sassline.inputs.callers import place
from sassline.inputs.names import Name, short_names
from sassline.program.application import Application, KernelTime, LineTime, OperatorTime, RangeTime, application
from sassline.program.launches import limit_of
from sassline.render import application as words
from sassline.render import text
from sassline.render.screens.launch import screens
from sassline.render.terminal import inert, lines, listing
from sassline.run.results import LaunchResult
from sassline_core.base.wording import UNKNOWN, counted, percent, scaled
from sassline_core.present.findings import Table
from sassline_core.present.mma.view import inputs

MOST_LINES = 60
_MOST_CHANGES, _MOST_WORDED, _FEWEST_ROWS = 8, 4, 12
_NOTABLE_PCT = 1.0
_HEADING_LINES = 3
_LONGEST_NAME = 36
_HEADER = ("ID", "Kernel", "Time", "Limit", "Occ.", "Tensor", "Integer", "First change")
_HINT = "-k NAME gives a kernel's verdict, --format table a row for each launch, and --summary -d these lists in full."


def overview(console: Console, kernels: Sequence[LaunchResult], is_cut: bool = True) -> Iterator[str]:
    """The lists share whatever room the rest leaves."""
    whole = application(kernels)
    opening, *others = words.sentences(whole)
    top = list(lines(console, inert(opening, "bold"), *map(inert, others), ""))
    if len(whole.kernels) == 1:  # as after -k: the launch that stands for it says more than a table of changes
        launch = kernels[whole.kernels[0].position]
        bottom = ["\n", *for_callers(console, whole), *screens(console, [launch], details=False)]
    else:
        bottom = [*_changes(console, whole, is_cut), *lines(console, "", Text(_HINT, "dim"))]
    lists = whole.kernels, whole.operators, whole.lines, whole.ranges
    room = MOST_LINES - len(top) - len(bottom) - 1 - _HEADING_LINES * sum(map(bool, lists[1:]))
    rows, operators, places, ranges = _shared_out(lists, room) if is_cut else [len(one) for one in lists]
    shown = rows if rows >= len(whole.kernels) else max(1, rows - 1)
    table = words.kernel_table(whole.kernels[:shown])
    if rest := whole.kernels[shown:]:
        table = table._replace(rows=(*table.rows, (*_remainder(rest), *[""] * (len(table.header) - 4))))
    yield from (*top, *listing(console, table))
    yield from _titled(console, words.operator_table(whole.operators[:operators]), len(whole.operators))
    yield from _titled(console, words.line_table(whole.lines[:places]), len(whole.lines))
    # No range has more time than the one around it, so those that are kept still form a tree.
    kept = set(sorted(whole.ranges, key=lambda found: (-(found.time_pct or 0), len(found.path)))[:ranges])
    yield from _titled(console, words.range_table([one for one in whole.ranges if one in kept]), len(whole.ranges))
    yield from bottom


def _shared_out(lists: Sequence[Sequence[KernelTime | OperatorTime | LineTime | RangeTime]], room: int) -> list[int]:
    """The rows of each list, given in turn. Beyond a dozen, only the ranges show what is under 1% of the time."""
    notable = (max(_FEWEST_ROWS, sum((row.time_pct or 0) >= _NOTABLE_PCT for row in rows)) + 1 for rows in lists[:-1])
    wanted = list(map(min, map(len, lists), (*notable, MOST_LINES)))
    turns = [at for turn in range(max(wanted)) for at, most in enumerate(wanted) if turn < most]
    return [turns[: max(room, len(lists))].count(at) for at in range(len(lists))]


def _remainder(kernels: Sequence[KernelTime]) -> tuple[str, ...]:
    times = [kernel.seconds for kernel in kernels]
    share = sum(kernel.time_pct or 0 for kernel in kernels)
    return (
        counted(len(kernels), "other kernel"),
        text.duration(None if None in times else sum(filter(None, times))),
        percent(share) if share else UNKNOWN,
        f"{sum(kernel.launches for kernel in kernels):,}",
    )


def _changes(console: Console, whole: Application, is_cut: bool) -> Iterator[str]:
    """A kernel's own verdict has the words of its changes, but a caller's change has them only here."""
    shown = whole.changes[: _MOST_CHANGES if is_cut else None]
    by_device = len({kernel.device for kernel in whole.kernels}) > 1
    yield from _titled(console, words.change_table(shown, by_device), len(whole.changes))
    first = [f"First, in {one.short_name}: {one.advice}" for one in shown[:1] if one.advice and not one.by_caller]
    callers = [f"{words.title(one)}: {words.advice(one)}" for one in shown if one.by_caller]
    if notes := [
        *first,
        *callers[: _MOST_WORDED if is_cut else None],
        *whole.notes,
        *filter(None, [words.on_changes(whole)]),
    ]:
        yield from lines(console, "", *map(inert, notes))


def for_callers(console: Console, whole: Application) -> Iterator[str]:
    """Above the screens of a few launches: what their caller can do."""
    found = []
    for change in (change for change in whole.changes if change.by_caller):
        saves = f": saves about {percent(change.saves_pct)}" if change.saves_pct else ""
        where = f" ({place(change.source, change.via)})" * bool(change.source)
        found.append(
            inert(f"{words.title(change)}{saves}{where}. ", "bold cyan")
            + inert(words.advice(change), "not bold default")
        )
    if found := [*found, *map(inert, whole.notes)]:
        yield from lines(console, *found, "")


def _titled(console: Console, table: Table, count: int) -> Iterator[str]:
    if not table.rows:
        return
    cut = f" ({len(table.rows)} of {count:,})" * (count > len(table.rows))
    yield from lines(console, "", Text.assemble((table.title, "bold"), (cut, "dim")))
    yield from listing(console, table)


def kernel_table(console: Console, kernels: Sequence[LaunchResult]) -> Iterator[str]:
    return listing(console, words.kernel_table(application(kernels).kernels))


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
    change = ""
    if first := kernel.verdict.first if kernel.verdict else None:
        owner = kernel.origin and kernel.origin.owner
        change = (f"{percent(first.saves_pct)} " if first.saves_pct else "") + words.spoken(first.cause)
        change += f", in {owner}" * bool(owner)
    return (
        str(kernel.index or 0),
        name,
        text.duration(kernel.seconds),
        words.limit(class_, limit_of(kernel)),
        UNKNOWN if achieved is None else percent(achieved),
        UNKNOWN if mma is None else inputs(mma) if mma.tensor_cores else "no",
        UNKNOWN if rate is None else scaled(rate, "op/s"),
        change,
    )
