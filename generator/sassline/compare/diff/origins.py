"""Time by PyTorch operator and by line of Python. These stay when a change brings other kernels."""

from collections.abc import Callable

from sassline.compare.diff.conditions import Change
from sassline.compare.diff.launches import Launches, noise_seconds
from sassline.inputs.callers import place
from sassline.run.packed import PackedLaunch
from sassline.run.summary import grouped, total_seconds
from sassline_core.base.wording import UNKNOWN
from sassline_core.present.figures import SECONDS


def by_operator(before: Launches, after: Launches, threshold_pct: float) -> list[Change]:
    """A launch outside any operator counts under its kernel's name."""
    if not all(any(launch.origin.op for launch in side) for side in (before, after)):
        return []
    return _moved(before, after, threshold_pct, lambda launch: launch.origin.label or launch.shown_name)


def by_line(before: Launches, after: Launches, threshold_pct: float) -> list[Change]:
    """Without folders, since two checkouts differ in those."""
    if not all(any(launch.origin.source for launch in side) for side in (before, after)):
        return []
    return _moved(before, after, threshold_pct, lambda one: place(one.origin.source, one.origin.via) or UNKNOWN)


def _moved(before: Launches, after: Launches, threshold_pct: float, key: Callable[[PackedLaunch], str]) -> list[Change]:
    """Beyond the timer's noise, the largest move first."""
    old, new = grouped(before, key), grouped(after, key)
    moves = {}
    for name in old | new:
        was, now = (total_seconds(side[name]) if name in side else 0.0 for side in (old, new))
        noise = noise_seconds(min(len(side.get(name, ())) for side in (old, new)))
        change = Change(str(name), SECONDS, was, now)
        if was is not None and now is not None and change.moved(threshold_pct) and abs(now - was) > noise:
            moves[change] = abs(now - was)
    return sorted(moves, key=lambda change: -moves[change])
