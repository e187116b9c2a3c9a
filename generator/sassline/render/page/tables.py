"""The summary's tables, with what only a page can add: links, bars and an order to sort by."""

import heapq
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Self

from sassline.program.application import Application
from sassline.render import application, code
from sassline.render.overviews.program import Brief, Group
from sassline.render.text import duration, shape
from sassline.run.results import Kernel
from sassline_core.base.wording import UNKNOWN, percent
from sassline_core.present.findings import Table
from sassline_core.present.roofline import work_label

MOST_LAUNCHES = 10_000
_MAIN_WORK = ("Main work", "Of roofline")


class Number(str):
    """A cell that sorts by its value, which is None where that is unknown."""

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

    def __new__(cls, text: str, link: str, kernel: Group, full_name: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.link, cell.kernel, cell.full_name = link, kernel.position, full_name
        return cell


def _timed(row: Sequence[str], seconds: float | None, pct: float | None) -> tuple[str, ...]:
    """Each of the summary's tables starts with a name, a time and a share. This is all but the name."""
    _, time, share, *rest = row
    return (Number(time, seconds), Number(share, pct, is_share=True), *rest)


def changes(whole: Application, group_of: Sequence[Group], links: Mapping[int, str]) -> Table:
    table = application.change_table(whole.changes)
    rows = (
        (
            KernelName(group_of[change.position].label, links[change.position], group_of[change.position]),
            *_timed(row, change.saves_seconds, change.saves_pct),
            change.advice or "",
        )
        for row, change in zip(table.rows, whole.changes, strict=True)
    )
    return Table(table.title, (*table.header, "Why, and what to do"), tuple(rows))


def kernels(whole: Application, groups: Sequence[Group]) -> Table:
    """The main work takes the place of the tensor type, which it includes."""
    table = application.kernel_table(whole.kernels)
    rows = []
    for row, kernel, group in zip(table.rows, whole.kernels, groups, strict=True):
        name = KernelName(row[0], group.link, group, kernel.demangled_name or kernel.name)
        time, share, launches, limit, _, *rest = _timed(row, kernel.seconds, kernel.time_pct)
        work = _main_work(group.launches, group.position)
        rows.append((name, time, share, Number(launches, kernel.launches), limit, *work, *rest))
    return Table(table.title, (*table.header[:5], *_MAIN_WORK, *table.header[6:]), tuple(rows))


def ranges(whole: Application) -> Table:
    table = application.range_table(whole.ranges)
    rows = (
        (row[0], *_timed(row, each.seconds, each.time_pct)) for row, each in zip(table.rows, whole.ranges, strict=True)
    )
    return table._replace(rows=tuple(rows))


def launches(groups: Sequence[Group], links: Mapping[int, str], files: Mapping[str | None, str]) -> Table:
    every = [(launch, group) for group in groups for launch in group.launches]
    longest = heapq.nlargest(MOST_LAUNCHES, every, key=lambda each: each[0].identity.seconds or 0)
    rows = []
    for launch, group in sorted(longest, key=lambda each: each[0].position):
        at, identity = launch.position, launch.identity
        numbers = (
            Number(str(identity.index or 0), identity.index),
            Number(duration(identity.seconds), identity.seconds),
        )
        sizes = " of ".join(shape(each) for each in (identity.grid, identity.block) if each)
        file = [files[identity.file]] * (len(files) > 1)
        rows.append(
            (
                KernelName(group.name, links.get(at, ""), group),
                *file,
                *numbers,
                sizes,
                launch.bound,
                *_main_work([launch], at),
            )
        )
    header = ("Kernel", *["File"] * (len(files) > 1), "ID", "Time", "Grid and block", "Bound", *_MAIN_WORK)
    title = "Launches" if len(rows) == len(every) else f"The {len(rows):,} longest launches"
    return Table(title, header, tuple(rows))


def instructions(launch: Kernel) -> Table:
    """Those that a finding marks come first, then the most executed. Ties keep a loop's instructions in order."""
    findings = code.findings_by_offset(launch)
    ranked = sorted(launch.instructions or (), key=lambda row: (row.offset not in findings, -row.warp_instructions))
    table = code.instruction_table(ranked, findings)
    counts = [label in code.COUNTS for label in table.header[1:]]
    rows = (
        (
            Number(offset, row.offset),
            *(_count(cell) if is_count else cell for cell, is_count in zip(cells, counts, strict=True)),
        )
        for row, (offset, *cells) in zip(ranked, table.rows, strict=True)
    )
    return table._replace(rows=tuple(rows))


def _count(text: str) -> Number:
    return Number(text, int(text.replace(",", "")))


def _main_work(launches: Sequence[Brief], position: int) -> tuple[str, str]:
    """That of the launch at `position`, and the mean share, by time, of those that have the same."""
    work = next((each.main.work for each in launches if each.main and each.position == position), None)
    known = [
        (each.main.attainable_pct, each.identity.seconds)
        for each in launches
        if each.main and each.main.work == work and each.main.attainable_pct
    ]
    pct = fmean(*zip(*known, strict=True)) if known else None
    return work_label(work) if work else UNKNOWN, Number(UNKNOWN if pct is None else percent(pct), pct)
