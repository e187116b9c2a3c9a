"""Words and chart values for the Integer Roofline."""

from sassline_core.analyses.integer import cautions
from sassline_core.analyses.integer.limits import LEVEL_LABELS
from sassline_core.analyses.integer.result import Integer
from sassline_core.base.wording import UNKNOWN, counted, listed, located, percent, scaled
from sassline_core.count.integer.roles import DATA, ROLES
from sassline_core.count.integer.weights import DEFAULT
from sassline_core.present.findings import WARNING, Finding, Table, View

_PASSES_DIFFER_PCT = 5
_DIVERGENT_PCT = 10
_LITTLE_DATA_PCT = 10
_IDLE_PCT = 0.5
_BARS = 16
_TABLE_ROWS = 20


def view(result: Integer) -> View:
    findings = (_rate(result), *_cautions(result), *_details(result))
    busy = {limit.label.removeprefix("the "): limit.pct for limit in result.limits if limit.pct >= _IDLE_PCT}
    series = {"busy": busy}
    if result.ops_by_opcode:
        series["by_opcode"] = dict(list(result.ops_by_opcode.items())[:_BARS])
        series["by_role"] = {
            f"{width.upper()} {role}": amount
            for role in ROLES
            for width, amount in (result.ops[role] or {}).items()
            if amount
        }
    series = {key: bars for key, bars in series.items() if bars}
    return View(_headline(result), findings, _roofline(result), series, _brief(result), bool(result.widths))


def works_on_data(result: Integer | None) -> bool:
    """False where nearly all its ops are known to compute addresses or to steer."""
    data = result.ops_by_role[DATA] if result else None
    return data is None or not (result and result.total_ops) or 100 * data >= _LITTLE_DATA_PCT * result.total_ops


def _brief(result: Integer) -> tuple[str, ...]:
    if not works_on_data(result):
        nearly = "nearly " * bool(result.ops_by_role[DATA])
        return (f"{scaled(result.total_ops or 0, 'op')}, {nearly}all for addresses and control.",)
    lost = result.lanes_lost_pct or 0
    lanes = f"{percent(lost)} of the lanes were inactive." * (lost >= _DIVERGENT_PCT)
    return tuple(filter(None, (_amount(result), _speed(result), lanes)))


def _headline(result: Integer) -> str:
    if result.ops_per_second is None:
        return "ops unknown" if result.total_ops is None else scaled(result.total_ops, "op")
    share = "" if result.ceiling_pct is None else f", {percent(result.ceiling_pct)} of ceiling"
    return scaled(result.ops_per_second, "op/s") + share


def _roofline(result: Integer) -> dict[str, float | str | None]:
    """Everything per SM cycle, as ncu's chart wants it. A logarithmic axis has no zero."""
    if result.ops_per_second is None or result.ceiling_pct is None or result.clock_hz is None:
        return {}
    per_second = {
        "all": result.ops_per_second,
        "all_data": sum(width.data_ops_per_second for width in (result.widths or {}).values()),
        "all_roof": result.roof_ops_per_second,
        "all_ceiling": result.ceiling_ops_per_second,
    }
    for name, width in (result.widths or {}).items():
        per_second |= {name: width.ops_per_second, f"{name}_data": width.data_ops_per_second}
        per_second[f"{name}_roof"] = width.roof_ops_per_second
        per_second[f"{name}_ceiling"] = 100 * width.ops_per_second / result.ceiling_pct if result.ceiling_pct else None
    if result.tensor and result.tensor.ops:
        per_second |= {"mma": result.tensor.ops_per_second, "mma_roof": result.tensor.roof_ops_per_second}
    for name, use in result.memory.items():
        if use:
            per_second |= {name: use.bytes_per_second, f"{name}_peak": use.peak_bytes_per_second}
    return {"clock": result.clock_hz, **{key: rate / result.clock_hz for key, rate in per_second.items() if rate}}


def _rate(result: Integer) -> Finding:
    sentences, ranked = [_amount(result), _speed(result)], result.limits
    if ranked:
        sentences.append(f"The busiest unit is {ranked[0].label}, at {percent(ranked[0].pct)}.")
    if lost := result.lanes_lost_pct:
        sentences.append(f"Divergence or predication left {percent(lost)} of the integer lanes inactive.")
    if (uncertain := result.uncertain_width_pct or 0) >= 1:
        sentences.append(f"For {percent(uncertain)} of the ops, the code does not tell 64 bits from two of 32.")
    if (mma := result.tensor) and mma.ops:
        roof = mma.roof_ops_per_second
        share = f", {percent(100 * mma.ops_per_second / roof)} of its own roof ({mma.basis})" if roof else ""
        sentences.append(f"Apart from that, integer MMA ran at {scaled(mma.ops_per_second, 'op/s')}{share}.")
    if result.weights != DEFAULT:
        sentences.append(f"Weights: {result.weights}.")
    return Finding("Rate", " ".join(filter(None, sentences)))


