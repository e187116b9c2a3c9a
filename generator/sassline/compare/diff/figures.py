"""The figures that `diff` compares, by topic, and which of them bear on a change of time."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from sassline.compare.diff.conditions import Change, Value
from sassline.run.results import LaunchResult
from sassline_core.advice import verdict
from sassline_core.base.wording import located, ops_unit
from sassline_core.hardware.units import COMPUTE, UNITS
from sassline_core.present.figures import COUNT, INTENSITY, OPS, PERCENT, RATE, SECONDS, WORDS
from sassline_core.present.roofline import work_label

_Figures = Iterator[tuple[str, str, Value]]
"""Each with its name and unit. One that is left out is unknown."""


def side_by_side(old: LaunchResult, new: LaunchResult) -> list[Change]:
    """Every figure that either side knows, moved or not."""
    return [
        *_paired(old, new, _launch, _integer_ops, _integer_roofline, _occupancy, _occupancy_losses),
        *_mma(old, new),
        *_paired(old, new, _bound),
    ]


def bearing(old: LaunchResult, new: LaunchResult, causes: Collection[str], threshold_pct: float) -> list[Change]:
    """Those that moved, of the limits and rates, the evidence of these causes, and the topics that matter here."""
    limits = [one.verdict.limit for one in (old, new) if one.verdict and one.verdict.limit]
    is_integer = any(map(_is_bound_by_integers, (old, new)))
    topics = [_integer_ops] if is_integer else []
    if not causes and any(limit not in UNITS for limit in limits):  # nothing else explains the time
        topics += [_occupancy, _occupancy_losses]
    elif any(one.occupancy and one.occupancy.matters for one in (old, new)):
        topics += [_occupancy]
    rates, rest = (
        _paired(old, new, _launch, partial(_rates, limits, is_integer), _floor_and_stalls),
        _paired(old, new, *topics),
    )
    return [
        *(one for one in rates if one.moved(threshold_pct)),
        *(one for one in evidence(old, new, causes) if one.moved(threshold_pct) or one.after is None),
        *(one for one in (*_mma(old, new), *rest) if one.moved(threshold_pct)),
    ]


def evidence(old: LaunchResult, new: LaunchResult, causes: Collection[str]) -> Iterator[Change]:
    return _paired(old, new, partial(_evidence, causes))


def advised(launch: LaunchResult) -> dict[str, verdict.Change]:
    """The verdict's changes, by cause."""
    return {change.cause: change for change in launch.verdict.changes} if launch.verdict else {}


def _paired(old: LaunchResult, new: LaunchResult, *topics: Callable[[LaunchResult], _Figures]) -> Iterator[Change]:
    for topic in topics:
        before, after = ({(name, unit): value for name, unit, value in topic(launch)} for launch in (old, new))
        yield from (Change(*figure, before.get(figure), after.get(figure)) for figure in before | after)


def _launch(launch: LaunchResult) -> _Figures:
    yield "time", SECONDS, launch.seconds
    for name, sizes in (("grid", launch.grid), ("block", launch.block)):
        yield name, WORDS, "x".join(map(str, sizes)).removesuffix("x1").removesuffix("x1") if sizes else None


def _rates(limits: list[str], is_integer: bool, launch: LaunchResult) -> _Figures:
    if (verdict := launch.verdict) and (limit := verdict.limit):
        yield "limit", WORDS, UNITS[limit].name if limit in UNITS else limit.replace("_", " ")
    if roofline := launch.roofline:
        if is_integer or roofline.work != "integer":
            unit = f"{ops_unit(roofline.work)}/s"
            yield f"{work_label(roofline.work)} rate", unit, roofline.ops_per_second
        if dram := roofline.memory.get("dram"):
            yield "DRAM throughput", "B/s", dram.bytes_per_second
            yield "DRAM bytes", "B", dram.bytes
    loads = launch.bound.loads_pct if launch.bound else {}
    yield from ((f"{UNITS[unit].name} utilization", PERCENT, loads.get(unit)) for unit in limits if unit in UNITS)


