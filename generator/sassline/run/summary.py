"""One record per kernel, across its launches."""

import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from sassline.run.results import Identity, LaunchResult
from sassline_core.base.places import SourceLine

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
KernelKey = tuple[str, str | None, str | None]


class Change(NamedTuple):
    """The part of a verdict's change that is kept of every launch."""

    cause: str
    saves_pct: float | None
    condition: str | None
    source: SourceLine | None
    advice: str


class _Advised(NamedTuple):
    """What the verdict said of one launch."""

    seconds: float
    changes: tuple[Change, ...]
    unchecked: tuple[str, ...]
    is_judged: bool


class _Figures(NamedTuple):
    """Of one launch."""

    seconds: float | None
    class_: str | None
    unit: str | None
    fewest_sms: int | None
    fewest_sms_range: tuple[int, int] | None
    achieved_pct: float | None
    tensor_cores: bool | None
    advised: _Advised | None


def kernel_key(launch: Identity) -> KernelKey:
    """Overloads, template instances and GPU models are kept apart."""
    return launch.name, launch.demangled_name, launch.device


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def summarise(launches: Iterable[LaunchResult]) -> list[dict[str, Any]]:
    """In order of first launch."""
    kernels: dict[KernelKey, list[_Figures]] = {}
    for launch in launches:
        bound = launch.bound
        figures = _Figures(
            launch.seconds,
            *((bound.class_, bound.unit, bound.fewest_sms, bound.fewest_sms_range) if bound else (None,) * 4),
            launch.occupancy.achieved_pct if launch.occupancy else None,
            launch.mma.tensor_cores if launch.mma else None,
            _advised(launch),
        )
        kernels.setdefault(kernel_key(launch), []).append(figures)
    return [_summary(key, figures) for key, figures in kernels.items()]


def _summary(key: KernelKey, launches: Sequence[_Figures]) -> dict[str, Any]:
    seconds = _all_known(each.seconds for each in launches)
    fewest = _all_known(each.fewest_sms for each in launches)
    ranges = _all_known(each.fewest_sms_range for each in launches)
    achieved = _all_known(each.achieved_pct for each in launches)
    tensor = {each.tensor_cores for each in launches}
    weights = seconds or [1.0] * len(launches)
    main_class, share = _heaviest([each.class_ for each in launches], weights)
    of_class = [weight * (each.class_ == main_class) for each, weight in zip(launches, weights, strict=True)]
    return {
        **dict(zip(("name", "demangled_name", "device"), key, strict=True)),
        "launches": len(launches),
        "total_seconds": seconds and sum(seconds),
        "least_seconds": seconds and min(seconds),
        "most_seconds": seconds and max(seconds),
        "class": main_class,
        "class_share_pct": 100 * share if main_class else None,
        "unit": _heaviest([each.unit for each in launches], of_class)[0],
        "fewest_sms": fewest and max(fewest),
        "fewest_sms_range": ranges and [max(ends) for ends in zip(*ranges, strict=True)],
        "achieved_occupancy_pct": achieved
        and sum(pct * weight for pct, weight in zip(achieved, weights, strict=True)) / sum(weights),
        "tensor_cores": True if True in tensor else None if None in tensor else False,
        **_first_change([each.advised for each in launches]),
    }


def first_change(launch: LaunchResult) -> dict[str, Any]:
    """The columns that a kernel's summary has, of one launch."""
    return _first_change([_advised(launch)])


def changes_of(launch: LaunchResult) -> tuple[Change, ...]:
    found = launch.verdict.changes if launch.verdict else ()
    return tuple(
        Change(one.cause, one.saves_pct, one.condition, one.source, sys.intern(one.advice or "")) for one in found
    )


def _advised(launch: LaunchResult) -> _Advised | None:
    if not ((verdict := launch.verdict) and launch.seconds):
        return None
    return _Advised(
        launch.seconds, changes_of(launch), verdict.unchecked, bool(verdict.limit and not verdict.unchecked)
    )


def _first_change(launches: Sequence[_Advised | None]) -> dict[str, Any]:
    """Of those that come first in some launch, the one with most time at stake there."""

    def at_stake(launch: _Advised) -> float:
        return launch.seconds * (launch.changes[0].saves_pct or 100)

    known = list(filter(None, launches))
    cause = saves_pct = condition = source = None
    if flawed := [each for each in known if each.changes]:
        cause = _heaviest([each.changes[0].cause for each in flawed], list(map(at_stake, flawed)))[0]
        _, _, condition, source, _ = max(
            (one for one in flawed if one.changes[0].cause == cause), key=at_stake
        ).changes[0]
        looked = [each for each in known if cause not in each.unchecked]
        saved = _all_known(next((one.saves_pct for one in each.changes if one.cause == cause), 0.0) for each in looked)
        total = sum(each.seconds for each in looked)
        saves_pct = saved and sum(pct * (each.seconds / total) for pct, each in zip(saved, looked, strict=True))
    return {
        "first_change": cause,
        "first_change_saves_pct": saves_pct,
        "first_change_condition": condition,
        "first_change_file": source and source.file,
        "first_change_line": source and source.line,
        "all_checked": all(each and each.is_judged for each in launches),
    }


def _all_known(values: Iterable[T | None]) -> list[T] | None:
    """A maximum or a total over some of the launches would mislead."""
    every = list(values)
    return None if None in every else [value for value in every if value is not None]


def total_seconds(launches: Sequence[Identity]) -> float | None:
    """None unless every launch has a time."""
    return sum(_all_known(launch.seconds or None for launch in launches) or ()) or None


def _heaviest(values: Sequence[str | None], weights: Sequence[float]) -> tuple[str | None, float]:
    totals: dict[str | None, float] = {}
    for value, weight in zip(values, weights, strict=True):
        totals[value] = totals.get(value, 0) + weight
    heaviest = max(totals, key=totals.__getitem__)
    return heaviest, totals[heaviest] / sum(weights)
