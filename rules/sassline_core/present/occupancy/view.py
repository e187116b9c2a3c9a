"""The findings, header values and chart of the Occupancy Breakdown section."""

from collections.abc import Iterator

from sassline_core.analyses.bound.classes import FEW_BLOCKS_PER_SM
from sassline_core.analyses.occupancy.breakdown import Occupancy
from sassline_core.analyses.occupancy.waterfall import NEGLIGIBLE_POINTS
from sassline_core.base.wording import percent
from sassline_core.hardware.occupancy import causes, counters
from sassline_core.model.policies import WORTHWHILE_PCT
from sassline_core.present.findings import OK, WARNING, Finding, View
from sassline_core.present.occupancy import limit_text, steps
from sassline_core.present.occupancy.cause_text import TEXTS
from sassline_core.present.occupancy.limit_text import LABELS, exact

_UNEVEN_SMS = (causes.TAIL, causes.UNEVEN_BLOCKS, causes.CLUSTERS)
"""One change of the verdict stands for all three."""
_WITHIN_NOISE = 1.01
_AMPLE_PCT = 75
"""From here up, a loss that costs no time is not worth a word."""


def view(found: Occupancy) -> View:
    levels, cause = steps.levels(found), main_label(found)
    findings = [_summary(found), *_arithmetic(found, levels), *_limit(found), *_changes(found), *_causes(found)]
    findings.sort(key=lambda finding: finding.detail)
    bars = steps.bars(levels)
    headline = f"{percent(found.theoretical_pct)} theoretical"
    if found.achieved_pct is not None:
        note = cause or (None if found.waterfall else "inconsistent")
        headline = f"{percent(found.achieved_pct)} of {percent(found.theoretical_pct)}" + f", {note}" * bool(note)
        if not found.waterfall:
            bars["Achieved, as measured"] = found.achieved_pct
    unexplained = found.waterfall and found.waterfall.total(causes.UNEXPLAINED)
    is_answered = unexplained is not None and unexplained < NEGLIGIBLE_POINTS
    return View(headline, tuple(findings), series={"waterfall": bars}, brief=_brief(found), is_answered=is_answered)


def _brief(found: Occupancy) -> tuple[str, ...]:
    first = f"{percent(found.theoretical_pct)} theoretical"
    if found.achieved_pct is not None:
        first = f"{percent(found.achieved_pct)} achieved of a possible {percent(found.theoretical_pct)}"
    if found.device_pct and found.device_pct <= (found.achieved_pct or 100) - NEGLIGIBLE_POINTS:
        first += f", {percent(found.device_pct)} of the device filled"
    if cause := main_label(found):
        is_ample = (found.device_pct or found.achieved_pct or found.theoretical_pct) >= _AMPLE_PCT
        is_harmless = _is_harmless(found)
        if (is_ample and is_harmless) or (found.main_cause == causes.UNEXPLAINED and not found.matters):
            return (f"{first}.",)
        return (f"{first}. Main cause: {cause}{', which costs little time' * (is_harmless and _is_estimated(found))}.",)
    is_inconsistent = found.achieved_pct is not None and found.waterfall is None
    return (f"{first}, so the measurement is inconsistent." if is_inconsistent else f"{first}.",)


def main_label(found: Occupancy) -> str | None:
    if found.waterfall and found.waterfall.only_overhead:
        return LABELS[causes.LAUNCH_OVERHEAD]
    return found.main_cause and LABELS[found.main_cause]


def _summary(found: Occupancy) -> Finding:
    waterfall, cause = found.waterfall, found.main_cause
    theoretical, level = exact(found.theoretical_pct), OK
    if found.achieved_pct is None:
        filled = f", and {exact(found.device_pct)} of the device was filled" if found.device_pct else ""
        sentences = [f"Theoretical occupancy is {theoretical}{filled}.", _worth(found) * bool(found.limiters)]
    elif waterfall is None:
        sentences = [
            f"The measurement is inconsistent: achieved occupancy ({exact(found.achieved_pct)}) is above theoretical"
            f" ({theoretical}), so no loss is attributed at run time. Counters from different replays can disagree,"
            " and other work on the GPU adds to them.",
            _worth(found) * bool(found.limiters),
        ]
        level = OK if found.achieved_pct < _WITHIN_NOISE * found.theoretical_pct else WARNING
    else:
        filled = f", and {exact(found.device_pct)} with idle SMs counted" if found.device_pct is not None else ""
        sentences = [f"Achieved occupancy is {exact(found.achieved_pct)} of a possible {theoretical}{filled}."]
        if cause is None:
            sentences.append("Little is lost.")
        elif waterfall.only_overhead:
            sentences.append("The kernel loses little: the rest is the fixed time around so short a launch.")
        elif cause == causes.UNEXPLAINED:
            sentences += [f"The largest loss, {waterfall.total(cause):.1f} points, is unexplained.", _worth(found)]
        else:
            name = limit_text.limiter_names(found.held) if cause in found.limiters else LABELS[cause]
            points = f", {waterfall.total(cause):.1f} points" * (waterfall.total(cause) >= NEGLIGIBLE_POINTS)
            sentences += [f"Main cause: {name}{points}.", _worth(found)]
    return Finding("Occupancy", " ".join(filter(None, sentences)), level)