def _floor_and_stalls(launch: LaunchResult) -> _Figures:
    if verdict := launch.verdict:
        yield "floor", SECONDS, verdict.floor_seconds
        for spot in (verdict.hot_spots or ())[:1]:
            yield (
                "hottest stall",
                WORDS,
                spot.reason.replace("_", " ") + (f" at {located(*spot.source)}" if spot.source else ""),
            )


def _evidence(causes: Collection[str], launch: LaunchResult) -> _Figures:
    for change in (change for cause, change in advised(launch).items() if cause in causes):
        for key, value in change.evidence.items():
            name = f"{change.cause}: {key.removesuffix('_pct')}".replace("_", " ")
            if not key.startswith("new_"):  # what the advice proposes, and no measurement
                yield name, PERCENT if key.endswith("_pct") else COUNT, value


def _is_bound_by_integers(launch: LaunchResult) -> bool:
    roofline, bound = launch.roofline, launch.bound
    return bool(roofline and bound and roofline.work == "integer" and bound.class_ == COMPUTE)


def _integer_ops(launch: LaunchResult) -> _Figures:
    for role, widths in launch.integer.ops.items() if launch.integer else ():
        yield from ((f"{width.upper()} {role} ops", OPS, ops) for width, ops in (widths or {}).items())


def _integer_roofline(launch: LaunchResult) -> _Figures:
    if integer := launch.integer:
        yield "integer performance", RATE, integer.ops_per_second
        yield "mix ceiling", RATE, integer.ceiling_ops_per_second
        for level, traffic in integer.memory.items():
            yield f"intensity at {level.upper()}", INTENSITY, traffic.ops_per_byte if traffic else None


def _occupancy(launch: LaunchResult) -> _Figures:
    if occupancy := launch.occupancy:
        yield "theoretical occupancy", PERCENT, occupancy.theoretical_pct
        yield "achieved occupancy", PERCENT, occupancy.achieved_pct
        if occupancy.main_cause or occupancy.losses_pct:
            yield "main occupancy loss", WORDS, occupancy.main_cause or "none"


def _occupancy_losses(launch: LaunchResult) -> _Figures:
    if occupancy := launch.occupancy:
        yield "device occupancy", PERCENT, occupancy.device_pct
        yield from ((f"occupancy loss: {cause}", PERCENT, pct) for cause, pct in (occupancy.losses_pct or {}).items())


def _bound(launch: LaunchResult) -> _Figures:
    if bound := launch.bound:
        yield "bound", WORDS, bound.class_
        yield "fewest SMs", COUNT, bound.fewest_sms


def _mma(old: LaunchResult, new: LaunchResult) -> Iterator[Change]:
    used = (one.mma.tensor_cores if one.mma else None for one in (old, new))
    yield Change("tensor cores", WORDS, *(None if ran is None else "used" if ran else "not used" for ran in used))
    (before, none_before), (after, none_after) = _ops_by_type(old), _ops_by_type(new)
    for name in sorted({*before, *after}):
        yield Change(f"MMA {name}", OPS, before.get(name, none_before), after.get(name, none_after))


def _ops_by_type(launch: LaunchResult) -> tuple[dict[str, float | None], float | None]:
    """And the ops of any other type: 0 if all that ran are known."""
    found: dict[str, float | None] = {}
    if not (mma := launch.mma):
        return found, None
    for form in mma.forms:
        name = f"{form.input or 'unknown'} to {form.accumulator or 'unknown'}"
        name += ", sparse" if form.sparse else ""
        name += f", emulating {source}" if (source := form.source_input) else ""
        so_far = found.get(name, 0)
        found[name] = None if so_far is None or form.ops is None else so_far + form.ops
    return found, 0 if found or mma.tensor_cores is False else None