def _amount(result: Integer) -> str:
    if result.total_ops is None:
        return f"Warps executed {scaled(result.integer_instructions)} integer instructions."
    if not result.total_ops:
        return "No integer ops ran."
    amount = scaled(result.total_ops, "op")
    if (data := result.ops_by_role[DATA]) is not None:
        widths = [width.upper() for width, ops in (result.ops[DATA] or {}).items() if ops >= data / 100 > 0]
        amount += f", {percent(100 * data / result.total_ops)} on data ({listed(widths)})" if data else ", none on data"
    return f"{amount}."


def _speed(result: Integer) -> str:
    if not result.ops_per_second or result.ceiling_ops_per_second is None:
        return ""
    return (
        f"{scaled(result.ops_per_second, 'op/s')} is {percent(result.ceiling_pct or 0)} of the "
        f"{scaled(result.ceiling_ops_per_second, 'op/s')} that this instruction mix allows."
    )


def _cautions(result: Integer) -> list[Finding]:
    findings, difference = [], result.counts_differ_pct or 0
    passes_differ = (
        f"the pass that counts by instruction saw {percent(abs(difference))} {'more' if difference > 0 else 'fewer'} "
        "than the hardware counted in another, as happens when threads spin or race"
    )
    suspects = {
        cautions.CALIBRATION: "the calibration, which this launch exceeds: run `sassline calibrate` on an idle GPU",
        cautions.COUNTS: f"the instruction counts: {passes_differ}",
        cautions.PEAK: "its peak, or the launch's time, clock or SM count, which may differ between passes",
    }
    for limit, excess in zip(result.limits, result.above_roof, strict=False):
        suspect = suspects[excess.suspect]
        text = f"The point is above its roof, at {percent(limit.pct)} of the limit of {limit.label}. Suspect {suspect}."
        findings.append(Finding("Above the roof", text, WARNING))
    if abs(difference) > _PASSES_DIFFER_PCT:
        findings.append(Finding("Counts vary", f"Instruction counts vary between runs: {passes_differ}."))
    if result.unknown_opcodes:
        text = (
            f"{counted(result.unknown_instructions, 'warp instruction')} of {listed(result.unknown_opcodes)} "
            "took issue slots but count no ops, because the opcode table lacks them."
        )
        findings.append(Finding("Unknown opcodes", text, WARNING))
    return findings


def _details(result: Integer) -> list[Finding]:
    if result.ops_by_kind_and_pipe is None or not works_on_data(result):
        return []
    rows = []
    for kind, pipe, amount in result.ops_by_kind_and_pipe:
        if pipe is None:
            rows.append((kind, scaled(amount), "L1 or L2", "", ""))
            continue
        use = result.pipes[pipe]
        busy = UNKNOWN if use.busy_pct is None else percent(use.busy_pct)
        lanes = f"{use.lanes_per_cycle:.3g} ({use.basis})"
        rows.append((kind, scaled(amount), use.label.removeprefix("the "), lanes, busy))
    peaks = [
        f"{LEVEL_LABELS[name]} {scaled(use.peak_bytes_per_second, 'B/s')} ({use.basis})"
        for name, use in result.memory.items()
        if use and use.peak_bytes_per_second
    ]
    roofs = [
        f"{name.upper()} {scaled(width.roof_ops_per_second, 'op/s')}" for name, width in (result.widths or {}).items()
    ]
    text = "An integer op is one arithmetic, logic, shift or compare on one element. One instruction can hold several."
    text += f" Roofs: {', '.join(roofs + peaks)}." if roofs else ""
    table = Table("Ops by kind", ("Kind", "Ops", "Runs on", "Lanes per cycle and SM", "Busy"), tuple(rows))
    findings = [Finding("Roofs", text, table=table, detail=True)]
    if result.source_lines and result.total_ops:
        lines = result.source_lines[:_TABLE_ROWS]
        places = [located(line.file, line.line) for line in lines]
        by_line = tuple((place, *map(scaled, line[2:])) for place, line in zip(places, lines, strict=True))
        share = percent(100 * sum(lines[0][2:]) / result.total_ops)
        text = f"The busiest source line is {places[0]}, with {share} of the integer ops."
        table = Table("Ops by source line", ("Line", "Data", "Address", "Control"), by_line)
        findings.append(Finding("Source lines", text, table=table, detail=True))
    return findings
