"""The little that the view of a whole program needs of each launch, so that its memory stays small."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from sassline.run.summary import KernelKey, Record
from sassline_core.present.figures import value_at

FAILED = "profiling_failed"

K = TypeVar("K", bound=Hashable)


class Change(NamedTuple):
    cause: str
    saves_pct: float
    source: Any
    advice: str | None


class Reading(NamedTuple):
    """What the analyses made of one launch."""

    position: int
    depth: int
    """How many of the analyses that need counters had them."""
    class_: str | None
    limit: str | None
    tensor_cores: bool | None
    tensor_type: str | None
    changes: tuple[Change, ...]
    is_judged: bool
    """Every cause was looked for."""


class Extract(NamedTuple):
    kernel: KernelKey
    short_name: str
    shape: Hashable
    seconds: float | None
    paths: Sequence[tuple[str, ...]]
    reading: Reading


def extracts(records: Iterable[Record]) -> Iterator[Extract]:
    seen: dict[Any, Any] = {}

    def shared(value: Any) -> Any:
        """Names and advice are long, and the same for many launches."""
        return seen.setdefault(value, value)

    def change_of(change: Any) -> Change:
        cause, pct, source, advice = (value_at(change, field) for field in Change._fields)
        return Change(shared(cause), pct, source, shared(advice))

    for position, record in enumerate(records):
        forms = value_at(record, "mma.forms") or ()
        changes = tuple(map(change_of, value_at(record, "verdict.changes") or ()))
        reading = Reading(
            position,
            sum(record.get(key) is not None for key in ("integer", "mma", "bound")),
            shared(value_at(record, "bound.class")),
            shared(limit_of(record)),
            value_at(record, "mma.tensor_cores"),
            next((value_at(form, "input") for form in forms if value_at(form, "tensor_cores")), None),
            changes,
            bool(value_at(record, "verdict.limit")) and not value_at(record, "verdict.unchecked"),
        )
        shape = (record["mangled_name"], *(tuple(record[key] or ()) for key in ("grid", "block")), record.get("sms"))
        paths = tuple(map(tuple, record.get("range_paths") or ()))
        name = shared(record.get("short_name") or record["name"])
        kernel = record["name"], record["demangled_name"], record["device"]
        yield Extract(shared(kernel), name, shared(shape), record["seconds"], shared(paths), reading)


def limit_of(record: Record) -> str | None:
    """As precisely as the report tells."""
    found = (value_at(record, path) for path in ("verdict.limit", "bound.unit", "bound.class"))
    return next(filter(None, found), FAILED if record.get("failed") else None)


def completed(launches: Sequence[Extract]) -> list[Extract]:
    """A launch that was only timed takes the reading of a measured one of its kernel and shape, the nearest in time."""
    donors = {}
    for key, twins in grouped(launches, lambda launch: [(launch.kernel, launch.shape)]).items():
        deepest = max(twin.reading.depth for twin in twins)
        measured = (twin for twin in twins if twin.reading.depth == deepest)
        donors[key] = sorted(measured, key=time_of)

    def borrowing(launch: Extract) -> Extract:
        measured = donors[launch.kernel, launch.shape]
        if launch.reading.depth == measured[0].reading.depth:
            return launch
        at = bisect_left(measured, time_of(launch), key=time_of)
        nearest = min(measured[max(0, at - 1) : at + 1], key=lambda twin: abs(time_of(twin) - time_of(launch)))
        return launch._replace(reading=nearest.reading)

    return list(map(borrowing, launches))


def grouped(launches: Iterable[Extract], keys: Callable[[Extract], Iterable[K]]) -> dict[K, list[Extract]]:
    groups: dict[K, list[Extract]] = defaultdict(list)
    for launch in launches:
        for key in keys(launch):
            groups[key].append(launch)
    return groups


def time_of(launch: Extract) -> float:
    return launch.seconds or 0.0
