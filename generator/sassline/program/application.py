"""Where a whole program's time goes, and what would save most of it. `Application`'s fields are the JSON interface."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from sassline.program import advice
from sassline.program.calls import Call, calls_of
from sassline.program.launches import Launch, Reading, completed, time_of
from sassline.program.notes import notes
from sassline.run.results import LaunchResult
from sassline.run.summary import Change, K, grouped, kernel_key, total_seconds
from sassline_core.base.places import SourceLine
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
    saves_pct: float | None
    saves_seconds: float | None
    launches: int
    source: SourceLine | None
    advice: str | None
    position: int
    device: str | None
    positions: tuple[int, ...]
    condition: str | None
    by_caller: bool = False
    via: SourceLine | None = None


class OperatorTime(NamedTuple):
    op: str
    launches: int
    seconds: float | None
    time_pct: float | None
    backward_pct: float | None


class LineTime(NamedTuple):
    source: SourceLine | None
    via: SourceLine | None
    launches: int
    seconds: float | None
    time_pct: float | None
    op: str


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
    only_timed_pct: float | None
    kernels: list[KernelTime]
    changes: list[Saving]
    unchecked: list[str]
    ranges: list[RangeTime]
    operators: list[OperatorTime]
    lines: list[LineTime]
    notes: list[str]


def application(results: Iterable[LaunchResult]) -> Application:
    """Only a few numbers are kept of each launch. Shares are of the time of the launches that have one."""
    own = [Launch.of(position, result) for position, result in enumerate(results)]
    launches = completed(own)
    total = sum(map(time_of, launches))

    def share(chosen: Iterable[Launch]) -> float | None:
        return 100 * sum(launch.seconds or 0 for launch in chosen) / total if total else None

    def shares(chosen: Iterable[Launch], key: Callable[[Reading], str | None]) -> dict[str, float]:
        times = _times(chosen, lambda launch: key(launch.reading) or UNKNOWN)
        return {name: 100 * seconds / total for name, seconds in times.items() if seconds}

    by_kernel = grouped(launches, kernel_key)
    kernels = [_kernel(group, total) for group in by_kernel.values()]
    calls = calls_of(launches)
    ranked = [*_for_callers(calls, total), *(one for group in by_kernel.values() for one in _in_kernel(group, total))]
    on_tensor_cores = [launch for launch in launches if launch.reading.tensor_cores]
    tensor_unknown = share(launch for launch in launches if launch.reading.tensor_cores is None)
    unseen = {key: share(filter(kind.is_blind_to, launches)) for key, kind in advice.KINDS.items()}
    return Application(
        launches=len(launches),
        seconds=total_seconds(launches),
        untimed_launches=sum(launch.seconds is None for launch in launches),
        timed_seconds=total or None,
        tensor_time_pct=share(on_tensor_cores) or (None if tensor_unknown or not total else 0.0),
        tensor_types_pct=shares(on_tensor_cores, lambda reading: reading.tensor_type),
        tensor_unknown_pct=tensor_unknown,
        classes_pct=shares(launches, lambda reading: reading.class_),
        borrowed_pct=share(launch for launch, before in zip(launches, own, strict=True) if launch is not before),
        judged_pct=share(launch for launch in launches if launch.reading.is_judged),
        only_timed_pct=share(launch for launch in launches if not (launch.reading.depth or launch.failed)),
        kernels=sorted(kernels, key=lambda kernel: -(kernel.time_pct or 0)),
        changes=[saving for _, saving in sorted(ranked, key=lambda pair: -pair[0])],
        unchecked=[key for key, pct in unseen.items() if not total_seconds(launches) or (pct or 0) >= LEAST_SAVING_PCT],
        ranges=_ranges(launches, total),
        operators=_operators(launches, total),
        lines=_lines(launches, total),
        notes=list(notes(launches, calls)),
    )


def _kernel(launches: Sequence[Launch], total: float) -> KernelTime:
    name, demangled_name, device = kernel_key(launches[0])
    class_, limit = _heaviest(launches, lambda launch: (launch.reading.class_, launch.reading.limit))
    on_tensor_cores = [launch for launch in launches if launch.reading.tensor_cores]
    return KernelTime(
        name,
        launches[0].shown_name,
        demangled_name,
        device,
        *_totals(launches, total),
        class_,
        limit,
        _heaviest(on_tensor_cores, lambda launch: launch.reading.tensor_type or UNKNOWN) if on_tensor_cores else None,
        max(launches, key=lambda launch: (launch.reading.depth, time_of(launch))).reading.position,
    )


def _for_callers(calls: Sequence[Call], total: float) -> Iterator[tuple[float, Saving]]:
    """Each after its rank: what it saves, or where that is unknown, the time of its launches that no other claims."""
    claimed: set[int] = set()
    for kind, parts in advice.changes(calls):
        launches = [launch for part in parts for launch in part.launches]
        saved = sum(part.saves_seconds or 0 for part in parts) or None
        if saved and 100 * saved < LEAST_SAVING_PCT * total:
            continue
        rank = saved or sum(time_of(launch) for launch in launches if launch.position not in claimed)
        claimed.update(positions := sorted(launch.position for launch in launches))
        longest, origin = max(launches, key=time_of), next((p for p in parts if p.origin.source), parts[0]).origin
        saving = Saving(
            cause=kind.key,
            name=longest.name,
            short_name=longest.shown_name,
            saves_pct=saved and 100 * saved / total,
            saves_seconds=saved,
            launches=len(launches),
            source=origin.source,
            advice=kind.words(parts),
            position=longest.position,
            device=longest.device,
            positions=tuple(positions),
            condition=kind.condition,
            by_caller=True,
            via=origin.via,
        )
        yield rank, saving


def _in_kernel(launches: Sequence[Launch], total: float) -> Iterator[tuple[float, Saving]]:
    """One for each cause in a kernel of the user's own, with the words of the launch in which it saves most."""
    by_cause: dict[str, dict[int, tuple[float, Change, int]]] = defaultdict(dict)
    for launch in launches:
        for change in launch.reading.changes:
            # Two changes of one cause are two ways to the same gain, and the larger comes first.
            at_stake = time_of(launch) * (1 if change.saves_pct is None else change.saves_pct / 100)
            by_cause[change.cause].setdefault(launch.position, (at_stake, change, launch.reading.position))
    for cause, parts in by_cause.items():
        seconds = sum(part[0] for part in parts.values())
        _, best, position = max(parts.values(), key=lambda part: part[0])
        if total and (pct := 100 * seconds / total) >= LEAST_SAVING_PCT:
            is_known = all(change.saves_pct is not None for _, change, _ in parts.values())
            saving = Saving(
                cause=cause,
                name=launches[0].name,
                short_name=launches[0].shown_name,
                saves_pct=pct if is_known else None,
                saves_seconds=seconds if is_known else None,
                launches=len(parts),
                source=best.source,
                advice=best.advice,
                position=position,
                device=launches[0].device,
                positions=tuple(parts),
                condition=best.condition,
            )
            yield seconds, saving


