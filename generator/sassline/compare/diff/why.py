"""Why a kernel's time moved: the causes that the two verdicts differ in, and the figures that bear on them."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from sassline.compare.diff import figures
from sassline.compare.diff.conditions import Change
from sassline.compare.diff.launches import typical
from sassline.compare.matching import Match
from sassline.run.packed import PackedLaunch
from sassline.run.results import LaunchResult
from sassline.run.summary import total_seconds
from sassline_core.base.places import SourceLine

THRESHOLD_PCT = 2.0
_NOTABLE_PCT = 5
"""The least change in the evidence and the cost of a cause that both verdicts have."""


class Fate(StrEnum):
    NEW = "new"
    LARGER = "larger"
    FOUND = "found"
    """In the second report, while the first does not rule it out."""
    GONE = "gone"
    SMALLER = "smaller"


class Cause(NamedTuple):
    """As the second verdict has it, unless it is gone."""

    cause: str
    fate: Fate
    saves_pct: float | None
    source: SourceLine | None
    advice: str | None
    condition: str | None
    evidence: Mapping[str, float] | None


class Why(NamedTuple):
    before_index: int | None
    after_index: int | None
    causes: list[Cause]
    """Those that moved as the time did come first."""
    figures: list[Change]


class Predicted(NamedTuple):
    cause: str
    saves_pct: float | None
    saves_pct_range: tuple[float, float] | None
    gone: bool | None
    """From the second verdict's changes. None where that report could not look for it."""


class Saving(NamedTuple):
    measured_pct: float
    """Of the first time. Negative for a slowdown."""
    predicted: list[Predicted]


def why(found: Match[PackedLaunch], threshold_pct: float = THRESHOLD_PCT) -> Why:
    old, new = (launch.unpack() for launch in _telling(found))
    explaining = (Fate.NEW, Fate.LARGER, Fate.FOUND) if _is_slower(old, new) else (Fate.GONE, Fate.SMALLER)
    causes = sorted(_causes(old, new), key=lambda one: one.fate not in explaining)
    bearing = figures.bearing(old, new, [one.cause for one in causes if one.fate in explaining], threshold_pct)
    return Why(old.index, new.index, causes, bearing)


def _is_slower(old: LaunchResult, new: LaunchResult) -> bool:
    return (new.seconds or 0) > (old.seconds or 0)


def _telling(found: Match[PackedLaunch]) -> tuple[PackedLaunch, PackedLaunch]:
    """The median launches, unless they show under half of the change: then the two that moved most."""
    medians = typical(found.before), typical(found.after)
    old, new = map(total_seconds, found)
    if not (old and new) or old == new or len(found.before) != len(found.after):
        return medians

    def share(pair: tuple[PackedLaunch, PackedLaunch]) -> float:
        return ((pair[1].seconds or 0) - (pair[0].seconds or 0)) / (new - old)

    is_telling = share(medians) * len(found.before) >= 0.5 and medians[0].grid == medians[1].grid
    return medians if is_telling else max(zip(*found, strict=True), key=share)


def _causes(old: LaunchResult, new: LaunchResult) -> Iterator[Cause]:
    before, after = figures.advised(old), figures.advised(new)
    for cause, change in {**before, **after}.items():
        if cause not in after:
            fate = Fate.GONE if _lacks(new, cause) else None
        elif cause not in before:
            fate = (
                Fate.NEW
                if _lacks(old, cause) and not _knows_less(old, new)
                else Fate.FOUND
                if _is_slower(old, new)
                else None
            )
        else:
            # Its share can fall while it costs more, and its cost can grow with the work alone.
            was, now = (
                (one.saves_pct or 0) * (launch.seconds or 0) for one, launch in ((before[cause], old), (change, new))
            )
            differs = any(one.moved(_NOTABLE_PCT) for one in figures.evidence(old, new, [cause]))
            is_notable = differs and abs(now - was) > _NOTABLE_PCT * (old.seconds or 0)
            fate = None if not is_notable else Fate.LARGER if now > was else Fate.SMALLER
        if fate:
            yield Cause(cause, fate, change.saves_pct, change.source, change.advice, change.condition, change.evidence)


def _knows_less(old: LaunchResult, new: LaunchResult) -> bool:
    """A verdict that was saved before there were floors does not list the later causes as unchecked."""
    return bool(old.verdict and new.verdict and new.verdict.floor_seconds and not old.verdict.floor_seconds)


def _lacks(launch: LaunchResult, cause: str) -> bool | None:
    """None where the report could not look for it."""
    verdict = launch.verdict
    return None if verdict is None or cause in verdict.unchecked else cause not in figures.advised(launch)


def saving(old: LaunchResult, new: LaunchResult) -> Saving | None:
    """None unless both have a time, and the first verdict advised a change."""
    predicted = [
        Predicted(cause, change.saves_pct, change.saves_pct_range, _lacks(new, cause))
        for cause, change in figures.advised(old).items()
    ]
    if not (predicted and old.seconds and new.seconds):
        return None
    return Saving(100 * (1 - new.seconds / old.seconds), predicted)
