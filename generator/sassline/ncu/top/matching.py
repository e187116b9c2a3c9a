"""Which launch of the first run each launch of the second stands for.

A report has no invocation numbers, and a process has another ID in each run. So two launches are known to be the same
only if one process alone launches their kernel, the filter let through as many as expected, and their times agree.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sassline.ncu.top.choice import Shape, Timed, by_their_shape, is_alike

SEVERAL_PROCESSES = "several processes launch their kernels"
OTHER_LAUNCHES = "the two runs differ in their launches or their times"


class Matches(NamedTuple):
    of: dict[int, int]
    """For a position in the first run, that in the second. Both are always of one kernel and shape."""
    doubts: dict[Shape, str]
    """Why a shape's profile may stand in the place of another launch than the one that was profiled."""


def match(first: Sequence[Timed], expected: Sequence[int], second: Sequence[Timed]) -> Matches:
    processes: dict[str, set[tuple[int, int]]] = {}
    for run, launches in enumerate((first, second)):
        for launch in launches:
            processes.setdefault(launch.shape.kernel, set()).add((run, launch.process))
    every, asked = by_their_shape(first, range(len(first))), by_their_shape(first, expected)
    got = by_their_shape(second, range(len(second)))
    found, paired = Matches({}, {}), dict[int, int]()
    for at, launch in enumerate(second):
        shape, in_order = launch.shape, asked.get(launch.shape, [])
        # Code is saved by process, so a process takes profiles from only one of the second run.
        free = [
            position
            for position in (*in_order, *every.get(shape, ()))
            if position not in found.of and paired.get(first[position].process, launch.process) == launch.process
        ]
        if not (free and launch.seconds):
            continue
        alike = [position for position in free if is_alike(launch.seconds, first[position].seconds)]
        is_shared = len(processes[shape.kernel]) > 2
        is_expected = not is_shared and len(got[shape]) == len(in_order)
        position = in_order[got[shape].index(at)] if is_expected else (alike or free)[0]
        if position not in free:
            continue
        found.of[position], paired[first[position].process] = at, launch.process
        if not (is_expected and position in alike):
            found.doubts[shape] = SEVERAL_PROCESSES if is_shared else OTHER_LAUNCHES
    return found
