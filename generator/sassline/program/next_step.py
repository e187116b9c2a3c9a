"""Whether a loop that optimises a program should go on, stop or collect more."""

from collections.abc import Sequence
from typing import NamedTuple

from sassline.program.application import LEAST_SAVING_PCT, Application
from sassline.program.launches import is_judged
from sassline.program.notes import PROFILE
from sassline.run.results import LaunchResult
from sassline_core.base.errors import COLLECT, Missing
from sassline_core.base.wording import listed, percent
from sassline_core.model.policies import AT_THE_FLOOR, WORTHWHILE_PCT

GO_ON, STOP, COLLECT_MORE = "go_on", "stop", "collect"


class NextStep(NamedTuple):
    action: str
    reason: str
    collect_with: str | None = None


def next_step(launches: Sequence[LaunchResult], whole: Application, problems: Sequence[str]) -> NextStep:
    """A known change is worth making whatever else is unknown. Stopping takes a look at everything."""
    lacking = _lacking(launches, whole, problems)
    if whole.changes:
        reason = "Make the first change, then profile again." + " Not everything was checked." * bool(lacking)
        return NextStep(GO_ON, reason, lacking.collect_with if lacking else None)
    return lacking or NextStep(STOP, _why_stop(launches, whole))


def _lacking(launches: Sequence[LaunchResult], whole: Application, problems: Sequence[str]) -> NextStep | None:
    if problems:
        return NextStep(COLLECT_MORE, "Not all that was asked for could be read: see `problems`.")
    if not launches:
        return NextStep(COLLECT_MORE, "There is no launch.", COLLECT)
    unjudged = 100 - (whole.judged_pct or 0)
    if whole.untimed_launches or unjudged >= LEAST_SAVING_PCT:
        gaps = ((kernel.short_name, _gap(launches[kernel.position])) for kernel in whole.kernels)
        name, gap = next((found for found in gaps if found[1]), ("", None))
        part = f" in {percent(unjudged)} of the time" * bool(whole.judged_pct and not whole.untimed_launches)
        where = f", as in {name}" * (len(whole.kernels) > 1)
        reason = f"Not everything was checked{part}" + (f"{where}: {gap.reason}." if gap else ".")
        return NextStep(COLLECT_MORE, reason, gap.collect_with if gap else COLLECT)
    if note := next((note for note in whole.notes if note.endswith(PROFILE)), None):
        return NextStep(COLLECT_MORE, f"{note.rpartition('. ')[0]}.", PROFILE)
    if whole.unchecked:
        return NextStep(COLLECT_MORE, f"Not everything was checked: nothing tells of {listed(whole.unchecked, 'or')}.")
    return None


def _gap(launch: LaunchResult) -> Missing | None:
    """Where the report has the code and the reader is too old for it, another profile would not help."""
    gaps = launch.gaps("verdict")
    unread = [gap for gap in launch.missing if "--reader" in (gap.collect_with or "")]
    return (unread or gaps)[0] if gaps and not is_judged(launch) else None


def _why_stop(launches: Sequence[LaunchResult], whole: Application) -> str:
    near, in_libraries = 0.0, False
    for launch in launches:
        if verdict := launch.verdict:
            near += (launch.seconds or 0) * ((verdict.floor_pct or 0) >= 100 * AT_THE_FLOOR)
            in_libraries |= bool(verdict.changes and launch.origin and launch.origin.owner)
    least = f"{WORTHWHILE_PCT:g}% of a launch" + f" and {LEAST_SAVING_PCT:g}% of the whole" * (len(launches) > 1)
    found = [f"No known change{' outside the libraries' * in_libraries} saves {least}."]
    if (rest := 100 - 100 * near / (whole.timed_seconds or 1)) >= LEAST_SAVING_PCT:
        subject = f"{percent(rest)} of the time is in launches" if len(launches) > 1 else "It is"
        found.append(f"{subject} not known to be near the floor, so other changes may help.")
    else:
        found.append("The time is near the floor for this work.")
    if whole.borrowed_pct:
        found.append(f"{percent(whole.borrowed_pct)} of the time is judged by other launches of the same shape.")
    return " ".join(found)
