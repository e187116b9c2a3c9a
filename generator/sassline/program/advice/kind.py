"""What a kind of advice is, and how long work takes once it runs as it should."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sassline.inputs.callers import PYTORCH, Caller
from sassline.inputs.operators import call_pattern
from sassline.inputs.schema import KERNEL
from sassline.program.advice import attained
from sassline.program.calls import Call
from sassline.program.launches import Launch, time_of
from sassline.run.peaks import Peaks

LAUNCH_SECONDS = 3e-6
"""Kernels with next to no work take 2 to 3 us under ncu, and the upper end promises less."""
_WORTHWHILE_SHARE = 0.2
"""A smaller saving is within the error of these estimates."""


class Part(NamedTuple):
    """Launches that one edit speeds up."""

    launches: Sequence[Launch]
    seconds_after: float | None
    """None where the gain is not in kernel time."""
    edit: str = ""
    """Parts with the same one make one change."""
    origin: Caller = Caller()
    """Of the line to edit."""

    @property
    def seconds(self) -> float:
        return sum(map(time_of, self.launches))

    @property
    def saves_seconds(self) -> float | None:
        return None if self.seconds_after is None else self.seconds - self.seconds_after

    @property
    def is_worthwhile(self) -> bool:
        return self.saves_seconds is None or self.saves_seconds > _WORTHWHILE_SHARE * self.seconds


class Kind(NamedTuple):
    key: str
    title: str
    find: Callable[[Sequence[Call]], Iterable[Part]]
    words: Callable[[Sequence[Part]], str]
    """Takes the parts of one change, the largest first."""
    is_blind_to: Callable[[Launch], bool]
    """The report lacks what `find` needs of this launch."""
    condition: str | None = None
    claims: bool = True
    """False if it saves no kernel time, and so may share launches with another."""


def is_unknown(launch: Launch) -> bool:
    """A range or a graph hides its kernels."""
    return launch.workload != KERNEL or not launch.reading.peaks


def lacks_shapes(launch: Launch) -> bool:
    has_shapes = launch.origin.shapes or any(map(call_pattern, launch.nvtx))  # the latter: of scalars alone
    return is_unknown(launch) or (launch.origin.library == PYTORCH and not has_shapes)


def launches_of(calls: Iterable[Call]) -> list[Launch]:
    return [launch for call in calls for launch in call.launches]


def seconds_for(peaks: Peaks, moved: float, flops: float = 0, rate: float = 1) -> float:
    """Of one kernel that moves these bytes, and computes at this rate."""
    return LAUNCH_SECONDS + max(moved / (attained.DRAM * peaks.dram_bytes_per_second), flops / rate)


def sized(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape))
