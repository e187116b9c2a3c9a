"""One record per kernel, across its launches."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sassline_core.present.figures import value_at

Record = Mapping[str, Any]
"""A launch's JSON, or its `fields`, which `value_at` reads alike."""
KernelKey = tuple[str, str | None, str | None]

_PATHS = (
    *("seconds", "bound.class", "bound.unit", "bound.fewest_sms", "bound.fewest_sms_range"),
    *("occupancy.achieved_pct", "mma.tensor_cores"),
)


def kernel_key(record: Record) -> KernelKey:
    """Overloads, template instances and GPU models are kept apart."""
    return record["name"], record["demangled_name"], record["device"]


def summarise(records: Iterable[Record]) -> list[dict[str, Any]]:
    """In order of first launch."""
    kernels: dict[KernelKey, list[tuple[Any, ...]]] = {}
    for record in records:
        kernels.setdefault(kernel_key(record), []).append(tuple(value_at(record, path) for path in _PATHS))
    return [_summary(key, launches) for key, launches in kernels.items()]


def _summary(key: KernelKey, launches: Sequence[tuple[Any, ...]]) -> dict[str, Any]:
    times, classes, units, *partial, tensor = zip(*launches, strict=True)
    # A maximum or a total over some of the launches would mislead.
    seconds, fewest, ranges, achieved = (None if None in values else values for values in (times, *partial))
    weights = seconds or [1.0] * len(launches)
    main_class, share = _heaviest(classes, weights)
    of_class = [weight * (one == main_class) for one, weight in zip(classes, weights, strict=True)]
    return {
        **dict(zip(("name", "demangled_name", "device"), key, strict=True)),
        "launches": len(launches),
        "total_seconds": seconds and sum(seconds),
        "least_seconds": seconds and min(seconds),
        "most_seconds": seconds and max(seconds),
        "class": main_class,
        "class_share_pct": 100 * share if main_class else None,
        "unit": _heaviest(units, of_class)[0],
        "fewest_sms": fewest and max(fewest),
        "fewest_sms_range": ranges and [max(ends) for ends in zip(*ranges, strict=True)],
        "achieved_occupancy_pct": achieved
        and sum(pct * weight for pct, weight in zip(achieved, weights, strict=True)) / sum(weights),
        "tensor_cores": True if True in tensor else None if None in tensor else False,
    }


def _heaviest(values: Sequence[str | None], weights: Sequence[float]) -> tuple[str | None, float]:
    totals: dict[str | None, float] = {}
    for value, weight in zip(values, weights, strict=True):
        totals[value] = totals.get(value, 0) + weight
    heaviest = max(totals, key=totals.__getitem__)
    return heaviest, totals[heaviest] / sum(weights)
