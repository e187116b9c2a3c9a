"""The waterfall as it is printed and drawn."""

from sassline_core.analyses.occupancy.breakdown import Occupancy
from sassline_core.base.records import Record
from sassline_core.present.occupancy import limit_text
from sassline_core.present.occupancy.limit_text import LABELS

_IDLE = "idle SMs"


class Level(Record):
    """The losses that lead down to a level. All are rounded so that they still sum exactly."""

    losses: dict[str, float]
    name: str
    pct: float
    of_idle_sms: bool


def levels(found: Occupancy) -> list[Level]:
    held, waterfall = found.held, found.waterfall
    limit = 100 - held.occupancy_pct
    exact = [({limit_text.limiter_names(held): limit} if held.limiters else {}, "theoretical", False)]
    if waterfall:
        # A limit that only ncu knows is part of `unexplained`, and in the first level already.
        losses = {LABELS[cause]: n - limit * (cause in held.limiters[:1]) for cause, n in waterfall.losses.items()}
        exact.append((losses, "achieved", False))
        if waterfall.idle_losses is not None:
            exact.append(({LABELS[cause]: n for cause, n in waterfall.idle_losses.items()}, "device filled", True))
    rounded, level = [], 100.0
    for losses, name, of_idle_sms in exact:
        steps = {}
        for label, points in losses.items():
            if step := round(round(level, 2) - round(level - points, 2), 2):
                steps[label] = step
            level -= points
        rounded.append(Level(steps, name, round(level, 2), of_idle_sms))
    return rounded


def sums(waterfall: list[Level]) -> str:
    """Such as `100 - 25 block size = 75% theoretical; - 0.2 tail = 74.8% achieved`."""
    parts = [
        f"{_IDLE}: " * level.of_idle_sms
        + "".join(f"- {points:g} {label} " for label, points in level.losses.items())
        + f"= {level.pct:g}% {level.name}"
        for level in waterfall
        if level.losses
    ]
    start = "100 " if waterfall[0].losses else "100% theoretical; "
    return (start + "; ".join(parts)).rstrip("; ")


def bars(waterfall: list[Level]) -> dict[str, float]:
    drawn = {"All warp slots": 100.0}
    for level in waterfall:
        where = f" ({_IDLE})" * level.of_idle_sms
        drawn.update({f"- {label}{where}": -points for label, points in level.losses.items()})
        drawn[f"= {level.name.capitalize()}"] = level.pct
    return drawn
