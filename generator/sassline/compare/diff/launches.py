"""Launches as `diff` and `check` compare them: by their JSON records, of which little is kept unpacked."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from sassline.inputs.binaries.symbols import demangled
from sassline.inputs.names import Name
from sassline.inputs.origin import Origin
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
    mangled_name: str | None = None
    file: str | None = None
    index: int | None = None
    grid: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None
    seconds: float | None = None
    device: str | None = None
    compute_capability: str | None = None
    sms: int | None = None
    clock_hz: float | None = None
    failed: bool = False
    analyses: int = 0
    """How many have a result."""
    packed: bytes = b""

    @classmethod
    def of(cls, record: Record) -> "Brief":
        def text(key: str) -> str | None:
            return sys.intern(record[key]) if record.get(key) else None

        return cls(
            sys.intern(record["name"]),
            sys.intern(record["name"]),
            text("demangled_name"),
            text("mangled_name"),
            text("file"),
            record.get("index"),
            tuple(record.get("grid") or ()) or None,
            tuple(record.get("block") or ()) or None,
            record.get("seconds") or None,
            text("device"),
            text("compute_capability"),
            record.get("sms"),
            record.get("clock_hz"),
            failed=bool(record.get("failed")),
            analyses=sum(isinstance(value, dict) for value in record.values()),
            packed=pack(record),
        )

    @property
    def full_name(self) -> Name:
        return full_name(self)

    def record(self) -> Record:
        return Packed[Record]([self.packed])[0]


Launches = Sequence[Brief]


def full_name(launch: Brief | Origin) -> Name:
    """An export may have only the mangled name, which tells instances apart just as well."""
    return launch.name, launch.demangled_name or _demangled(launch.mangled_name)


@lru_cache(maxsize=1 << 14)
def _demangled(mangled: str | None) -> str | None:
    return demangled(mangled) or mangled if mangled else None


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
