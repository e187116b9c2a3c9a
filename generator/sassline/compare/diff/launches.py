"""Launches as `diff` and `check` compare them: by their JSON records, of which little is kept unpacked."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from sassline.run.packed import Packed, pack
from sassline.run.summary import Record

# Two runs of one short kernel differ by up to 0.4 us, and launches within a run by up to 0.6 us (docs/ci.md).
_RUN_NOISE_SECONDS = _LAUNCH_NOISE_SECONDS = 0.5e-6


@dataclass(frozen=True, slots=True)
class Brief:
    """The fields are the record's. Any but the names may be unknown."""

    name: str
    short_name: str
    """As it is printed."""
    demangled_name: str | None = None
    index: int | None = None
    grid: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None
    seconds: float | None = None
    device: str | None = None
    sms: int | None = None
    clock_hz: float | None = None
    failed: bool = False
    analyses: int = 0
    """How many have a result."""
    packed: bytes = b""

    @classmethod
    def of(cls, record: Record) -> "Brief":
        demangled, device, grid, block = map(record.get, ("demangled_name", "device", "grid", "block"))
        return cls(
            sys.intern(record["name"]),
            sys.intern(record["name"]),
            demangled and sys.intern(demangled),
            record.get("index"),
            grid and tuple(grid),
            block and tuple(block),
            record.get("seconds") or None,
            device and sys.intern(device),
            record.get("sms"),
            record.get("clock_hz"),
            bool(record.get("failed")),
            sum(isinstance(value, dict) for value in record.values()),
            pack(record),
        )

    def record(self) -> Record:
        return Packed[Record]([self.packed])[0]


Launches = Sequence[Brief]


def total_seconds(launches: Launches) -> float | None:
    """None unless every launch has a time."""
    times = [launch.seconds for launch in launches if launch.seconds]
    return sum(times) if times and len(times) == len(launches) else None


def noise_seconds(launches: int) -> float:
    """In the total of so many: what shifts a whole run adds up, and what scatters its launches partly cancels."""
    return _RUN_NOISE_SECONDS * launches + _LAUNCH_NOISE_SECONDS * math.sqrt(launches)


def typical(launches: Launches) -> Brief:
    """Of those that are best measured, the one with the median time. So all figures are of one real launch."""
    timed = [launch for launch in launches if launch.seconds] or launches
    most = max(launch.analyses for launch in timed)
    measured = sorted((launch for launch in timed if launch.analyses == most), key=lambda launch: launch.seconds or 0)
    return measured[(len(measured) - 1) // 2]
