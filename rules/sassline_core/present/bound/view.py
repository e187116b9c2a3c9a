"""The Bound section's findings."""

from sassline_core.analyses.bound import classes
from sassline_core.analyses.bound.classes import LATENCY, SMALL
from sassline_core.analyses.bound.entry import Bound
from sassline_core.analyses.bound.intensity import INSTRUCTIONS, Intensity
from sassline_core.base.wording import counted, listed, ops_unit, percent, scaled
from sassline_core.hardware.units import BUSY_PCT, COMPUTE, UNITS
from sassline_core.model import scaling
from sassline_core.present.figures import significant
from sassline_core.present.findings import Finding, View

_CHARTED_SLOWDOWN = 4.0
_STREAMED = ("dram", "l2")

_UNIT_NOTES = {
    "l1": "The limit is inside the SM, not in DRAM.",
    "sm_port": "The limit is each SM's own connection, not L2 or DRAM.",
    "l2": "The limit is L2, not DRAM.",
    "l2_slice": "Many threads hit the same few addresses.",
}
CAVEATS = {
    scaling.COUNTERS: "Without per-instruction counts the bytes in flight are assumed: profile with --set sassline.",
    scaling.OTHER_GPU: "The model was validated only on the H100 80GB HBM3 and the H200: measure before relying on it.",
    scaling.LOCKED_CLOCK: "It was profiled at a locked clock, and the model was validated only at free ones: profile "
    "with --clock-control none.",
}
THRESHOLDS = (
    f"The class is compute or memory when the busiest unit is at {BUSY_PCT:.0f}% of its peak or more. Below "
    f"that it is small with fewer blocks than {classes.FEW_BLOCKS_PER_SM:.0%} of the SMs or a time under "
    f"{scaled(classes.SHORT_SECONDS, 's')}, and latency otherwise."
)


def view(result: Bound) -> View:
    findings, headline = [_class(result)], result.class_ or "undecided"
    series = {"loads": {UNITS[key].name: pct for key, pct in result.loads_pct.items()}}
    if result.unit:
        headline += f": {UNITS[result.unit].name} {percent(result.busiest_pct)}"
    if sms := _sms(result):
        findings.append(sms)
        # The steep start of the curve would flatten its knee.
        near = {count: factor for count, factor in (result.slowdown or {}).items() if factor <= _CHARTED_SLOWDOWN}
        series["slowdown"] = {f"{count} SMs": factor for count, factor in near.items()} | {f"{result.gpu_sms} SMs": 1.0}
        headline += f", {result.fewest_sms} SMs alone"
    if result.intensity:
        findings.append(_intensity(result.intensity, result.class_))
    is_answered = bool(result.class_ and result.fewest_sms)
    return View(headline, tuple(findings), series=series, brief=_brief(result), is_answered=is_answered)


def _brief(result: Bound) -> tuple[str, ...]:
    load = f"{UNITS[result.busiest].label} at {percent(result.busiest_pct)} of its peak"
    if result.unit:
        first = f"{UNITS[result.unit].side.capitalize()}, with {load}."
    elif result.class_ == SMALL:
        first = f"Small: {_smallness(result)}."
    else:
        first = f"{listed(result.possible_classes, 'or').capitalize()}. The busiest unit is {load}."
    if result.fewest_sms is None:
        return (first,)
    sms = f"all {result.gpu_sms}" if result.fewest_sms == result.gpu_sms else f"{result.fewest_sms} of {result.gpu_sms}"
    caveat = " (not validated here)" * (not result.validated)
    alone = f"Alone, it needs {sms} SMs to stay within {result.allowed_slowdown_pct:g}% of its time{caveat}"
    return first, f"{alone}, and leaves a neighbour {left}." if (left := _left(result)) else f"{alone}."


def _left(result: Bound) -> str | None:
    if not result.leaves_pct or result.fewest_sms == result.gpu_sms:
        return None
    return listed([f"{pct:.0f}% of {UNITS[key].name}" for key, pct in result.leaves_pct.items()])


