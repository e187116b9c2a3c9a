"""What CI can require of a launch, and whether the launch meets it."""

import difflib
import math
import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from sassline.builds import kernels
from sassline.errors import UserError
from sassline.program.advice import KINDS
from sassline.program.application import Application, Saving
from sassline.program.notes import PROFILE
from sassline.run.results import LaunchResult
from sassline_core.advice.kinds import LABELS
from sassline_core.advice.verdict import Change
from sassline_core.analyses.mma.result import Mma
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.errors import Missing, describe
from sassline_core.base.wording import listed, located, ops_unit, percent, scaled
from sassline_core.count.mma.forms import ACCUMULATOR_ONLY, FAMILIES, TYPES, WARPGROUP

ANY = "any"
INPUTS = (ANY, *(name for name in TYPES if name not in ACCUMULATOR_ONLY))
ACCUMULATORS = ("fp64", "fp32", "fp16", "int32")
_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "\N{MICRO SIGN}s": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6, "ns": 1e-9}
ROUNDING = 1e-9
"""So that a time of exactly the limit passes."""

Subject = TypeVar("Subject", contravariant=True)
RunOrCode = LaunchResult | kernels.Entry


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Outcome(NamedTuple):
    status: Status
    evidence: str


class Check(NamedTuple, Generic[Subject]):
    requirement: str
    judge: Callable[[Subject], Outcome]


def tensor_cores(text: str) -> Check[RunOrCode]:
    """`text` is an input type, optionally with `:` and an accumulator type. Only what the hardware ran counts."""
    wanted, colon, accumulator = (part.strip() for part in text.lower().partition(":"))
    for name, known in ((wanted, INPUTS), *([(accumulator, ACCUMULATORS)] if colon else [])):
        _require_known(f"--tensor-cores {text}", name, known, "a type there")

    def judge(subject: RunOrCode) -> Outcome:
        if (mma := subject.mma) is None:
            return unknown(subject, "mma")
        matches = [_matches(form, wanted, accumulator, mma) for form in mma.forms if form.tensor_cores]
        if True in matches:
            return Outcome(Status.PASSED, _summary(mma))
        all_listed = mma.evidence != "op_counters" or mma.ops is not None if isinstance(mma, Mma) else mma.complete
        if None in matches or not all_listed or (wanted == "fp16" and _may_have_placeholders(mma)):
            return unknown(subject, "mma")
        return Outcome(Status.FAILED, _summary(mma))

    types = ("" if wanted == ANY else f" on {wanted.upper()}") + (f" into {accumulator.upper()}" if colon else "")
    return Check(f"tensor cores{types}", judge)


def _judge_emulation(subject: RunOrCode) -> Outcome:
    if (mma := subject.mma) is None or mma.emulated is None:
        return unknown(subject, "mma")
    return Outcome(Status.FAILED if mma.emulated else Status.PASSED, _summary(mma))


NO_EMULATION = Check("no emulation", _judge_emulation)


def least_occupancy(pct: float) -> Check[LaunchResult]:
    _require_percentage("--min-occupancy", pct)

    def judge(launch: LaunchResult) -> Outcome:
        if launch.occupancy is None or (achieved := launch.occupancy.achieved_pct) is None:
            return unknown(launch, "occupancy")
        return Outcome(Status.PASSED if achieved >= pct else Status.FAILED, f"achieved {achieved:.2f}%")

    return Check(f"occupancy of at least {pct:g}%", judge)


def least_roof(pct: float) -> Check[LaunchResult]:
    _require_percentage("--min-roof", pct)

    def judge(launch: LaunchResult) -> Outcome:
        roofline = launch.roofline
        if roofline is None or roofline.roof_pct is None or roofline.roof_ops_per_second is None:
            return unknown(launch, "roofline")
        roof = scaled(roofline.roof_ops_per_second, f"{ops_unit(roofline.work)}/s")
        evidence = f"{roofline.work} at {roofline.roof_pct:.2f}% of {roof}"
        return Outcome(Status.PASSED if roofline.roof_pct >= pct else Status.FAILED, evidence)

    return Check(f"at least {pct:g}% of the roof", judge)


def most_time(text: str) -> Check[LaunchResult]:
    match = re.fullmatch(rf"((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?) ?({'|'.join(_SECONDS)})", text.strip().lower())
    if not match or not 0 < (most := float(match[1]) * _SECONDS[match[2]]) < math.inf:
        raise UserError(f"--max-time {text}: give a time with its unit, such as 250us, 1.5ms or 2s")

    def judge(launch: LaunchResult) -> Outcome:
        if not (seconds := launch.seconds):
            return Outcome(Status.UNKNOWN, describe(Missing("time", "the report has no time for it")))
        status = Status.PASSED if seconds <= most * (1 + ROUNDING) else Status.FAILED
        return Outcome(status, f"took {seconds / _SECONDS[match[2]]:.4g} {match[2]}")

    return Check(f"at most {match[1]} {match[2]}", judge)


