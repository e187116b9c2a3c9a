"""The launches that have a view of their own, their addresses, and what ties each to the summary."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sassline.program.application import KernelTime, Saving
from sassline.render import application
from sassline.render.overviews.program import Program
from sassline.render.text import duration
from sassline.run.results import LaunchResult
from sassline_core.base.wording import percent
from sassline_core.present.findings import ADVICE, Finding

MOST_VIEWS = 200
"""With more launches, only those that the changes and the longest kernels link to have one."""


class View(NamedTuple):
    launch: LaunchResult
    name: str
    file: str
    link: str
    in_the_program: list[str]
    """How its figures add up to the summary's."""
    for_the_caller: list[Finding]
    """Changes to the program that cover it."""


def links(program: Program) -> dict[int, str]:
    """By position, in launch order.

    An address has ncu's ID, so that no filter changes it. Where several files have an ID, the later ones are numbered.
    """
    linked = {row.position for rows in (program.whole.kernels[:MOST_VIEWS], program.whole.changes) for row in rows}
    found, seen = {}, Counter[int]()
    for position, id_ in enumerate(each.index or 0 for each in program.identities):
        seen[id_] += 1
        if position in linked or len(program.launches) <= MOST_VIEWS:
            found[position] = f"#launch-{id_}" + f"-{seen[id_]}" * (seen[id_] > 1)
    return found


def views(program: Program, links: Mapping[int, str], files: Mapping[str | None, str]) -> Iterator[View]:
    covered = [(change, set(change.positions)) for change in program.whole.changes]
    for position, link in links.items():
        launch, kernel = program.launches[position], program.group_at(position).kernel
        changes = [change for change, positions in covered if position in positions]
        own = _in_the_whole([one for one in changes if one.saves_pct and not one.by_caller])
        for_the_caller = [
            Finding(application.title(one), f"{_saving(one)} {application.advice(one)}".strip(), ADVICE)
            for one in changes
            if one.by_caller
        ]
        yield View(launch, kernel.short_name, files[launch.file], link, [*_one_of(kernel), *own], for_the_caller)


def _one_of(kernel: KernelTime) -> list[str]:
    total = f", which take {duration(kernel.seconds)} together" * bool(kernel.seconds)
    said = f"One of {kernel.launches:,} launches of this kernel{total}. The verdict's figures are this launch's."
    return [said] * (kernel.launches > 1)


def _in_the_whole(changes: Sequence[Saving]) -> list[str]:
    parts = (
        f"{application.title(one)} {duration(one.saves_seconds)} ({percent(one.saves_pct or 0)})" for one in changes
    )
    return [f"Savings in the whole program: {', '.join(parts)}."] * bool(changes)


def _saving(change: Saving) -> str:
    if not change.saves_pct:
        return ""
    launches = f" in {application.launches(change.launches)}" * (change.launches > 1)
    return f"Saves {duration(change.saves_seconds)}{launches}, {percent(change.saves_pct)} of the whole program."
