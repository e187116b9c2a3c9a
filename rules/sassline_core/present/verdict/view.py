"""The findings and the chart of the Verdict section."""

from collections.abc import Iterator

from sassline_core.advice.debug import DEBUG_BUILD
from sassline_core.advice.kinds import LABELS
from sassline_core.advice.verdict import IDLE_SMS, LAUNCH_OVERHEAD, Change, Verdict
from sassline_core.base.wording import listed, located, percent, scaled
from sassline_core.hardware.units import BUSY_PCT, SATURATED_PCT, UNITS
from sassline_core.model.demand import LATENCY, LAUNCH_RATE
from sassline_core.model.policies import AT_THE_FLOOR, NOTABLE_PCT, WORTHWHILE_PCT
from sassline_core.present.findings import ADVICE, Finding, Marker, View
from sassline_core.present.roofline import work_label
from sassline_core.present.verdict import rates, stalls
from sassline_core.present.verdict.rates import Rates

LIMITS = {
    **{key: unit.label for key, unit in UNITS.items()},
    LATENCY: "latency",
    IDLE_SMS: "the SMs that have work, while others idle",
    LAUNCH_RATE: "the rate at which blocks start",
    LAUNCH_OVERHEAD: "the fixed time around a launch",
}
_NOTABLE_WAIT_PCT = 15
_SCATTERED = {"dram": "scattered sectors fill it", "l2": "scattered sectors fill it", "l2_slice": "atomics queue there"}


def view(result: Verdict, achieved: Rates) -> View:
    first = result.first
    if is_debug_build(result):
        brief: tuple[str, ...] = ("This is a debug build, whose time says little about the real one.",)
    else:
        brief = rates.sentence(achieved), _floor(result, achieved), f"{_limit(result)} {_no_change(result)}".strip()
    changes = (_change(change, result.limit) for change in result.changes)
    findings = (Finding("Summary", " ".join(brief)), *changes, *stalls.findings(result), *_notes(result))
    savings = {LABELS[change.cause]: change.saves_pct for change in result.changes if change.saves_pct}
    if result.floor_pct is not None:
        savings["Reaching the floor"] = 100 - result.floor_pct
    if first:
        headline = _lower(LABELS[first.cause]) + (f": {percent(first.saves_pct)}" if first.saves_pct else "")
    else:
        headline = (
            "not all checked" if result.unchecked else "at its roof" if _is_at_its_roof(result) else "no known change"
        )
    return View(headline, findings, series={"savings": savings or {"No change": 0.0}}, brief=brief)


def is_debug_build(result: Verdict | None) -> bool:
    return bool(result and result.first and result.first.cause == DEBUG_BUILD.cause)


def floor_name(by: str) -> str:
    return "DRAM" if by == "dram" else f"{work_label(by)} arithmetic"


def limit_name(result: Verdict) -> str | None:
    return result.limit and (UNITS[result.limit].name if result.limit in UNITS else result.limit.replace("_", " "))


def _lower(label: str) -> str:
    return label[0].lower() + label[1:]


def _limit(result: Verdict) -> str:
    load = percent(result.busiest_pct)
    busiest = f"the busiest unit, {UNITS[result.busiest].label}, is at {load} of its peak"
    if result.limit is None:
        return f"What limits it is unknown: of those measured, {busiest}."
    text = f"Limited by {LIMITS[result.limit]}"
    if result.limit in UNITS and result.busiest_pct >= BUSY_PCT:
        return f"{text}, at {load} of its peak."
    if result.limit in _SCATTERED:
        return f"{text}: {_SCATTERED[result.limit]} well below its nominal peak."
    if result.limit == LAUNCH_OVERHEAD:
        return f"{text}, which only fewer launches avoid."
    return f"{text}: {busiest}.{_waits(result)}" if result.limit == LATENCY else f"{text}."


