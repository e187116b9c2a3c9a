"""Which launches the second run profiles, and the filter that asks ncu for them.

ncu takes one filter: kernel names, and invocation numbers that hold for all of them. It counts a kernel's invocations
either together or apart for each launch shape. So some launches come along unasked, and the way with fewer is taken.
PyTorch's operator ranges narrow that down further.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from sassline.compare.diff.launches import noise_seconds
from sassline.inputs.names import Name
from sassline.ncu.arguments import Option
from sassline.run.summary import grouped

_ALIKE = 0.2
"""A launch stands for those of its kernel and shape if its time is within this share of their median."""


class Shape(NamedTuple):
    kernel: str
    """The mangled name."""
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int


class Timed(NamedTuple):
    shape: Shape
    name: Name
    process: int
    seconds: float
    """0 where ncu could not time it."""
    calls: tuple[str, ...] = ()
    """A pattern for each PyTorch operator that it ran in, the innermost last."""


class Choice(NamedTuple):
    shapes: dict[Shape, float]
    """The wanted ones, each with its percentage of all the time."""
    launches: list[int]
    """The positions of all that the filter lets through."""
    options: list[Option]


def choose(
    launches: Sequence[Timed], pct: float, by_shape: Sequence[bool] = (True, False), by_call: bool = False
) -> Choice:
    """`by_shape` holds the ways of counting that may be used, and `by_call` allows a filter of NVTX ranges too."""
    shapes = by_their_shape(launches, range(len(launches)))
    wanted = dict(_heaviest({shape: sum(launches[at].seconds for at in ats) for shape, ats in shapes.items()}, pct))
    candidates = [_typical(launches, shapes[shape]) for shape in wanted]
    ways = [Choice(wanted, *_filter(launches, candidates, way)) for way in by_shape]
    if by_call and all(launches[positions[0]].calls for positions in candidates):
        ways += [Choice(wanted, *_filter_in_calls(launches, candidates, way)) for way in by_shape]
    return min(ways, key=lambda way: len(way.launches))


def by_their_shape(launches: Sequence[Timed], positions: Iterable[int]) -> dict[Shape, list[int]]:
    return grouped(positions, lambda at: launches[at].shape)


def is_alike(seconds: float, to: float) -> bool:
    return abs(seconds - to) <= _ALIKE * to + noise_seconds(1)


def _heaviest(seconds: dict[Shape, float], pct: float) -> Iterator[tuple[Shape, float]]:
    total, covered = sum(seconds.values()), 0.0
    for shape in sorted(seconds, key=seconds.__getitem__, reverse=True):
        if covered >= pct and pct < 100:
            return
        covered += (share := 100 * seconds[shape] / total)
        yield shape, share


def _typical(launches: Sequence[Timed], positions: list[int]) -> list[int]:
    """One shape can do different amounts of work. The median is by time, so that the launches which matter set it."""
    times = sorted(launches[at].seconds for at in positions)
    half = sum(times) / 2
    median = next(seconds for seconds, so_far in zip(times, accumulate(times), strict=True) if so_far >= half)
    return [at for at in positions if is_alike(launches[at].seconds, median)]


def _filter_in_calls(
    launches: Sequence[Timed], candidates: list[list[int]], by_shape: bool
) -> tuple[list[int], list[Option]]:
    """One kernel serves many operators and sizes. ncu counts only the invocations inside the included ranges."""
    patterns = dict.fromkeys(launches[positions[0]].calls[-1] for positions in candidates)
    inside = [at for at, launch in enumerate(launches) if not patterns.keys().isdisjoint(launch.calls)]
    place = {at: index for index, at in enumerate(inside)}
    remaining = [[place[at] for at in positions if at in place] for positions in candidates]
    passing, options = _filter([launches[at] for at in inside], remaining, by_shape)
    return [inside[index] for index in passing], [*(("--nvtx-include", f"regex:{one}/") for one in patterns), *options]


def _filter(launches: Sequence[Timed], candidates: list[list[int]], by_shape: bool) -> tuple[list[int], list[Option]]:
    seen: Counter[object] = Counter()
    invocations = []
    for launch in launches:
        counted = (launch.process, launch.shape if by_shape else launch.shape.kernel)
        seen[counted] += 1
        invocations.append(seen[counted])
    numbers: set[int] = set()
    for positions in candidates:
        if numbers.isdisjoint(invocations[at] for at in positions):
            numbers.add(invocations[positions[0]])
    kernels = {launches[positions[0]].shape.kernel for positions in candidates}
    passing = [
        at for at, launch in enumerate(launches) if launch.shape.kernel in kernels and invocations[at] in numbers
    ]
    names = "|".join(re.sub(r"(?a)\W", ".", kernel) for kernel in sorted(kernels))
    identifier = f"::regex:^({names})$:^({'|'.join(map(str, sorted(numbers)))})$"
    mode = "per-launch-config" if by_shape else "global"
    return passing, [("--kernel-name-base", "mangled"), ("--filter-mode", mode), ("--kernel-id", identifier)]
