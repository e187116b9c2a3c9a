"""The program's first change against the usual fix of each PyTorch case, and against what that fix saved."""

import json
import statistics
from functools import cache
from typing import NamedTuple

from sassline.program.application import Saving, application
from sassline.run.batch import Request, analyse_files
from sassline.run.results import LaunchResult
from sassline_core.base.settings import Settings
from tools.recorded import WORKLOADS, report_path

ANSWERS = json.loads((WORKLOADS / "pytorch" / "answers.json").read_text())
"""By group and case: the usual fix, two with `|` between them, or null for code that is tuned already."""
NEAR_POINTS = 15


class Score(NamedTuple):
    case: str
    usual: str | None
    first: Saving | None
    measured_pct: float | None

    @property
    def is_first(self) -> bool:
        return self.first.cause in (self.usual or "").split("|") if self.first else self.usual is None

    @property
    def error(self) -> float | None:
        """None where no saving in kernel time is claimed for the usual fix."""
        if not (self.is_first and self.first and self.first.saves_pct and self.measured_pct is not None):
            return None
        return abs(self.first.saves_pct - self.measured_pct)


@cache
def _recorded(group: str) -> list[LaunchResult]:
    return list(analyse_files([report_path(f"torch-{group}")], Request(Settings())).launches)


def side(group: str, case: str, which: str = "before") -> list[LaunchResult]:
    return [launch for launch in _recorded(group) if (f"{case} {which}",) in launch.range_paths]


def scores(group: str) -> list[Score]:
    found = []
    for case, usual in ANSWERS[group].items():
        before, after = (application(side(group, case, which)) for which in ("before", "after"))
        measured = 100 * (1 - after.seconds / before.seconds) if after.seconds and before.seconds else None
        found.append(Score(case, usual, next(iter(before.changes), None), measured))
    return found


def main() -> None:
    for group in ANSWERS:
        found = scores(group)
        print(f"{group:24}{'usual fix':24}{'first change':18}predicted  measured")
        for case, usual, first, measured in found:
            numbers = ("-" if pct is None else f"{pct:.0f}%" for pct in (first.saves_pct if first else None, measured))
            print(f"  {case:22}{usual or '-':24}{first.cause if first else '-':18}", *(f"{n:>8} " for n in numbers))
        flawed, tuned = ([one for one in found if bool(one.usual) == wanted] for wanted in (True, False))
        errors = [one.error for one in flawed if one.error is not None]
        print(
            f"The usual fix comes first in {sum(one.is_first for one in flawed)} of {len(flawed)}. "
            f"{sum(error <= NEAR_POINTS for error in errors)} of {len(errors)} savings are within {NEAR_POINTS} "
            f"points, and the median is {statistics.median(errors):.1f} off. "
            f"{sum(one.is_first for one in tuned)} of {len(tuned)} tuned cases are promised nothing.\n"
        )


if __name__ == "__main__":
    main()
