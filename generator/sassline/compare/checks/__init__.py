"""What `sassline check` found. The fields of these records are its JSON."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sassline.compare.checks.requirements import Check, Outcome, Status
from sassline.compare.checks.slowdown import WHOLE as WHOLE
from sassline.compare.checks.slowdown import Baseline, Judged, Limit
from sassline.compare.diff.launches import Launches
from sassline.compare.diff.why import Why
from sassline.compare.loading import Loaded, named_together, one_sided
from sassline.compare.matching import full_name
from sassline.inputs.callers import Caller
from sassline.inputs.selection import Selection
from sassline.program.application import Application, application
from sassline.run.results import SCHEMA, LaunchResult, plain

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
    why: Why | None = None
    """Of a kernel that is slower than in the baseline."""
    origin: Caller | None = None
    """Of a single launch."""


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

    @property
    def result(self) -> str:
        return self.ending.name.lower()

    def json(self) -> dict[str, Any]:
        return {"schema": SCHEMA, "result": self.result, **plain(self), "unmatched": list(self.unmatched)}


def check(
    new: Loaded,
    required: Sequence[Check[LaunchResult]],
    of_whole: Sequence[Check[Application]],
    old: Loaded,
    limit: Limit | None,
    selection: Selection,
) -> Checked:
    """A baseline or a report that was read only in part is not compared: what it lacks would pass for a change."""
    before, after = named_together(old, new)
    rows = list(_of_each(after, required, {one.requirement for one in of_whole}))
    rows += _of_whole(after, of_whole, {row.requirement for row in rows}) if of_whole and after else ()
    baseline, problems = None, new.problems + old.problems
    if limit and after and not problems:
        excused = Selection(limit.may_be_gone, selection.name_base).choose(old.origins) if limit.may_be_gone else []
        baseline, judged = limit.judge(before, after, set(map(full_name, excused)))
        if uneven := " ".join(one_sided(selection, old, new)):
            judged = [Judged(WHOLE, WHOLE, Outcome(Status.UNKNOWN, f"{uneven} Record the baseline the same way."))]
        rows += [Row(*one[:2], None, None, limit.requirement, *one.outcome, why=one.why) for one in judged]
    return Checked(rows, baseline, new.unmatched, list(dict.fromkeys(problems)))


def _of_whole(launches: Launches, required: Sequence[Check[Application]], of_each: set[str]) -> Iterator[Row]:
    """A pass needs no row where launches have their own."""
    whole = application(launch.unpack() for launch in launches)
    for requirement, judge in required:
        outcome = _NOT_PROFILED if all(launch.failed for launch in launches) else judge(whole)
        if outcome.status != Status.PASSED or requirement not in of_each:
            yield Row(WHOLE, WHOLE, None, None, requirement, *outcome)


def _of_each(launches: Launches, required: Sequence[Check[LaunchResult]], of_whole: set[str]) -> Iterator[Row]:
    """A library's source is not the user's, so what is also required of the whole is judged there alone."""
    for launch in launches if required else ():
        result = launch.unpack()
        for requirement, judge in (one for one in required if not (launch.origin.owner and one[0] in of_whole)):
            outcome = _NOT_PROFILED if launch.failed else judge(result)
            yield Row(
                launch.name, launch.shown_name, launch.file, launch.index, requirement, *outcome, origin=launch.origin
            )