def _operators(launches: Sequence[Launch], total: float) -> list[OperatorTime]:
    if not any(launch.origin.op for launch in launches):
        return []
    found = (
        OperatorTime(op, *_totals(same, total), _time_pct([one for one in same if one.origin.backward], total))
        for op, same in grouped(launches, lambda launch: launch.operator_name).items()
    )
    return sorted(found, key=lambda row: -(row.time_pct or 0))


def _lines(launches: Sequence[Launch], total: float) -> list[LineTime]:
    if not any(launch.origin.source for launch in launches):
        return []
    found = []
    for (source, via), same in grouped(launches, lambda launch: (launch.origin.source, launch.origin.via)).items():
        found.append(LineTime(source, via, *_totals(same, total), _heaviest(same, lambda one: one.operator_name)))
    return sorted(found, key=lambda row: -(row.time_pct or 0))


def _totals(launches: Sequence[Launch], total: float) -> tuple[int, float | None, float | None]:
    return len(launches), total_seconds(launches), _time_pct(launches, total)


def _ranges(launches: Sequence[Launch], total: float) -> list[RangeTime]:
    """Each range before those inside it, and the most time first among those beside it."""
    inside = defaultdict(list)
    for launch in launches:
        for outer in {path[: n + 1] for path in launch.range_paths for n in range(len(path))}:
            inside[outer].append(launch)
    rank = {path: (-sum(map(time_of, group)), path) for path, group in inside.items()}
    ordered = sorted(inside, key=lambda path: [rank[path[: n + 1]] for n in range(len(path))])
    return [RangeTime(path, *_totals(inside[path], total)) for path in ordered]


def _times(launches: Iterable[Launch], key: Callable[[Launch], K]) -> dict[K, float]:
    """The most first."""
    times = {name: sum(map(time_of, group)) for name, group in grouped(launches, key).items()}
    return dict(sorted(times.items(), key=lambda item: -item[1]))


def _heaviest(launches: Iterable[Launch], key: Callable[[Launch], K]) -> K:
    return next(iter(_times(launches, key)))


def _time_pct(launches: Sequence[Launch], total: float) -> float | None:
    seconds = sum(map(time_of, launches))
    return 100 * seconds / total if seconds else None