def _is_harmless(found: Occupancy) -> bool:
    """Of the main cause. It can be the largest loss while only another costs time."""
    if found.matters is None or found.main_cause == causes.UNEXPLAINED:
        return found.matters is False
    saved = found.time_saved_pct or {}
    if found.main_cause in found.limiters:
        own = [change.time_saved_pct for change in found.changes]
        is_another = max(saved.values(), default=0.0) >= WORTHWHILE_PCT
        return not found.matters or (is_another and all(pct is not None and pct < WORTHWHILE_PCT for pct in own))
    alike = _UNEVEN_SMS if found.main_cause in _UNEVEN_SMS else (found.main_cause,)
    most = max((pct for cause, pct in saved.items() if cause in alike), default=WORTHWHILE_PCT)
    return not found.matters or most < WORTHWHILE_PCT


def _is_estimated(found: Occupancy) -> bool:
    """Whether the time that the main cause costs was worked out. A cause with no remedy on record saves 0."""
    if found.main_cause in found.limiters:
        return bool(found.changes) and all(change.time_saved_pct is not None for change in found.changes)
    return bool((found.time_saved_pct or {}).get(found.main_cause or ""))


def _worth(found: Occupancy) -> str:
    if found.matters is None:
        return ""
    if found.matters and _is_harmless(found):
        return "That costs little time, but the Verdict has another change to the launch's shape."
    if found.matters:
        return "It matters: the Verdict has the change and what it saves."
    if found.grid.blocks < FEW_BLOCKS_PER_SM * found.grid.sms and not _is_estimated(found):
        return "The Verdict has no change for it."
    return f"More warps would not save {WORTHWHILE_PCT:.0f}% of the time, so this is not a fault."


def _arithmetic(found: Occupancy, levels: list[steps.Level]) -> Iterator[Finding]:
    shape, activity, device_pct = found.shape, found.activity, found.device_pct
    sums = f"{steps.sums(levels)}."
    formulas = [f"Theoretical ({counters.THEORETICAL_PCT.name}) = {limit_text.theoretical_formula(shape, found.held)}."]
    if activity:
        achieved, most = exact(activity.achieved_pct), shape.sm.warps
        warps = activity.achieved_pct / 100 * most
        sums += f" Achieved = {counters.ACHIEVED_WARPS.name} / {most} = {warps:.2f} / {most} = {achieved}."
        if activity.resident_blocks:
            formulas.append(
                f"Those {warps:.2f} warps = {activity.resident_blocks:.2f} resident blocks"
                f" ({counters.BLOCK_CYCLES.name} / {counters.ACTIVE_CYCLES.name})"
                f" x {warps / activity.resident_blocks:.2f} live warps each."
            )
        if activity.cycles and device_pct is not None:
            formulas.append(
                f"Device filled = achieved x {counters.ACTIVE_CYCLES.name} / {counters.ELAPSED_CYCLES.name}"
                f" = {achieved} x {activity.cycles.active:,.0f} / {activity.cycles.elapsed:,.0f} = {exact(device_pct)}."
            )
    yield Finding("Waterfall", sums)
    table = limit_text.limit_table(shape, found.held) if found.held.limiters else None
    yield Finding("Formulas", " ".join([*formulas, limit_text.waves(found.grid)]), table=table, detail=True)


def _limit(found: Occupancy) -> Iterator[Finding]:
    held = found.held
    if text := limit_text.limit(found.shape, held):
        if held.limiters and found.grid.waves < 1:
            text += " The whole grid is resident already, so a higher limit alone adds no warp."
        elif held.limiters and found.grid.waves == 1:
            text += " The grid is exactly one wave, so it must grow with the limit."
        slight = 0 < 100 - held.occupancy_pct < NEGLIGIBLE_POINTS
        yield Finding("Limit" if held.limiters else "Partial warp", text, detail=slight)


def _changes(found: Occupancy) -> Iterator[Finding]:
    if found.changes:
        texts = (limit_text.advice(change, found.shape) for change in found.changes)
        lead = "These would raise theoretical occupancy, whether or not that saves time."
        yield Finding("Higher occupancy", " ".join([lead, *texts]), detail=found.matters is False)


def _causes(found: Occupancy) -> Iterator[Finding]:
    waterfall, savings = found.waterfall, found.time_saved_pct or {}
    if waterfall is None:
        return
    for cause in sorted(causes.AT_RUN_TIME, key=waterfall.total, reverse=True):
        if waterfall.total(cause) >= NEGLIGIBLE_POINTS:
            is_harmless = found.matters is not None and savings.get(cause, 0.0) < WORTHWHILE_PCT
            yield Finding(LABELS[cause].capitalize(), TEXTS[cause](found), detail=is_harmless)
