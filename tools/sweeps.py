"""Recorded launches with their measured times on green contexts, alone and in pairs."""

import csv
import functools
import lzma
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sassline_core.analyses.bound import entry
from sassline_core.launch.launch import Launch
from sassline_core.model.sharing import Placement, together
from tools.recorded import FIXTURES, launches

WHOLE = 132
REPORTS = FIXTURES / "reports"
PAIRED = ("scaling-h100", "scaling-training", "scaling-validation", "sharing-training")
"""The kernels of training-pairs.csv."""
SELF_PAIRED = {"scaling-h100": 1, "scaling-h200": 1, "everyday-h100": 7, "everyday-h200": 7}
"""Of their pairs every so many are taken, or a few kernels would outweigh the rest."""
UNSEEN = {"H100": "unseen-h100", "H200": "unseen-h200"}
CHANGES_ITS_INPUT = "bfs_level"


@dataclass(eq=False)
class Case:
    name: str
    launch: Launch
    microseconds: dict[int, float]

    @functools.cached_property
    def bound(self) -> entry.Bound:
        return entry.measure(self.launch)[0]

    @property
    def needs(self) -> int:
        return min(sms for sms in self.microseconds if self.slowdown_on(sms) <= 1.1)

    def on(self, sms: int) -> Placement:
        assert self.bound.curve and self.bound.pressure, f"{self.name} has no SM curve"
        return Placement(self.bound.curve, self.bound.pressure, sms)

    def slowdown_on(self, sms: int) -> float:
        """Between two counts that were swept, the time is interpolated."""
        below = max(swept for swept in self.microseconds if swept <= sms)
        above = min(swept for swept in self.microseconds if swept >= sms)
        share = (sms - below) / (above - below or 1)
        return ((1 - share) * self.microseconds[below] + share * self.microseconds[above]) / self.microseconds[WHOLE]


class Pair(NamedTuple):
    cases: tuple[Case, ...]
    sms: tuple[int, ...]
    seconds: tuple[float, ...]
    """Measured: of both, or only of the first."""

    def predicted(self) -> list[float]:
        placements = [case.on(sms) for case, sms in zip(self.cases, self.sms, strict=True)]
        return together(placements, WHOLE).seconds[: len(self.seconds)]


def cases(swept: str, report: str | None = None, second: str | None = None) -> list[Case]:
    times, found = sweep(swept), []
    for index, recorded in enumerate(launches(report or swept)):
        launch = Launch(recorded.action)
        launch.companion = launches(second)[index] if second else None
        if launch.name != CHANGES_ITS_INPUT:
            found.append(Case(launch.name, launch, times[launch.name]))
    return found


def rungs() -> list[Case]:
    """Of the ladders that were swept, whose rows name a launch by its index."""
    names = sorted(path.name.removesuffix("-sweep.csv") for path in REPORTS.glob("ladder-*-sweep.csv"))
    return [
        Case(kernel, Launch(launches(name)[int(kernel.partition(":")[2])].action), times)
        for name in names
        for kernel, times in sweep(name).items()
    ]


def training() -> tuple[list[Case], list[Pair]]:
    """The cases, and the pairs."""
    found = {name: cases(name) for name in dict.fromkeys((*PAIRED, *SELF_PAIRED, "integer", "occupancy"))}
    paired, _ = pairs("training", [case for name in PAIRED for case in found[name]])
    for name, step in SELF_PAIRED.items():
        paired += pairs(name, found[name])[0][::step]
    return [case for group in found.values() for case in group], paired


def pairs(name: str, among: list[Case]) -> tuple[list[Pair], dict[Case, float]]:
    """The pairs, and each case's seconds on the whole GPU as the same harness timed it."""
    by_name, found, alone = {case.name: case for case in among}, [], {}
    with lzma.open(REPORTS / f"{name}-pairs.csv.xz", "rt") as file:
        for row in csv.reader(file):
            both = tuple(by_name[kernel] for kernel in row[::3])
            seconds = tuple(float(cell) / 1e6 for cell in row[2::3] if cell)
            if len(both) == 1:
                alone[both[0]] = seconds[0]
            else:
                found.append(Pair(both, tuple(map(int, row[1::3])), seconds))
    return found, alone


def sweep(name: str) -> dict[str, dict[int, float]]:
    times: dict[str, dict[int, float]] = defaultdict(dict)
    with (REPORTS / f"{name}-sweep.csv").open() as file:
        for kernel, sms, microseconds in csv.reader(file):
            times[kernel][int(sms)] = float(microseconds)
    return times
