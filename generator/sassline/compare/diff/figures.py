"""The figures that `diff` compares, by topic, and which of them bear on a change of time."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from sassline.compare.diff.conditions import Change, Value
from sassline.run.summary import Record
from sassline_core.base.wording import ops_unit
from sassline_core.hardware.units import COMPUTE, UNITS
from sassline_core.present.figures import COUNT, INTENSITY, OPS, PERCENT, RATE, SECONDS, WORDS
from sassline_core.present.roofline import work_label

_Figures = Iterator[tuple[str, str, Value]]
"""Each with its name and unit. One that is left out is unknown."""


def side_by_side(old: Record, new: Record) -> list[Change]:
    """Every figure that either side knows, moved or not."""
    return [
        *_paired(old, new, _launch, _integer_ops, _integer_roofline, _occupancy, _occupancy_losses),
        *_mma(old, new),
        *_paired(old, new, _bound),
    ]


def bearing(old: Record, new: Record, causes: Collection[str], threshold_pct: float) -> list[Change]:
    """Those that moved, of the limits and rates, the evidence of these causes, and the topics that matter here."""
    limits = [one["verdict"]["limit"] for one in (old, new) if one.get("verdict") and one["verdict"].get("limit")]
    is_integer = any(map(_is_bound_by_integers, (old, new)))
    topics = [_integer_ops] if is_integer else []
    topics += [_occupancy] if any((one.get("occupancy") or {}).get("matters") for one in (old, new)) else []
    rates, rest = _paired(old, new, _launch, partial(_rates, limits, is_integer)), _paired(old, new, *topics)
    return [
        *(one for one in rates if one.moved(threshold_pct)),
        *(one for one in evidence(old, new, causes) if one.moved(threshold_pct) or one.after is None),
        *(one for one in (*_mma(old, new), *rest) if one.moved(threshold_pct)),
    ]


def evidence(old: Record, new: Record, causes: Collection[str]) -> Iterator[Change]:
    return _paired(old, new, partial(_evidence, causes))


def advised(launch: Record) -> dict[str, Record]:
    """The verdict's changes, by cause."""
    return {change["cause"]: change for change in launch["verdict"]["changes"]} if launch.get("verdict") else {}


def _paired(old: Record, new: Record, *topics: Callable[[Record], _Figures]) -> Iterator[Change]:
    for topic in topics:
        before, after = ({(name, unit): value for name, unit, value in topic(launch)} for launch in (old, new))
        yield from (Change(*figure, before.get(figure), after.get(figure)) for figure in before | after)


def _launch(launch: Record) -> _Figures:
    yield "time", SECONDS, launch.get("seconds")
    for name, sizes in (("grid", launch.get("grid")), ("block", launch.get("block"))):
        yield name, WORDS, "x".join(map(str, sizes)).removesuffix("x1").removesuffix("x1") if sizes else None


def _rates(limits: list[str], is_integer: bool, launch: Record) -> _Figures:
    if (verdict := launch.get("verdict")) and (limit := verdict.get("limit")):
        yield "limit", WORDS, UNITS[limit].name if limit in UNITS else limit.replace("_", " ")
    if roofline := launch.get("roofline"):
        if is_integer or roofline["work"] != "integer":
            unit = f"{ops_unit(roofline['work'])}/s"
            yield f"{work_label(roofline['work'])} rate", unit, roofline["ops_per_second"]
        if dram := (roofline["memory"] or {}).get("dram"):
            yield "DRAM throughput", "B/s", dram["bytes_per_second"]
            yield "DRAM bytes", "B", dram["bytes"]
    loads = (launch.get("bound") or {}).get("loads_pct") or {}
    yield from ((f"{UNITS[unit].name} utilization", PERCENT, loads.get(unit)) for unit in limits if unit in UNITS)


def _evidence(causes: Collection[str], launch: Record) -> _Figures:
    for cause in causes:
        for key, value in (advised(launch).get(cause, {}).get("evidence") or {}).items():
            name = f"{cause}: {key.removesuffix('_pct')}".replace("_", " ")
            yield name, PERCENT if key.endswith("_pct") else COUNT, value


def _is_bound_by_integers(launch: Record) -> bool:
    roofline, bound = launch.get("roofline"), launch.get("bound")
    return bool(roofline and bound and roofline["work"] == "integer" and bound["class"] == COMPUTE)


def _integer_ops(launch: Record) -> _Figures:
    for role, widths in ((launch.get("integer") or {}).get("ops") or {}).items():
        yield from ((f"{width.upper()} {role} ops", OPS, ops) for width, ops in (widths or {}).items())


def _integer_roofline(launch: Record) -> _Figures:
    if integer := launch.get("integer"):
        yield "integer performance", RATE, integer["ops_per_second"]
        yield "mix ceiling", RATE, integer["ceiling_ops_per_second"]
        for level, traffic in (integer["memory"] or {}).items():
            yield f"intensity at {level.upper()}", INTENSITY, traffic and traffic["ops_per_byte"]


def _occupancy(launch: Record) -> _Figures:
    if occupancy := launch.get("occupancy"):
        yield "theoretical occupancy", PERCENT, occupancy["theoretical_pct"]
        yield "achieved occupancy", PERCENT, occupancy.get("achieved_pct")
        if occupancy.get("losses_pct"):
            yield "main occupancy loss", WORDS, occupancy["main_cause"] or "none"


def _occupancy_losses(launch: Record) -> _Figures:
    if occupancy := launch.get("occupancy"):
        yield "device occupancy", PERCENT, occupancy.get("device_pct")
        yield from (
            (f"occupancy loss: {cause}", PERCENT, pct) for cause, pct in (occupancy.get("losses_pct") or {}).items()
        )


def _bound(launch: Record) -> _Figures:
    if bound := launch.get("bound"):
        yield "bound", WORDS, bound["class"]
        yield "fewest SMs", COUNT, bound["fewest_sms"]


def _mma(old: Record, new: Record) -> Iterator[Change]:
    used = ((one.get("mma") or {}).get("tensor_cores") for one in (old, new))
    yield Change("tensor cores", WORDS, *(None if ran is None else "used" if ran else "not used" for ran in used))
    (before, none_before), (after, none_after) = _ops_by_type(old), _ops_by_type(new)
    for name in sorted({*before, *after}):
        yield Change(f"MMA {name}", OPS, before.get(name, none_before), after.get(name, none_after))


def _ops_by_type(launch: Record) -> tuple[dict[str, float | None], float | None]:
    """And the ops of any other type: 0 if all that ran are known."""
    found: dict[str, float | None] = {}
    if not (mma := launch.get("mma")):
        return found, None
    for form in mma["forms"]:
        name = f"{form['input'] or 'unknown'} to {form['accumulator'] or 'unknown'}"
        name += ", sparse" if form["sparse"] else ""
        name += f", emulating {source}" if (source := form.get("source_input")) else ""
        so_far = found.get(name, 0)
        found[name] = None if so_far is None or form["ops"] is None else so_far + form["ops"]
    return found, 0 if found or mma["tensor_cores"] is False else None
