"""What `sassline check` found. The fields of these records are its JSON."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from sassline.compare.checks.requirements import Check, Outcome, Status
from sassline.compare.checks.slowdown import Baseline, Limit
from sassline.compare.diff.launches import Launches
from sassline.compare.records import Loaded, named_together

WHOLE = "all kernels"
_NOT_PROFILED = Outcome(Status.UNKNOWN, "Profiling failed for this launch, and ncu said why while it ran.")


class Ending(IntEnum):
    """The exit code. Where several apply, the first of these that is not `PASSED` counts."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    NO_MATCH = 4
    MISSING_DATA = 3


class Row(NamedTuple):
    name: str
    short_name: str
    file: str | None
    index_: int | None
    """Like `file`, None where the row is of more than one launch."""
    requirement: str
    status: Status
    evidence: str
    target: str | None = None
    """Of compiled code."""


class Checked(NamedTuple):
    checks: list[Row]
    baseline: Baseline | None
    unmatched: dict[str, str]
    problems: list[str]

    @property
    def complaints(self) -> list[str]:
        return [*self.problems, *self.unmatched.values()]

    @property
    def ending(self) -> Ending:
        statuses = {row.status for row in self.checks}
        applies = {
            Ending.FAILED: Status.FAILED in statuses,
            Ending.BAD_INPUT: self.problems,
            Ending.NO_MATCH: self.unmatched or not self.checks,
            Ending.MISSING_DATA: Status.UNKNOWN in statuses,
        }
        return next((ending for ending, is_so in applies.items() if is_so), Ending.PASSED)


def check(new: Loaded, required: Sequence[Check], old: Loaded, limit: Limit | None) -> Checked:
    """A baseline or a report that was read only in part is not compared: what it lacks would pass for a change."""
    before, after = named_together(old, new)
    rows, baseline, problems = list(_of_each(after, required)), None, new.problems + old.problems
    if limit and after and not problems:
        baseline, outcomes = limit.judge(before, after)
        for side, outcome in outcomes:
            names = (side.name, side.short_name) if side else (WHOLE, WHOLE)
            rows.append(Row(*names, None, None, limit.requirement, *outcome))
    return Checked(rows, baseline, new.unmatched, list(dict.fromkeys(problems)))


def _of_each(launches: Launches, required: Sequence[Check]) -> Iterator[Row]:
    for launch in launches if required else ():
        record = launch.record()
        for requirement, judge in required:
            outcome = _NOT_PROFILED if launch.failed else judge(record)
            yield Row(launch.name, launch.short_name, record.get("file"), launch.index, requirement, *outcome)
