"""The summary's tables, with what only a page can add: links, bars and an order to sort by."""

import heapq
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Self

from sassline.program.application import Application
from sassline.render import application
from sassline.render.overviews.program import Brief, Group
from sassline.render.text import duration, place, shape
from sassline.run.results import Kernel
from sassline_core.base.wording import UNKNOWN, percent
from sassline_core.present.findings import Finding, Table
from sassline_core.present.roofline import work_label

MOST_LAUNCHES = 10_000
_MAIN_WORK = ("Main work", "Of roofline")


class Cell(str):
    """A link or, without one, a number."""

    link: str
    value: float | None
    is_share: bool

    def __new__(cls, text: str, value: float | None = None, link: str = "", is_share: bool = False) -> Self:
        cell = super().__new__(cls, text)
        cell.value, cell.link, cell.is_share = value, link, is_share
        return cell


def _linked(text: str, link: str) -> str:
    return Cell(text, link=link) if link else text


def _timed(row: Sequence[str], link: str, seconds: float | None, pct: float | None) -> tuple[str, ...]:
    """Each of the summary's tables starts with a name, a time and a share."""
    name, time, share, *rest = row
    return (_linked(name, link), Cell(time, seconds), Cell(share, pct, is_share=True), *rest)


def changes(whole: Application, links: Mapping[int, str]) -> Table:
    table = application.change_table(whole.changes)
    rows = (
        (*_timed(row, links[change.position], change.saves_seconds, change.saves_pct), change.advice or "")
        for row, change in zip(table.rows, whole.changes, strict=True)
    )
    return Table(table.title, (*table.header, "Why, and what to do"), tuple(rows))


def kernels(whole: Application, groups: Sequence[Group]) -> Table:
    """The main work takes the place of the tensor type, which it includes."""
    table = application.kernel_table(whole.kernels)
    rows = []
    for row, kernel, group in zip(table.rows, whole.kernels, groups, strict=True):
        name, time, share, launches, limit, _, *rest = _timed(row, group.link, kernel.seconds, kernel.time_pct)
        rows.append(
            (
                name,
                time,
                share,
                Cell(launches, kernel.launches),
                limit,
                *_main_work(group.launches, group.position),
                *rest,
            )
        )
    return Table(table.title, (*table.header[:5], *_MAIN_WORK, *table.header[6:]), tuple(rows))


def ranges(whole: Application) -> Table:
    table = application.range_table(whole.ranges)
    rows = (_timed(row, "", each.seconds, each.time_pct) for row, each in zip(table.rows, whole.ranges, strict=True))
    return table._replace(rows=tuple(rows))


def launches(groups: Sequence[Group], links: Mapping[int, str], files: Mapping[str | None, str]) -> Table:
    every = [(launch, group.name) for group in groups for launch in group.launches]
    longest = heapq.nlargest(MOST_LAUNCHES, every, key=lambda each: each[0].identity.seconds or 0)
    rows = []
    for launch, name in sorted(longest, key=lambda each: each[0].position):
        at, identity = launch.position, launch.identity
        numbers = (Cell(str(identity.index or 0), identity.index), Cell(duration(identity.seconds), identity.seconds))
        sizes = " of ".join(shape(each) for each in (identity.grid, identity.block) if each)
        file = [files[identity.file]] * (len(files) > 1)
        rows.append((_linked(name, links.get(at, "")), *file, *numbers, sizes, launch.bound, *_main_work([launch], at)))
    header = ("Kernel", *["File"] * (len(files) > 1), "ID", "Time", "Grid and block", "Bound", *_MAIN_WORK)
    title = "Launches" if len(rows) == len(every) else f"The {len(rows):,} longest launches"
    return Table(title, header, tuple(rows))


def marked_lines(finding: Finding, launch: Kernel) -> list[tuple[str, str]]:
    """The places that a finding marks, each with its text, as far as the hot lines have it."""
    texts = {row.source: row.text for row in launch.hot_lines or ()}
    sources = dict.fromkeys(marker.source for marker in finding.markers)
    return [(place(source), line) for source in sources if (line := texts.get(source))]


def _main_work(launches: Sequence[Brief], position: int) -> tuple[str, str]:
    """That of the launch at `position`, and the mean share, by time, of those that have the same."""
    work = next((each.main.work for each in launches if each.main and each.position == position), None)
    known = [
        (each.main.attainable_pct, each.identity.seconds)
        for each in launches
        if each.main and each.main.work == work and each.main.attainable_pct
    ]
    pct = fmean(*zip(*known, strict=True)) if known else None
    return work_label(work) if work else UNKNOWN, Cell(UNKNOWN if pct is None else percent(pct), pct)
