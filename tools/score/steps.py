"""Scores the verdict on real optimisation steps: our ladders, or ARGS="steps.json folder" for others' reports."""

import functools
import json
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from sassline.inputs.reader import read_launches
from sassline_core.host.registry import VERDICT
from sassline_core.launch.launch import Launch
from tools.recorded import WORKLOADS, launches

COSTLY_PCT, FREE_PCT, NEAR_THE_FLOOR = 10, 5, (0.7, 1.02)
LADDERS = ("training", "held_out")


class Step(NamedTuple):
    name: str
    causes: list[str]
    before: Launch
    after: Launch

    @property
    def measured(self):
        return 100 * (1 - self.after.seconds / self.before.seconds)

    @property
    def named(self):
        """The verdict's change for what the author did."""
        return next((change for change in verdict(self.before).changes if change.cause in self.causes), None)

    @property
    def predicted(self):
        return (self.named and self.named.saves_pct) or 0.0


class Ladders(NamedTuple):
    steps: list[Step]
    finished: dict[str, object]
    ends: dict[str, tuple[object, object]]
    """The first and the best rung of each."""


def verdict(launch):
    return launch.once(VERDICT.measure)[0]


def load(path, launches_of):
    rows = json.loads(Path(path).read_text())

    def launch(report, index):
        return launches_of(report)[index]

    return Ladders(
        [
            Step("{}:{}".format(*s["before"]), s["causes"], launch(*s["before"]), launch(*s["after"]))
            for s in rows["steps"]
        ],
        {"{}:{}".format(*each): launch(*each) for each in rows["finished"]},
        {
            f"{row['report']}:{row['first']}": (launch(row["report"], row["first"]), launch(row["report"], row["best"]))
            for row in rows["ladders"]
        },
    )


def ours(name):
    return load(WORKLOADS / "ladders" / f"{name}.json", lambda report: launches(report.partition(".")[0]))


def exact_promise(launch):
    return max((change.saves_pct or 0 for change in verdict(launch).changes if not change.alters_precision), default=0)


def floor_ratio(first, best):
    return (verdict(first).floor_seconds or 0) / best.seconds


def score(found):
    costly = [step for step in found.steps if step.measured >= COSTLY_PCT]
    free = [step for step in found.steps if step.measured < FREE_PCT]
    estimated = [step for step in costly if step.named and step.named.saves_pct]
    low, high = NEAR_THE_FLOOR
    return {
        "costly": len(costly),
        "in_first_two": sum(step.named in verdict(step.before).changes[:2] for step in costly),
        "median_error": round(statistics.median(abs(step.predicted - step.measured) for step in estimated), 1),
        "median_error_with_misses": round(statistics.median(abs(step.predicted - step.measured) for step in costly), 1),
        "estimated": len(estimated),
        "in_range": sum(s.named.saves_pct_range[0] <= s.measured <= s.named.saves_pct_range[1] for s in estimated),
        "free": len(free),
        "free_promised": sum(step.predicted >= COSTLY_PCT for step in free),
        "finished": len(found.finished),
        "finished_promised": sum(exact_promise(launch) >= COSTLY_PCT for launch in found.finished.values()),
        "ladders": len(found.ends),
        "floors_near": sum(low <= floor_ratio(*ends) <= high for ends in found.ends.values()),
    }


def show(found):
    for step in found.steps:
        changes = verdict(step.before).changes
        is_missed = step.measured >= COSTLY_PCT and step.named not in changes[:2]
        mark = "!" if is_missed or (step.measured < FREE_PCT and step.predicted >= COSTLY_PCT) else " "
        offered = ", ".join(f"{change.cause} {change.saves_pct or 0:.0f}" for change in changes[:4])
        name = step.name.replace(".ncu-rep", "").replace(".xz", "")
        print(f"{mark} {name:30}{step.causes[0]:18}{step.measured:4.0f}{step.predicted:4.0f}  {offered}")
    print("  finished:", ", ".join(f"{name} {exact_promise(each):.0f}" for name, each in found.finished.items()))
    print("  floors:", ", ".join(f"{name} {floor_ratio(*ends):.2f}" for name, ends in found.ends.items()))
    print(score(found))


def main():
    if len(sys.argv) == 3:
        return show(load(sys.argv[1], functools.cache(lambda report: list(read_launches(Path(sys.argv[2], report))))))
    for name in LADDERS:
        print(f"\n{name}: measured, predicted; the changes")
        show(ours(name))
    return None


if __name__ == "__main__":
    main()
