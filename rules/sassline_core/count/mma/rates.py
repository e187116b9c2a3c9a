"""How near each form came to its peak, nvprof's levels, and the roof of integer MMA."""

from collections.abc import Iterable

from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.count.mma import peaks
from sassline_core.count.mma.forms import Form
from sassline_core.count.mma.survey import Survey, Use, survey
from sassline_core.hardware.metrics import stock
from sassline_core.launch.launch import Launch
from sassline_core.launch.traffic import DOCUMENTED, REPORT

_TOLERATED_PCT = 102.0
LEVEL_NAMES = ("Idle", "Low", "Low", "Low", "Mid", "Mid", "Mid", "High", "High", "High", "Max")

_ACTIVE = "cycles_active.avg.pct_of_peak_sustained_active"
_FLOAT_PIPE = (stock(f"sm__pipe_tensor_op_hmma_{_ACTIVE}"), stock(f"sm__pipe_tensor_subpipe_hmma_{_ACTIVE}"))
_INTEGER_PIPE = (stock(f"sm__pipe_tensor_op_imma_{_ACTIVE}"), stock(f"sm__pipe_tensor_subpipe_imma_{_ACTIVE}"))
_SM_ACTIVE_CYCLES = stock("sm__cycles_active.sum")


class Rate(Record):
    peak_ops_per_second: float
    basis: str
    pct: float


class Levels(Record):
    """nvprof's two, from 0 to 10."""

    precision: int | None
    int_: int | None


class IntegerMma(Record):
    """The JSON's `integer.tensor`, which none of the other integer figures includes."""

    ops: int
    ops_per_second: float
    roof_ops_per_second: float | None = None
    """Of this launch's mix of integer MMAs."""
    basis: str | None = None


def peak_per_second(launch: Launch, form: Form) -> tuple[float, str] | None:
    found = peaks.peak(launch, form) if form.is_mma else None
    try:
        return found and (found.ops_per_cycle * launch.sms * launch.clock_hz, found.basis)
    except Unavailable:
        return None


def rate(launch: Launch, use: Use) -> Rate | None:
    """None also where the form ran faster than its supposed peak, which is then not its peak."""
    peak = peak_per_second(launch, use.form)
    if peak is None or use.ops is None:
        return None
    try:
        pct = 100 * use.ops / launch.seconds / peak[0]
    except Unavailable:
        return None
    return Rate(*peak, pct) if pct <= _TOLERATED_PCT else None


def integer_mma(launch: Launch) -> IntegerMma | None:
    """None if the ops are unknown; 0 ops if no integer MMA ran."""
    found = launch.once(survey)
    uses = [use for use in found.uses if use.form.is_integer] if found else []
    if not found or not found.is_complete or any(use.ops is None for use in uses):
        return None
    ops = sum(use.ops or 0 for use in uses)
    known = [(use.ops or 0, *peak) for use in uses if (peak := peak_per_second(launch, use.form))]
    if not ops or len(known) < len(uses):
        return IntegerMma(ops, ops / launch.seconds)
    least_seconds = sum(form_ops / peak for form_ops, peak, _ in known)
    basis = REPORT if all(row[2] == REPORT for row in known) else DOCUMENTED
    return IntegerMma(ops, ops / launch.seconds, ops / least_seconds, basis)


def nvprof_levels(launch: Launch, found: Survey) -> Levels:
    mmas = [use for use in found.uses if use.form.is_mma]
    levels = (_level(launch, found, [use for use in mmas if use.form.is_integer == kind]) for kind in (False, True))
    return Levels(*levels)


def _level(launch: Launch, found: Survey, uses: list[Use]) -> int | None:
    """Tenths of the SMs' active time in which the tensor cores worked, and at least 1 if they did at all."""
    if not uses:
        return 0 if found.is_complete else None
    pct = _busy_pct(launch, uses)
    if pct is None:
        pct = launch.value(*(_INTEGER_PIPE if uses[0].form.is_integer else _FLOAT_PIPE))
    return None if pct is None else min(10, max(1, round(pct / 10)))


def _busy_pct(launch: Launch, uses: Iterable[Use]) -> float | None:
    """From the ops, because the pipe's own counter includes HFMA2.MMA."""
    cycles = 0.0
    for use in uses:
        per_cycle = peaks.reachable(launch, use.form)
        if use.ops is None or per_cycle is None:
            return None
        cycles += use.ops / per_cycle
    try:
        return 100 * cycles / (launch.value(_SM_ACTIVE_CYCLES) or launch.sms * launch.clock_hz * launch.seconds)
    except Unavailable:
        return None
