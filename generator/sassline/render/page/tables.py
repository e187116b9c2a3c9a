"""The summary's tables, with what only a page can add: links, bars and an order to sort by."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Self

from sassline.inputs.callers import CUBLAS, Caller
from sassline.program.application import Application, LineTime, OperatorTime, RangeTime
from sassline.render import application, code
from sassline.render.overviews.program import Group, Measures, Program
from sassline.render.text import duration, shape
from sassline.run.results import LaunchResult
from sassline_core.base.wording import UNKNOWN, counted, percent
from sassline_core.present.findings import Table
from sassline_core.present.roofline import work_label

MOST_LAUNCHES = 10_000
_MAIN_WORK = ("Main work", "Of roofline")


class Number(str):
    """A time or a percentage. It sorts by its value, which is None where that is unknown."""

    value: float | None
    is_share: bool

    def __new__(cls, text: str, value: float | None, is_share: bool = False) -> Self:
        cell = super().__new__(cls, text)
        cell.value, cell.is_share = value, is_share
        return cell


class KernelName(str):
    """A cell that the filter also finds by the kernel's full name. Those are long, so only one row holds each."""

    link: str
    kernel: int
    full_name: str
    others: str = ""
    """Of a change that spans kernels, the rest of them."""

    def __new__(cls, text: str, link: str, group: Group, full_name: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.link, cell.kernel, cell.full_name = link, group.kernel.position, full_name
        return cell


def _timed(row: Sequence[str], seconds: float | None, pct: float | None) -> tuple[str, ...]:
    """Each of the summary's tables starts with a name, a time and a share. This is all but the name."""
    _, time, share, *rest = row
    return (Number(time, seconds), Number(share, pct, is_share=True), *rest)


def changes(program: Program, links: Mapping[int, str]) -> Table:
    table, rows = application.change_table(program.whole.changes), []
    for row, change in zip(table.rows, program.whole.changes, strict=True):
        group = program.group_at(change.position)
        name = KernelName(group.label, links[change.position], group)
        if others := len({program.group_at(at).kernel.position for at in change.positions}) - 1:
            name.others = f"and {counted(others, 'other kernel')}"
        rows.append((name, *_timed(row, change.saves_seconds, change.saves_pct), application.advice(change)))
    return Table(table.title, (*table.header, "Why, and what to do"), tuple(rows))


def on_changes(program: Program) -> list[str]:
    own = [program.group_at(change.position).kernel for change in program.whole.changes if not change.by_caller]
    overlap = "Each saving is that of its change alone. Those in one kernel do not add up."
    shares_a_kernel = len({kernel.position for kernel in own}) < len(own)
    return list(filter(None, (overlap * shares_a_kernel, application.on_changes(program.whole), *program.whole.notes)))


def kernels(program: Program) -> Table:
    """The main work takes the place of the tensor type, which it includes."""
    table = application.kernel_table(program.whole.kernels)
    rows = []
    for row, (group, launch) in zip(table.rows, program.representatives(), strict=True):
        kernel, name = group.kernel, KernelName(row[0], group.link, group, _full_name(launch))
        time, share, launches, limit, _, *rest = _timed(row, kernel.seconds, kernel.time_pct)
        measures = program.measures_of(group)
        rows.append((name, time, share, launches, _floor(measures), limit, *_main_work(measures), *rest))
    header = (*table.header[:4], "Floor", table.header[4], *_MAIN_WORK, *table.header[6:])
    return Table(table.title, header, tuple(rows))


def _floor(launches: Iterable[Measures]) -> Number:
    """Of all of them together. One whose floor is unknown counts with its time, which makes the sum an upper bound."""
    pairs = [(launch.floor_seconds, launch.seconds) for launch in launches]
    if not any(floor for floor, _ in pairs) or not all(seconds for _, seconds in pairs):
        return Number(UNKNOWN, None)
    total = sum(floor or seconds or 0 for floor, seconds in pairs)
    return Number("under " * (not all(floor for floor, _ in pairs)) + duration(total), total)


def _full_name(launch: LaunchResult) -> str:
    """With what people call a library's kernel: the names of cuBLAS's newest GEMMs do not say that they are."""
    origin = launch.origin or Caller()
    is_gemm = origin.library == CUBLAS and launch.mma and launch.mma.tensor_cores
    known_as = ", ".join(filter(None, (origin.owner, "GEMM" if is_gemm else None, origin.op, origin.called_as)))
    return (launch.demangled_name or launch.name) + f" ({known_as})" * bool(known_as)


def totals(whole: Application) -> dict[str, Table]:
    """Time by something other than the kernel, by the ID of its section."""

    def timed(table: Table, times: Sequence[OperatorTime | LineTime | RangeTime]) -> Table:
        rows = zip(table.rows, times, strict=True)
        return table._replace(rows=tuple((row[0], *_timed(row, one.seconds, one.time_pct)) for row, one in rows))

    return {
        "operators": timed(application.operator_table(whole.operators), whole.operators),
        "lines": timed(application.line_table(whole.lines), whole.lines),
        "ranges": timed(application.range_table(whole.ranges), whole.ranges),
    }


def launches(program: Program, links: Mapping[int, str], files: Mapping[str | None, str]) -> Table:
    every = range(len(program.launches))
    rows = []
    for at in sorted(heapq.nlargest(MOST_LAUNCHES, every, key=lambda at: program.identities[at].seconds or 0)):
        launch, measures, group = program.identities[at], program.measures[at], program.group_at(at)
        name = KernelName(group.kernel.short_name, links.get(at, ""), group)
        numbers = (str(launch.index or 0), Number(duration(launch.seconds), launch.seconds))
        sizes = " of ".join(shape(each) for each in (launch.grid, launch.block) if each)
        file = [files[launch.file]] * (len(files) > 1)
        rows.append((name, *file, *numbers, sizes, measures.bound, *_main_work([measures])))
    header = ("Kernel", *["File"] * (len(files) > 1), "ID", "Time", "Grid and block", "Bound", *_MAIN_WORK)
    title = "Launches" if len(rows) == len(every) else f"The {len(rows):,} longest launches"
    return Table(title, header, tuple(rows))


def instructions(launch: LaunchResult) -> Table:
    """Those that a finding marks come first, then the most executed. Ties keep a loop's instructions in order."""
    findings = code.findings_by_pc(launch)
    ranked = sorted(launch.instructions or (), key=lambda row: (row.pc not in findings, -row.warp_instructions))
    return code.instruction_table(ranked, findings)


def _main_work(launches: Iterable[Measures]) -> tuple[str, str]:
    """That of the first launch, and the mean share, by time, of those that have the same."""
    work, known = None, []
    for number, launch in enumerate(launches):
        if main := launch.roofline:
            work = work if number else main.work
            if main.work == work and main.attainable_pct:
                known.append((main.attainable_pct, launch.seconds))
    pct = fmean(*zip(*known, strict=True)) if known else None
    return work_label(work) if work else UNKNOWN, Number(UNKNOWN if pct is None else percent(pct), pct)
