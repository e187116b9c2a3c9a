"""What a kind of advice is, and how long work takes once it runs as it should."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sassline.inputs.callers import Caller
from sassline.program.calls import Call
from sassline.program.launches import Launch, time_of
from sassline.run.peaks import Peaks

# What the libraries attain on an H100, from the `after` sides of fixtures/workloads/pytorch/development.py.
LAUNCH_SECONDS = 3e-6
"""The shortest kernel, under ncu."""
DRAM_SHARE = 0.88
BATCH_NORM_SHARE = 0.46
"""Of DRAM's peak, in NHWC."""
GEMM_SHARE = 0.68
"""Of the tensor peak."""
ATTENTION_SHARE = 0.42
FP32_ATTENTION_SHARE = 0.06
"""Of the TF32 peak: it keeps FP32's precision by three MMAs for one."""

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
    condition: str | None = None
    claims: bool = True
    """False if it saves no kernel time, and so may share launches with another."""


def launches_of(calls: Iterable[Call]) -> list[Launch]:
    return [launch for call in calls for launch in call.launches]


def seconds_for(peaks: Peaks, moved: float, flops: float = 0, rate: float = 1) -> float:
    """Of one kernel that moves these bytes, and computes at this rate."""
    return LAUNCH_SECONDS + max(moved / (DRAM_SHARE * peaks.dram_bytes_per_second), flops / rate)


def sized(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape))