def _class(result: Bound) -> Finding:
    busiest = UNITS[result.busiest]
    most = f"the busiest unit, {busiest.label}, is at {percent(result.busiest_pct)} of its peak"
    if result.unit:
        title, text = f"{busiest.side.capitalize()} bound", _binding(result)
    elif result.class_ == LATENCY:
        title, text = "Latency bound", f"{most}. The Verdict has the stall reasons."
    elif result.class_ == SMALL:
        title, text = "Small", f"{_smallness(result)}, and {most}."
    else:
        title, text = "Undecided", f"{most}."
    return Finding("Class", f"{title}. {text[0].upper()}{text[1:]}")


def _binding(result: Bound) -> str:
    unit, pct, loads = UNITS[result.busiest], result.busiest_pct, result.loads_pct
    text = f"{unit.label} is at {percent(pct)} of its peak"
    if unit.key == "l2_slice" and "l2" in loads:
        text += f" where the average slice is at {percent(loads['l2'])}"
    others = (UNITS[key] for key, load in loads.items() if UNITS[key].binds_from <= max(load, BUSY_PCT))
    other = next((other for other in others if other.side != unit.side), None)
    beside = other and f"The busiest {other.side} unit, {other.label}, is at {percent(loads[other.key])}."
    return " ".join(filter(None, (f"{text}.", beside, _UNIT_NOTES.get(unit.key))))


def _smallness(result: Bound) -> str:
    if result.few_blocks:
        return f"the grid has {counted(result.few_blocks, 'block')} for {result.profiled_sms} SMs"
    return f"the launch takes under {scaled(classes.SHORT_SECONDS, 's')}"


def _sms(result: Bound) -> Finding | None:
    fewest, whole = result.fewest_sms, result.gpu_sms
    if not (fewest and whole and result.curve and result.fewest_sms_range):
        return None
    least, most = result.fewest_sms_range
    aim = f"within {result.allowed_slowdown_pct:g}% of its {scaled(result.curve.seconds(whole), 's')}"
    if fewest < whole:
        parts = [f"With the rest idle, {fewest} of {whole} SMs should keep it {aim} on the whole GPU"]
    else:
        parts = [f"Alone, it needs all {whole} SMs to stay {aim}"]
    parts[0] += f" (range {least} to {most})." if least < most else "."
    if fewest < most and scaling.has_long_block(result.curve, result.profiled_sms):
        parts.append(f"That is if its longest block starts early: if it starts last, allow {most}.")
    if left := _left(result):
        parts.append(f"That leaves a neighbour {left}; `sassline plan` predicts them side by side.")
    if result.bytes_in_flight and fewest < whole and result.unit in _STREAMED:
        parts.append(f"A full SM has up to {scaled(result.bytes_in_flight, 'B')} of loads in flight.")
    limit = 1 + result.allowed_slowdown_pct / 100
    if slower := [str(count) for count, factor in (result.slowdown or {}).items() if count > fewest and factor > limit]:
        parts.append(f"On {listed(slower)} SMs a part-filled last wave may cost more.")
    if result.profiled_sms < whole and result.basis != scaling.TWO_REPORTS:
        parts.append(f"It was profiled on {result.profiled_sms} SMs, so times on more are extrapolated.")
    if result.basis == scaling.TWO_REPORTS:
        parts.append("A second report, from another number of SMs, refined this.")
    parts += [CAVEATS[key] for key in (result.basis, result.unvalidated) if key and key in CAVEATS]
    return Finding("SMs needed", " ".join(parts))


def _intensity(ridge: Intensity, decided: str | None) -> Finding:
    work = "thread instructions" if ridge.work == INSTRUCTIONS else f"{_path_name(ridge.work)} {ops_unit(ridge.work)}s"
    is_above = ridge.per_byte > ridge.ridge_per_byte
    text = (
        f"Intensity is {significant(ridge.per_byte)} {work} per {ridge.level.upper()} byte, "
        f"{'above' if is_above else 'below'} the ridge point of {significant(ridge.ridge_per_byte)}."
    )
    if decided == COMPUTE and not is_above:
        text += " It is compute bound all the same: the ridge assumes that every instruction does the most work it can."
    elif is_above and decided not in (COMPUTE, None):
        text += f" That only rules out {ridge.level.upper()} bandwidth as the limit."
    return Finding("Roofline", text)


def _path_name(path: str) -> str:
    return " ".join(word if word.isalpha() else word.upper() for word in path.split("_"))
