"""What changed around the kernels, and may explain all the rest: the GPU, its SMs and its clock."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sassline.compare.diff.launches import Launches, noise_seconds
from sassline.run.packed import PackedLaunch
from sassline_core.present.figures import COUNT, HERTZ, PERCENT, WORDS

CONDITIONS = DEVICE, SMS, CLOCK = "device", "SMs", "SM clock"
_CLOCK_NOISE = 0.03
"""Free clocks move this much between two runs of one kernel."""

Value = float | str | None


class Change(NamedTuple):
    figure: str
    unit: str
    before: Value
    after: Value

    def moved(self, threshold_pct: float) -> bool:
        """A percentage moves by points, and any other measurement in proportion to its first value."""
        if isinstance(self.before, int | float) and isinstance(self.after, int | float):
            return abs(self.after - self.before) > threshold_pct * (1 if self.unit == PERCENT else self.before / 100)
        return self.before != self.after and None not in (self.before, self.after)


def changed_conditions(before: Launches, after: Launches) -> list[Change]:
    """Only those that both sides know."""
    gpu = [*_among(DEVICE, lambda launch: launch.device, before, after)]
    gpu += _among(DEVICE, lambda launch: launch.compute_capability and f"cc {launch.compute_capability}", before, after)
    found = [*gpu[:1], *_among(SMS, lambda launch: launch.sms, before, after)]
    clocks = _changed_clock(before, after)
    return [*found, Change(CLOCK, HERTZ, *clocks)] if clocks else found


def advantage(before: Launches, after: Launches) -> float:
    """At most how many times as fast the same code runs after, for its more SMs and higher clock."""
    old, new = ({launch.sms for launch in side if launch.sms} for side in (before, after))
    by_sms = max(new) / min(old) if old and new and old != new else 1
    old_hz, new_hz = _changed_clock(before, after) or (1, 1)
    return max(1, by_sms) * max(1, new_hz / old_hz)


def _among(figure: str, read: Callable[[PackedLaunch], Value], *sides: Launches) -> Iterator[Change]:
    old, new = (sorted({value for launch in side if (value := read(launch))}) for side in sides)
    if old and new and old != new:
        is_count = len(old) == len(new) == 1 and not isinstance(old[0], str)
        values = (side[0] if is_count else " and ".join(map(str, side)) for side in (old, new))
        yield Change(figure, COUNT if is_count else WORDS, *values)


def _changed_clock(*sides: Launches) -> tuple[float, float] | None:
    """A clock is cycles over time, so the timer's noise is in it too."""
    clocks, noise = [], 0.0
    for side in sides:
        known = [(launch.clock_hz, launch.seconds) for launch in side if launch.clock_hz and launch.seconds]
        if not known:
            return None
        seconds = sum(seconds for _, seconds in known)
        clocks.append(sum(hz * seconds for hz, seconds in known) / seconds)
        noise = max(noise, noise_seconds(len(known)) / 2 / seconds)
    old, new = clocks
    return (old, new) if abs(new / old - 1) > _CLOCK_NOISE + noise else None
