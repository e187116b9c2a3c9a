"""Where a whole program's time goes, and what would save most of it. `Application`'s fields are the JSON interface."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sassline.program.extracts import Change, Extract, K, Reading, completed, extracts, grouped, time_of
from sassline.run.summary import Record
from sassline_core.base.wording import UNKNOWN

LEAST_SAVING_PCT = 1.0


class KernelTime(NamedTuple):
    name: str
    short_name: str
    demangled_name: str | None
    device: str | None
    launches: int
    seconds: float | None
    time_pct: float | None
    class_: str | None
    limit: str | None
    tensor_type: str | None
    position: int


class Saving(NamedTuple):
    cause: str
    name: str
    short_name: str
    saves_pct: float
    saves_seconds: float
    launches: int
    source: Any
    advice: str | None
    position: int


class RangeTime(NamedTuple):
    path: tuple[str, ...]
    launches: int
    seconds: float | None
    time_pct: float | None


class Application(NamedTuple):
    launches: int
    seconds: float | None
    untimed_launches: int
    timed_seconds: float | None
    tensor_time_pct: float | None
    tensor_types_pct: dict[str, float]
    tensor_unknown_pct: float | None
    classes_pct: dict[str, float]
    borrowed_pct: float | None
    judged_pct: float | None
    kernels: list[KernelTime]
    changes: list[Saving]
    ranges: list[RangeTime]


def application(records: Iterable[Record]) -> Application:
    """Only a few numbers are kept of each record. Shares are of the time of the launches that have one."""
    own = list(extracts(records))
    launches = completed(own)
    total = sum(launch.seconds or 0 for launch in launches)

    def share(chosen: Iterable[Extract]) -> float | None:
        return 100 * sum(launch.seconds or 0 for launch in chosen) / total if total else None

    def shares(chosen: Iterable[Extract], key: Callable[[Reading], str | None]) -> dict[str, float]:
        times = _times(chosen, lambda reading: key(reading) or UNKNOWN)
        return {name: 100 * seconds / total for name, seconds in times.items() if seconds}

    by_kernel = grouped(launches, lambda launch: [launch.kernel])
    kernels = [_kernel(group, total) for group in by_kernel.values()]
    savings = [saving for group in by_kernel.values() for saving in _savings(group, total)]
    on_tensor_cores = [launch for launch in launches if launch.reading.tensor_cores]
    tensor_unknown = share(launch for launch in launches if launch.reading.tensor_cores is None)
    return Application(
        launches=len(launches),
        seconds=_seconds(launches),
        untimed_launches=sum(launch.seconds is None for launch in launches),
        timed_seconds=total or None,
        tensor_time_pct=share(on_tensor_cores) or (None if tensor_unknown or not total else 0.0),
        tensor_types_pct=shares(on_tensor_cores, lambda reading: reading.tensor_type),
        tensor_unknown_pct=tensor_unknown,
        classes_pct=shares(launches, lambda reading: reading.class_),
        borrowed_pct=share(launch for launch, before in zip(launches, own, strict=True) if launch is not before),
        judged_pct=share(launch for launch in launches if launch.reading.is_judged),
        kernels=sorted(kernels, key=lambda kernel: -(kernel.time_pct or 0)),
        changes=sorted(savings, key=lambda saving: -saving.saves_pct),
        ranges=_ranges(launches, total),
    )


def _kernel(launches: Sequence[Extract], total: float) -> KernelTime:
    name, demangled_name, device = launches[0].kernel
    class_, limit = _heaviest(launches, lambda reading: (reading.class_, reading.limit))
    on_tensor_cores = [launch for launch in launches if launch.reading.tensor_cores]
    return KernelTime(
        name,
        launches[0].short_name,
        demangled_name,
        device,
        len(launches),
        _seconds(launches),
        _time_pct(launches, total),
        class_,
        limit,
        _heaviest(on_tensor_cores, lambda reading: reading.tensor_type or UNKNOWN) if on_tensor_cores else None,
        max(launches, key=lambda launch: (launch.reading.depth, time_of(launch))).reading.position,
    )


def _savings(launches: Sequence[Extract], total: float) -> Iterator[Saving]:
    """One for each cause, with the words of the launch in which it saves most."""
    by_cause: dict[str, dict[int, tuple[float, Change, int]]] = defaultdict(dict)
    for at, launch in enumerate(launches):
        for change in launch.reading.changes:
            # Two changes of one cause are two ways to the same gain, and the larger comes first.
            saved = time_of(launch) * change.saves_pct / 100
            by_cause[change.cause].setdefault(at, (saved, change, launch.reading.position))
    for cause, parts in by_cause.items():
        seconds = sum(part[0] for part in parts.values())
        _, best, position = max(parts.values(), key=lambda part: part[0])
        if total and (pct := 100 * seconds / total) >= LEAST_SAVING_PCT:
            name, short_name = launches[0].kernel[0], launches[0].short_name
            yield Saving(cause, name, short_name, pct, seconds, len(parts), best.source, best.advice, position)


def _ranges(launches: Sequence[Extract], total: float) -> list[RangeTime]:
    """Each range before those inside it, and the most time first among those beside it."""
    inside = grouped(
        launches, lambda launch: dict.fromkeys(path[: n + 1] for path in launch.paths for n in range(len(path)))
    )
    rank = {path: (-sum(map(time_of, group)), path) for path, group in inside.items()}
    ordered = sorted(inside, key=lambda path: [rank[path[: n + 1]] for n in range(len(path))])
    return [
        RangeTime(path, len(inside[path]), _seconds(inside[path]), _time_pct(inside[path], total)) for path in ordered
    ]


def _times(launches: Iterable[Extract], key: Callable[[Reading], K]) -> dict[K, float]:
    """The most first."""
    times: dict[K, float] = defaultdict(float)
    for launch in launches:
        times[key(launch.reading)] += time_of(launch)
    return dict(sorted(times.items(), key=lambda item: -item[1]))


def _heaviest(launches: Iterable[Extract], key: Callable[[Reading], K]) -> K:
    return next(iter(_times(launches, key)))


def _seconds(launches: Sequence[Extract]) -> float | None:
    """A total over some of them would mislead."""
    return None if any(launch.seconds is None for launch in launches) else sum(map(time_of, launches)) or None


def _time_pct(launches: Sequence[Extract], total: float) -> float | None:
    seconds = sum(map(time_of, launches))
    return 100 * seconds / total if seconds else None
