"""What moved between two reports. The fields of these records are the JSON of `sassline diff`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sassline.compare.diff.conditions import Change, changed_conditions
from sassline.compare.diff.figures import side_by_side
from sassline.compare.diff.launches import Launches, typical
from sassline.compare.diff.origins import by_line, by_operator
from sassline.compare.diff.why import Saving, Why, saving, why
from sassline.compare.matching import (
    Match,
    Matching,
    Step,
    full_name,
    if_alone,
    joined,
    kernels,
    match,
    refined,
)
from sassline.inputs.callers import Caller
from sassline.run.packed import PackedLaunch
from sassline.run.summary import total_seconds
from sassline_core.present.figures import COUNT, SECONDS

TOTAL, LAUNCHES = "total time", "launches"
_BY_SHAPE: list[Step[PackedLaunch]] = [
    (lambda launch: (launch.grid, launch.block, launch.contains), if_alone),
    (lambda _: True, if_alone),
]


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
    origin: Caller
    """Of its longest launch."""


class Compared(NamedTuple):
    before: Side
    after: Side
    changes: list[Change]
    not_compared: list[Change]
    """Known on one side only."""
    compared: int
    """How many numbers both sides know, leaving out those that are 0 in both."""
    saving: Saving | None
    why: Why | None
    """None unless the time moved."""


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
    operators: list[Change]
    lines: list[Change]
    """Like `operators`, the times that moved, where both reports have origins."""
    one_sided: Sequence[str] = ()
    """How the filters treated the two differently."""


def difference(before: Launches, after: Launches, threshold_pct: float, renamed: Mapping[str, str]) -> Difference:
    """In `before`'s order. Two reports of one kernel each are of the same kernel, whatever it is called."""
    found = match(before, after, renamed)
    if not found.matches and (alone := list(if_alone(before, after))):
        found = Matching(alone, [], [])
    matches, gone, new = refined(found, _BY_SHAPE)
    matches.sort(key=lambda one: one.before[0].index or 0)
    old_matched, new_matched = joined(matches)
    return Difference(
        changed_conditions(old_matched or before, new_matched or after),
        list(_totals([*old_matched, *gone], [*new_matched, *new], threshold_pct)),
        [_compare(one, threshold_pct) for one in matches],
        sides_of(gone),
        sides_of(new),
        dict(Counter(launch.name for launch in gone)),
        dict(Counter(launch.name for launch in new)),
        by_operator(before, after, threshold_pct),
        by_line(before, after, threshold_pct),
    )


def _compare(found: Match[PackedLaunch], threshold_pct: float) -> Compared:
    old, new = (typical(side).unpack() for side in found)
    figures, totals = side_by_side(old, new), list(_totals(*found, threshold_pct))
    return Compared(
        side_of(found.before),
        side_of(found.after),
        [
            *changed_conditions(*found),
            *(totals if max(map(len, found)) > 1 else ()),
            *(change for change in figures if change.moved(threshold_pct)),
        ],
        [change for change in figures if (change.before is None) != (change.after is None)],
        sum(all(isinstance(value, int | float) for value in change[2:]) and any(change[2:]) for change in figures),
        saving(old, new),
        why(found, threshold_pct) if any(change.figure == TOTAL for change in totals) else None,
    )


def _totals(before: Launches, after: Launches, threshold_pct: float) -> Iterator[Change]:
    """Those that moved."""
    if (time := Change(TOTAL, SECONDS, total_seconds(before), total_seconds(after))).moved(threshold_pct):
        yield time
    if len(before) != len(after):
        yield Change(LAUNCHES, COUNT, len(before), len(after))


def side_of(launches: Launches) -> Side:
    median = typical(launches)
    return Side(
        median.name,
        median.shown_name,
        full_name(median)[1],
        len(launches),
        median.index,
        median.seconds,
        total_seconds(launches),
        sum(launch.failed for launch in launches),
        max(launches, key=lambda launch: launch.seconds or 0).origin,
    )


def sides_of(launches: Launches) -> list[Side]:
    """One for each kernel."""
    return [side_of(kernel) for kernel in kernels(launches)]
