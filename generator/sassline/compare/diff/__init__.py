"""What moved between two reports. The fields of these records are the JSON of `sassline diff`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sassline.compare.diff.conditions import Change, changed_conditions
from sassline.compare.diff.figures import side_by_side
from sassline.compare.diff.launches import Launches, total_seconds, typical
from sassline.compare.diff.matching import SAME_KERNEL, Match, grouped, joined, match
from sassline.compare.diff.saving import Saving, saving
from sassline_core.present.figures import COUNT, PERCENT, SECONDS

_LAUNCHES = "launches"


class Side(NamedTuple):
    name: str
    short_name: str
    demangled_name: str | None
    launches: int
    median_index: int | None
    """Of the launch whose figures are compared."""
    seconds: float | None
    total_seconds: float | None
    failed: int
    """The launches for which profiling failed."""


class Compared(NamedTuple):
    before: Side
    after: Side
    changes: list[Change]
    not_compared: list[Change]
    """Known on one side only."""
    compared: int
    """How many numbers both sides know, leaving out those that are 0 in both."""
    saving: Saving | None


class Difference(NamedTuple):
    conditions: list[Change]
    total: list[Change]
    """The time and the launches of all kernels together, where they moved."""
    kernels: list[Compared]
    gone: list[Side]
    new: list[Side]
    only_before: dict[str, int]
    only_after: dict[str, int]
    """The launches of `gone` and `new`, by function name."""


def difference(before: Launches, after: Launches, threshold_pct: float, renamed: Mapping[str, str]) -> Difference:
    matches, gone, new = match(before, after, renamed)
    old_matched, new_matched = joined(matches)
    return Difference(
        changed_conditions(old_matched or before, new_matched or after),
        [change for change in _totals([*old_matched, *gone], [*new_matched, *new]) if _moved(change, threshold_pct)],
        [_compare(found, threshold_pct) for found in matches],
        sides_of(gone),
        sides_of(new),
        dict(Counter(launch.name for launch in gone)),
        dict(Counter(launch.name for launch in new)),
    )


def _compare(found: Match, threshold_pct: float) -> Compared:
    old, new = (typical(side).record() for side in found)
    figures = [*(_totals(*found) if max(map(len, found)) > 1 else ()), *side_by_side(old, new)]
    return Compared(
        side_of(found.before),
        side_of(found.after),
        [*changed_conditions(*found), *(change for change in figures if _moved(change, threshold_pct))],
        [change for change in figures if (change.before is None) != (change.after is None)],
        sum(change.figure != _LAUNCHES and _are_numbers(change) and any(change[2:]) for change in figures),
        saving(old, new),
    )


def _totals(before: Launches, after: Launches) -> Iterator[Change]:
    yield Change("total time", SECONDS, total_seconds(before), total_seconds(after))
    yield Change(_LAUNCHES, COUNT, len(before), len(after))


def _are_numbers(change: Change) -> bool:
    return isinstance(change.before, int | float) and isinstance(change.after, int | float)


def _moved(change: Change, threshold_pct: float) -> bool:
    """A percentage moves by points, and any other measurement in proportion to its first value."""
    _, unit, before, after = change
    if isinstance(before, int | float) and isinstance(after, int | float) and change.figure != _LAUNCHES:
        return abs(after - before) > threshold_pct * (1 if unit == PERCENT else before / 100)
    return before != after and None not in (before, after)


def side_of(launches: Launches) -> Side:
    median = typical(launches)
    return Side(
        median.name,
        median.short_name,
        median.demangled_name,
        len(launches),
        median.index,
        median.seconds,
        total_seconds(launches),
        sum(launch.failed for launch in launches),
    )


def sides_of(launches: Launches) -> list[Side]:
    """One for each kernel."""
    return [side_of(kernel) for kernel in grouped(launches, SAME_KERNEL[0]).values()]
