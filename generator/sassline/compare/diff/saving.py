"""The saving that the first report's verdict predicted, beside the one that the second report measured."""

from typing import NamedTuple

from sassline.run.summary import Record
from sassline_core.present.figures import value_at


class Predicted(NamedTuple):
    cause: str
    saves_pct: float
    saves_pct_range: list[float]
    gone: bool | None
    """From the second verdict's changes. None where that report could not look for it."""


class Saving(NamedTuple):
    measured_pct: float
    """Of the first time. Negative for a slowdown."""
    predicted: list[Predicted]


def saving(old: Record, new: Record) -> Saving | None:
    """None unless both have a time, and the first verdict advised a change."""
    advised, later = value_at(old, "verdict.changes"), new.get("verdict")
    if not (advised and old["seconds"] and new["seconds"]):
        return None

    def is_gone(cause: str) -> bool | None:
        if later is None or cause in later["unchecked"]:
            return None
        return all(change["cause"] != cause for change in later["changes"])

    return Saving(
        100 * (1 - new["seconds"] / old["seconds"]),
        [Predicted(one["cause"], one["saves_pct"], one["saves_pct_range"], is_gone(one["cause"])) for one in advised],
    )
