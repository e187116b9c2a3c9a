"""Holds each kernel's total time, and that of all kernels together, against a baseline."""

import math
from typing import NamedTuple

from sassline.compare.checks.requirements import ROUNDING, Outcome, Status
from sassline.compare.diff import Side, side_of, sides_of
from sassline.compare.diff.conditions import DEVICE, Change, changed_conditions
from sassline.compare.diff.launches import Launches, noise_seconds, total_seconds
from sassline.compare.diff.matching import SAME_KERNEL, Match, joined, match_by
from sassline.errors import UserError
from sassline_core.base.errors import COLLECT
from sassline_core.base.wording import scaled


class Baseline(NamedTuple):
    """How the two differ, other than in time."""

    conditions: list[Change]
    new: list[Side]
    gone: list[Side]


class Limit:
    def __init__(self, pct: float) -> None:
        if not 0 <= pct < math.inf:
            raise UserError(f"--max-slowdown {pct:g}: give a percentage of 0 or more")
        self._pct, self.requirement = pct, f"at most {pct:g}% slower"

    def judge(self, before: Launches, after: Launches) -> tuple[Baseline, list[tuple[Side | None, Outcome]]]:
        """An outcome for each kernel that both have, and last for the whole, which has no `Side`."""
        matches, gone, new = match_by(SAME_KERNEL, before, after)
        whole = Match(before, after)
        common = joined(matches) if matches else whole
        # A kernel that is new or gone counts in full, however short it is.
        growth = sum(map(_growth, matches)) + _seconds(new) - _seconds(gone)
        outcomes: list[tuple[Side | None, Outcome]] = [
            (side_of(found.after), self._outcome(found, _growth(found))) for found in matches
        ]
        baseline = Baseline(changed_conditions(*common), sides_of(new), sides_of(gone))
        return baseline, [*outcomes, (None, self._outcome(whole, growth))]

    def _outcome(self, found: Match, growth: float) -> Outcome:
        """`growth` is in seconds, without what is noise."""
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
        if len(found.before) != len(found.after):
            evidence += f", in {len(found.before):,} -> {len(found.after):,} launches"
        allowed = old * (self._pct / 100 + ROUNDING)
        if new - old > allowed >= growth:
            evidence += ", within the timer's noise"
        return Outcome(Status.FAILED if min(new - old, growth) > allowed else Status.PASSED, evidence)


def _seconds(launches: Launches) -> float:
    return total_seconds(launches) or 0


def _growth(found: Match) -> float:
    """0 within the noise."""
    growth = _seconds(found.after) - _seconds(found.before)
    return growth if abs(growth) > noise_seconds(min(map(len, found))) else 0
