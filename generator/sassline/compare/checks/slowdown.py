"""Holds each kernel's total time, and that of all kernels together, against a baseline."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sassline.compare.checks.requirements import ROUNDING, Outcome, Status
from sassline.compare.diff import Side, sides_of
from sassline.compare.diff.conditions import DEVICE, Change, advantage, changed_conditions
from sassline.compare.diff.launches import Launches, noise_seconds
from sassline.compare.diff.origins import by_line, by_operator
from sassline.compare.diff.why import Why, why
from sassline.compare.matching import (
    Match,
    Matching,
    Step,
    family,
    full_name,
    if_alone,
    joined,
    kernels,
    match,
    refined,
)
from sassline.errors import UserError
from sassline.inputs.names import Name
from sassline.run.packed import PackedLaunch
from sassline.run.summary import grouped, total_seconds
from sassline_core.base.errors import COLLECT
from sassline_core.base.wording import percent, scaled, some

WHOLE = "all kernels"
NOISE = "which the timer's noise could explain"
_MOST_GONE = 0.5
"""Of the baseline's time. Beyond it, the run was probably cut short or is of another program."""
_BY_CONTENTS: list[Step[PackedLaunch]] = [(lambda launch: launch.contains, if_alone), (lambda _: True, if_alone)]
"""All graphs have one name, and so have all ranges."""


class Baseline(NamedTuple):
    """How the two differ, beside the times that are judged."""

    conditions: list[Change]
    new: list[Side]
    gone: list[Side]
    operators: list[Change]
    lines: list[Change]


class Judged(NamedTuple):
    name: str
    short_name: str
    outcome: Outcome
    why: Why | None = None