def named_cause(text: str) -> str:
    cause = re.sub(r"[- ]", "_", text.strip().lower())
    _require_known(f"--no-cause {text}", cause, (ANY, *LABELS | KINDS), "a cause")
    return cause


def no_cause(cause: str) -> Check[LaunchResult]:
    """A flaw that would save too little to be advised passes."""

    def judge(launch: LaunchResult) -> Outcome:
        verdict = launch.verdict
        if verdict and (advised := [change for change in verdict.changes if cause in (ANY, change.cause)]):
            return Outcome(Status.FAILED, "; ".join(map(_advised, advised)))
        if verdict is None or any(cause in (ANY, unchecked) for unchecked in verdict.unchecked):
            return unknown(launch, "verdict")
        return Outcome(Status.PASSED, "there, but not worth changing" if cause in verdict.harmless else "none found")

    return Check(_without(cause), judge)


def no_cause_in_caller(cause: str) -> Check[Application]:
    def judge(whole: Application) -> Outcome:
        if advised := [change for change in whole.changes if change.by_caller and cause in (ANY, change.cause)]:
            return Outcome(Status.FAILED, " ".join(f"{_advised(one)}. {one.advice}" for one in advised))
        if unchecked := [key for key in whole.unchecked if cause in (ANY, key)]:
            lacking = f"Some launches lack the time, counters or operator to look for {listed(unchecked, 'or')}."
            return Outcome(Status.UNKNOWN, f"{lacking} Collect them, without --top or a CUDA graph: {PROFILE}")
        return Outcome(Status.PASSED, "none found")

    return Check(_without(cause), judge)


def _without(cause: str) -> str:
    return "nothing worth changing" if cause == ANY else f"no {cause}"


def _advised(change: Change | Saving) -> str:
    place = f" at {located(*change.source)}" if change.source else ""
    return (
        change.cause + place + ("" if change.saves_pct is None else f" costs {percent(change.saves_pct)} of the time")
    )


def _require_known(option: str, name: str, known: Sequence[str], kind: str) -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {near[0]}?" if near else f"use {listed(known, 'or')}"
        raise UserError(f"{option}: {name!r} is not {kind}; {hint}")


def _require_percentage(option: str, pct: float) -> None:
    if not 0 <= pct <= 100:
        raise UserError(f"{option} {pct:g}: give a percentage from 0 to 100")
    if 0 < pct < 1:
        raise UserError(f"{option} {pct:g}: give a percentage, such as {100 * pct:g}, not a fraction")


def unknown(subject: RunOrCode, analysis: str) -> Outcome:
    reasons = (describe(gap) for gap in subject.missing if gap.analysis == analysis)
    return Outcome(Status.UNKNOWN, next(reasons, "The report cannot tell."))


def _may_have_placeholders(mma: Mma | kernels.Mma) -> bool:
    return isinstance(mma, Mma) and mma.placeholder_ops is None


def _matches(form: FormUse, wanted: str, accumulator: str, mma: Mma | kernels.Mma) -> bool | None:
    if wanted not in (ANY, *form.possible_inputs) or (accumulator and form.accumulator not in (None, accumulator)):
        return False
    if (wanted != ANY and form.input is None) or (accumulator and form.accumulator is None):
        return None
    others = [other for other in mma.forms if other is not form and _is_warpgroup(other)]
    may_be_placeholders = _may_have_placeholders(mma) and form.family == "HGMMA" and not form.shape
    return None if wanted == "fp16" and may_be_placeholders and others else True


def _is_warpgroup(form: FormUse) -> bool:
    return form.family in FAMILIES and FAMILIES[form.family].issue == WARPGROUP


def _summary(mma: Mma | kernels.Mma) -> str:
    parts = []
    for form in mma.forms:
        ran = "/".join(form.possible_inputs).upper()
        ran += f" into {form.accumulator.upper()}" if form.accumulator else ""
        ran = f"{ran} MMA" if form.tensor_cores else "CUDA-core code"
        written = f"{(form.source_input or 'unknown').upper()} MMA emulated as " if form.emulated else ""
        parts.append(written + ran)
    verb, nothing = ("holds", "holds no MMA") if mma.evidence == "code" else ("ran", "no MMA ran")
    return f"{verb} {listed(list(dict.fromkeys(parts)))}" if parts else nothing
