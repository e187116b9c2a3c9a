"""The little that the view of a whole program needs of each launch, so that its memory stays small."""

from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sassline.inputs.callers import Caller
from sassline.inputs.operators import Operator, operators
from sassline.run.peaks import Peaks
from sassline.run.results import Identity, LaunchResult, identity_fields
from sassline.run.summary import Change, changes_of, grouped, kernel_key
from sassline_core.analyses.mma.uses import LARGER_SHAPE, OTHER_FAMILY

FAILED = "profiling_failed"

_LOADS = ("dram", "l1", "tensor", "fma", "fp64")


class Reading(NamedTuple):
    """What the analyses made of one launch."""

    position: int
    depth: int
    """How many of the analyses that need counters had them."""
    class_: str | None
    limit: str | None
    tensor_cores: bool | None
    tensor_type: str | None
    changes: tuple[Change, ...]
    """To the kernel's source, where that is the user's."""
    is_judged: bool
    peaks: Peaks | None
    flops: float | None
    """On the tensor cores if they ran, else in FP32."""
    dram_bytes: float | None
    loads_pct: Mapping[str, float]
    has_faster_mma: bool


@dataclass(frozen=True, slots=True)
class Launch(Identity):
    position: int = field(kw_only=True)
    origin: Caller = field(kw_only=True)
    reading: Reading = field(kw_only=True)

    @classmethod
    def of(cls, position: int, result: LaunchResult) -> "Launch":
        origin = result.origin or Caller()
        return cls(**identity_fields(result), position=position, origin=origin, reading=_read(position, result, origin))

    @property
    def full_name(self) -> str:
        return self.demangled_name or self.name

    @property
    def operator_name(self) -> str:
        """Outside any operator, the kernel's."""
        return self.origin.label or self.shown_name

    @property
    def operators(self) -> tuple[Operator, ...]:
        return operators(self.nvtx)


def _read(position: int, result: LaunchResult, origin: Caller) -> Reading:
    mma, bound = result.mma, result.bound
    forms, loads = mma.forms if mma else (), bound.loads_pct if bound else {}
    return Reading(
        position=position,
        depth=sum(found is not None for found in (result.integer, mma, bound)),
        class_=bound.class_ if bound else None,
        limit=limit_of(result),
        tensor_cores=mma.tensor_cores if mma else None,
        tensor_type=next((form.input for form in forms if form.tensor_cores), None),
        changes=() if origin.owner or origin.autotuning else changes_of(result),
        is_judged=is_judged(result),
        peaks=result.peaks,
        flops=(mma.ops or mma.work_ops.get("fp32")) if mma else None,
        dram_bytes=mma.dram_bytes if mma else None,
        loads_pct={unit: pct for unit in _LOADS if (pct := loads.get(unit))},
        has_faster_mma=any(form.faster and form.faster.change in (OTHER_FAMILY, LARGER_SHAPE) for form in forms),
    )


def is_judged(result: LaunchResult) -> bool:
    """Every cause was looked for. Those in a library's source do not count, since they give its caller no change."""
    verdict = result.verdict
    return bool(verdict and verdict.limit and ((result.origin and result.origin.owner) or not verdict.unchecked))


def limit_of(result: LaunchResult) -> str | None:
    """As precisely as the report tells."""
    verdict, bound = result.verdict, result.bound
    found = (verdict.limit if verdict else None, *((bound.unit, bound.class_) if bound else ()))
    return next(filter(None, found), FAILED if result.failed else None)


def completed(launches: Sequence[Launch]) -> list[Launch]:
    """A launch that was only timed takes the reading of a measured one of its kernel and shape, the nearest in time."""

    def shape(launch: Launch) -> Hashable:
        return kernel_key(launch), launch.mangled_name, launch.grid, launch.block, launch.sms

    measured = {}
    for key, alike in grouped(launches, shape).items():
        deepest = max(launch.reading.depth for launch in alike)
        measured[key] = sorted((launch for launch in alike if launch.reading.depth == deepest), key=time_of)

    def borrowing(launch: Launch) -> Launch:
        others = measured[shape(launch)]
        if launch.reading.depth == others[0].reading.depth:
            return launch
        at = bisect_left(others, time_of(launch), key=time_of)
        nearest = min(others[max(0, at - 1) : at + 1], key=lambda other: abs(time_of(other) - time_of(launch)))
        return replace(launch, reading=nearest.reading)

    return list(map(borrowing, launches))


def time_of(launch: Launch) -> float:
    return launch.seconds or 0.0
