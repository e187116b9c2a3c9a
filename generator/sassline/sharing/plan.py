"""Splits a GPU between kernels. The fields of `Plan` are the JSON of `sassline plan`."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from sassline.errors import UserError
from sassline.sharing.candidates import Candidate, Gpu
from sassline_core.model.sharing import DRAM, L2, L2_CAPACITY, L2_SLICE, Shared, together

WORTH_SHARING = 1.1
"""A gain in throughput that is smaller is within the model's error."""

_FAIRNESS = 0.05
"""The slowest kernel's speed counts this much more, so that of splits that do equally well the fairest is taken."""
_AIM = 0.6
"""Of a protected kernel's allowed slowdown. A plan that used all of it would often overshoot."""
_NOTICED = 1.1
_CROWDED = 0.15
"""Of DRAM, for lines that the kernels push out of L2."""

Sizes = tuple[int, ...]


class Protection(NamedTuple):
    """Of a plan's first kernel."""

    slowdown_pct: float
    met: bool


class Placed(NamedTuple):
    name: str
    file: str
    index_: int
    sms: int
    whole_gpu_seconds: float
    alone_seconds: float
    seconds: float
    slowdown: float


class Split(NamedTuple):
    sms: Sizes
    slowdowns: tuple[float, ...]
    throughput: float


class Plan(NamedTuple):
    kernels: tuple[Placed, ...]
    throughput: float
    beats_taking_turns: bool
    contended: str | None
    loads_pct: dict[str, float]
    protection: Protection | None
    splits: tuple[Split, ...]


def plan(kernels: Sequence[Candidate], gpu: Gpu, slowdown_pct: float | None = None) -> Plan:
    """With `slowdown_pct` the first kernel is kept within it, or else as near as it can be."""
    whole = [kernel.placement.curve.seconds(gpu.sms) for kernel in kernels]
    allowed = float("inf") if slowdown_pct is None else slowdown_pct / 100

    @cache
    def shared(sizes: Sizes) -> Shared:
        return together([kernel.placement._replace(sms=n) for kernel, n in zip(kernels, sizes, strict=True)], gpu.sms)

    def split(sizes: Sizes) -> Split:
        slowdowns = tuple(seconds / least for seconds, least in zip(shared(sizes).seconds, whole, strict=True))
        return Split(sizes, slowdowns, sum(1 / slowdown for slowdown in slowdowns))

    def merit(sizes: Sizes) -> tuple[float, float]:
        _, slowdowns, throughput = split(sizes)
        return -max(1 + _AIM * allowed, slowdowns[0]), throughput + _FAIRNESS / max(slowdowns)

    sizes = _even(len(kernels), gpu)
    while merit(better := max(_redivided(sizes, gpu), key=merit)) > merit(sizes):
        sizes = better

    best, found = split(sizes), shared(sizes)
    placed = tuple(
        Placed(*kernel[:3], sms, least, kernel.placement.curve.seconds(sms), seconds, seconds / least)
        for kernel, sms, least, seconds in zip(kernels, sizes, whole, found.seconds, strict=True)
    )
    is_contended = any(kernel.seconds > _NOTICED * kernel.alone_seconds for kernel in placed)
    return Plan(
        placed,
        best.throughput,
        best.throughput >= WORTH_SHARING,
        _contended(found.loads) if is_contended else None,
        {unit: min(100.0, 100 * load) for unit, load in found.loads.items()},
        None if slowdown_pct is None else Protection(slowdown_pct, best.slowdowns[0] <= 1 + allowed),
        tuple(map(split, sorted(set(_redivided(sizes, gpu))))) if len(kernels) == 2 else (),
    )


def partners(kernel: Candidate, others: Sequence[Candidate], gpu: Gpu, slowdown_pct: float | None) -> list[Plan]:
    """A plan with each of the others, the best first."""
    plans = (plan([kernel, other], gpu, slowdown_pct) for other in others)
    return sorted(plans, key=lambda found: (bool(found.protection and not found.protection.met), -found.throughput))


def _even(count: int, gpu: Gpu) -> Sizes:
    """Every green context but the last has a size that the driver grants, and the last has the rest."""
    smallest, step = gpu.partition
    if count * smallest > gpu.sms:
        raise UserError(f"{gpu.sms} SMs cannot hold {count} green contexts of at least {smallest}")
    each = smallest + (gpu.sms // count - smallest) // step * step
    return (*[each] * (count - 1), gpu.sms - each * (count - 1))


def _redivided(sizes: Sizes, gpu: Gpu) -> Iterator[Sizes]:
    """Every other way for two of the kernels to share their SMs, and this one."""
    smallest, step = gpu.partition
    for pair in combinations(range(len(sizes)), 2):
        both = sizes[pair[0]] + sizes[pair[1]]
        for first, second in (pair, pair[::-1]):
            for granted in range(smallest, both - smallest + 1, step):
                yield tuple({first: granted, second: both - granted}.get(at, sms) for at, sms in enumerate(sizes))


def _contended(loads: dict[str, float]) -> str:
    if loads[L2_CAPACITY] > _CROWDED:
        return L2_CAPACITY
    if loads[DRAM] >= loads[L2] + loads[L2_SLICE]:
        return DRAM
    return L2_SLICE if loads[L2_SLICE] > loads[L2] else L2