@dataclass(frozen=True)
class Limit:
    pct: float
    renamed: Mapping[str, str] = field(default_factory=dict)
    may_be_gone: Sequence[str] = ()
    """Terms as for `-k`."""
    allows_noise: bool = False
    """In a kernel, but never in the whole."""

    def __post_init__(self) -> None:
        if not 0 <= self.pct < math.inf:
            raise UserError(f"--max-slowdown {self.pct:g}: give a percentage of 0 or more")

    @property
    def requirement(self) -> str:
        return f"at most {self.pct:g}% slower"

    def judge(self, before: Launches, after: Launches, excused: Collection[Name]) -> tuple[Baseline, list[Judged]]:
        """Each kernel that both have, and last the whole. The `excused` may be gone, or have fewer launches."""
        matching = matches, gone, new = refined(match(before, after, self.renamed if before else {}), _BY_CONTENTS)
        conditions = changed_conditions(*joined(matches or [Match(before, after)]))
        origins = by_operator(before, after, self.pct), by_line(before, after, self.pct)
        baseline = Baseline(conditions, sides_of(new), sides_of(gone), *origins)
        judged = []
        for found, outcome in map(self._of_kernel, matches):
            reason = why(found) if outcome.status == Status.FAILED else None
            judged.append(Judged(found.after[0].name, found.after[0].shown_name, outcome, reason))
        judged += self._unpaired([launch for launch in gone if full_name(launch) not in excused], new)
        return baseline, [*judged, Judged(WHOLE, WHOLE, self._whole(Match(before, after), matching, excused))]

    def _of_kernel(self, found: Match[PackedLaunch]) -> tuple[Match[PackedLaunch], Outcome]:
        """A kernel that passes as a whole fails by a specialisation that is slower."""
        outcome = self._outcome(found, _sure_growth(found), self.allows_noise)
        for part in _specialisations(found) if outcome.status == Status.PASSED else ():
            status, evidence = self._outcome(part, _sure_growth(part))
            if status == Status.FAILED:
                grid, block = ("x".join(map(str, sizes or ())) for sizes in _shape(part.after[0]))
                return part, Outcome(status, f"{evidence}, with grid {grid} and block {block}")
        return found, outcome

    def _unpaired(self, gone: Launches, new: Launches) -> Iterator[Judged]:
        """Instances of one function on both sides. Their sum can fail, but it could hide one that is slower."""
        old, later = grouped(gone, family), grouped(new, family)
        for found in (Match(old[function], later[function]) for function in old if function in later):
            outcome = self._outcome(found, _sure_growth(found))
            if outcome.status == Status.PASSED:
                was, now = (some(launch.shown_name for launch in side) for side in found)
                outcome = Outcome(Status.UNKNOWN, f"{was} became {now}. Say which is which with --pair OLD=NEW.")
            yield Judged(found.after[0].name, family(found.after[0]), outcome)

    def _whole(
        self, whole: Match[PackedLaunch], matching: Matching[PackedLaunch], excused: Collection[Name]
    ) -> Outcome:
        # A kernel that is new or gone counts in full, however short it is.
        noise = sum(_growth(found) - _sure_growth(found) for found in matching.matches)
        status, evidence = self._outcome(whole, _growth(whole) - noise)
        parts = [*matching.matches, *(Match(one, ()) for one in kernels(matching.gone))]
        parts += [Match((), one) for one in kernels(matching.new)]
        if status == Status.FAILED and parts[1:] and _growth(worst := max(parts, key=_growth)) > 0:
            evidence += f"; {worst.after[0].shown_name} adds {scaled(_growth(worst), 's')}"
        if status == Status.PASSED:
            lost = [part for part in parts if _lost(part) and full_name(part.before[0]) not in excused]
            if (share := sum(map(_lost, lost)) / _seconds(whole.before)) >= _MOST_GONE - ROUNDING:
                names = some(part.before[0].shown_name for part in sorted(lost, key=_lost, reverse=True))
                evidence = f"Launches with {percent(100 * share)} of the baseline's time are gone: {names}."
                return Outcome(Status.UNKNOWN, f"{evidence} If that is meant, add --pair OLD=NEW or --allow-gone NAME.")
        return Outcome(status, evidence)

    def _outcome(self, found: Match[PackedLaunch], sure_growth: float, allows_noise: bool = False) -> Outcome:
        if not found.before:
            return Outcome(Status.UNKNOWN, "The baseline has none of the chosen launches.")
        if any(change.figure == DEVICE for change in changed_conditions(*found)):
            return Outcome(Status.UNKNOWN, "The baseline is from another GPU model: record it again on this one.")
        old, new = map(total_seconds, found)
        if not (old and new):
            which, launches = ("new report", found.after) if old else ("baseline", found.before)
            failed, untimed = sum(one.failed for one in launches), sum(not one.seconds for one in launches)
            lacking = f"{failed or untimed:,} of {len(launches):,} launches"
            if failed:
                return Outcome(Status.UNKNOWN, f"Profiling failed for {lacking} of the {which}.")
            return Outcome(Status.UNKNOWN, f"The {which} has no time for {lacking}. Collect it with: {COLLECT}")
        evidence = f"{scaled(old, 's')} -> {scaled(new, 's')} ({new / old - 1:+.1%})"
        if len(contents := {launch.contains for launch in found.after}) == 1 and (names := contents.pop()):
            evidence += f", for {some(names)}"
        if len(found.before) != len(found.after):
            evidence += f", in {len(found.before):,} -> {len(found.after):,} launches"
        allowed = old * (self.pct / 100 + ROUNDING)
        if new - old <= allowed:
            if (factor := advantage(*found)) * new - old <= allowed:
                return Outcome(Status.PASSED, evidence)
            hidden = f"but more SMs or a higher clock may make it up to {factor:.2f} times as fast"
            return Outcome(Status.UNKNOWN, f"{evidence}, {hidden}. Record both runs the same way.")
        if sure_growth > allowed:
            return Outcome(Status.FAILED, evidence)
        return Outcome(Status.PASSED if allows_noise else Status.UNKNOWN, f"{evidence}, {NOISE}")


def _shape(launch: PackedLaunch) -> tuple[tuple[int, ...] | None, tuple[int, ...] | None]:
    return launch.grid, launch.block


def _specialisations(found: Match[PackedLaunch]) -> list[Match[PackedLaunch]]:
    """Without a C++ signature, as in Triton, one name may stand for several kernels, told apart only by their shapes.

    Where the shapes or their counts changed, work may have moved between them, and only the sum says anything.
    """
    if any(full_name(side[0])[1] not in (None, side[0].name) for side in found):
        return []
    before, after = (grouped(side, _shape) for side in found)
    is_same = Counter(map(_shape, found.before)) == Counter(map(_shape, found.after))
    return [Match(before[shape], after[shape]) for shape in before if is_same]


def _seconds(launches: Launches) -> float:
    return total_seconds(launches) or 0


def _growth(found: Match[PackedLaunch]) -> float:
    return _seconds(found.after) - _seconds(found.before)


def _of_count(found: Match[PackedLaunch]) -> float:
    """The part of the growth that comes from more or fewer launches."""
    longer = max(found, key=len)
    return (len(found.after) - len(found.before)) * _seconds(longer) / len(longer)


def _sure_growth(found: Match[PackedLaunch]) -> float:
    """Without what the timer's noise could explain."""
    is_noise = abs(_growth(found) - _of_count(found)) <= noise_seconds(min(map(len, found)))
    return _of_count(found) if is_noise else _growth(found)


def _lost(found: Match[PackedLaunch]) -> float:
    """The time that was saved by launches that are not there."""
    return max(0, -max(_growth(found), _of_count(found)))