def _waits(result: Verdict) -> str:
    waits = result.waits_pct
    if result.hot_spots:  # they say more
        return ""
    notable = [
        f"{stalls.GROUPS[key]} for {percent(pct)} of their time"
        for key, pct in (waits or {}).items()
        if pct >= _NOTABLE_WAIT_PCT
    ]
    if notable:
        return f" Warps stall on {listed(notable[:2])}."
    return " Profile with --set full to see stall reasons." if len(waits or ()) <= 1 else ""


def _floor(result: Verdict, achieved: Rates) -> str:
    if result.floor_seconds is None or result.floor_by is None or result.floor_pct is None:
        lacking = "DRAM traffic" if achieved.main and achieved.main.roof_pct else "the rate and peak of its arithmetic"
        return f"How fast the same work could run is unknown without {lacking}."
    waste, by = result.dram_waste_pct or 0, floor_name(result.floor_by)
    is_wasteful = result.floor_by == "dram" and waste >= NOTABLE_PCT
    without = f", without the {percent(waste)} of DRAM's traffic that is waste" * is_wasteful
    if result.floor_pct >= 100 - WORTHWHILE_PCT:
        lower = ", so only a change that lowers the floor helps" * bool(result.changes)
        return f"It is at its floor, which {by} sets{without}{lower}."
    least = scaled(result.floor_seconds, "s")
    goes_below = any((change.saves_pct or 0) + result.floor_pct > 100 + WORTHWHILE_PCT for change in result.changes[:1])
    lowered = " The first change lowers that floor." * goes_below
    return f"The same work could take about {least}, the floor that {by} sets{without}.{lowered}"


def _is_near_floor(result: Verdict) -> bool:
    return (result.floor_pct or 0) >= 100 * AT_THE_FLOOR


def _is_at_its_roof(result: Verdict) -> bool:
    return result.floor_by != "dram" and _is_near_floor(result)


def _no_change(result: Verdict) -> str:
    if result.changes:
        return ""
    if result.unchecked:
        return "No change was found, but not every cause could be checked."
    if result.limit == "dram" and result.busiest_pct >= SATURATED_PCT:
        return "Only moving fewer bytes helps: smaller types, or fusing it with the kernels around it."
    if _is_at_its_roof(result) and result.limit != LAUNCH_OVERHEAD:
        return "Nothing is worth changing, short of doing less arithmetic."
    return f"No known change applies: none would save {WORTHWHILE_PCT:.0f}% of the time."


def _change(change: Change, limit: str | None) -> Finding:
    label = LABELS[change.cause]
    if change.saves_pct is None or change.saves_pct_range is None:
        return Finding(label, change.advice, ADVICE)
    saving = "{:.0f}% of the time ({:.0f} to {:.0f}%)".format(change.saves_pct, *change.saves_pct_range)
    place = f", at {located(*change.source)}" if change.source else ""
    provided = f", if {change.condition}" if change.condition else ""
    if change.next_limit:
        then = f" Next limit: {LIMITS[change.next_limit]}." * (change.next_limit != limit)
        text = f"Saves {saving}{place}{provided}. {change.advice}{then}"
    else:
        text = f"May save {saving}{place}{provided}, unless a unit that was not measured is full. {change.advice}"
    marked = f"{label}: saves {change.saves_pct:.0f}% of the time in all{provided}. {change.advice}"
    markers = tuple(Marker(site.pc, site.source, marked) for site in change.sites)
    return Finding(label, text, ADVICE, change.saves_pct, markers=markers)


def _notes(result: Verdict) -> Iterator[Finding]:
    is_open = result.changes or not (result.unchecked or _is_near_floor(result))
    if (left := result.unexplained_pct or 0) >= NOTABLE_PCT and is_open:
        text = f"{percent(left)} of the time is above the floor, and no change found here removes it."
        yield Finding("Unexplained", text)
    if len(result.changes) > 1:
        yield Finding("Order", "Savings do not add up: make the first change, then profile again.", detail=True)
    if result.harmless:
        names = listed([_lower(LABELS[cause]) for cause in result.harmless])
        yield Finding(
            "Harmless", f"Also present, but worth under {WORTHWHILE_PCT:.0f}% of the time: {names}.", detail=True
        )
