"""What CI can require of a launch, and whether the launch meets it."""

import difflib
import math
import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sassline.errors import UserError
from sassline.run.summary import Record
from sassline_core.base.errors import Missing, describe
from sassline_core.base.wording import listed, located, ops_unit, percent, scaled
from sassline_core.count.mma.forms import ACCUMULATOR_ONLY, FAMILIES, TYPES, WARPGROUP
from sassline_core.present.verdict.advice import LABELS

ANY = "any"
INPUTS = (ANY, *(name for name in TYPES if name not in ACCUMULATOR_ONLY))
ACCUMULATORS = ("fp64", "fp32", "fp16", "int32")
_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "\N{MICRO SIGN}s": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6, "ns": 1e-9}
ROUNDING = 1e-9
"""So that a time of exactly the limit passes."""


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Outcome(NamedTuple):
    status: Status
    evidence: str


class Check(NamedTuple):
    requirement: str
    judge: Callable[[Record], Outcome]


def tensor_cores(text: str) -> Check:
    """`text` is an input type, optionally with `:` and an accumulator type. Only what the hardware ran counts."""
    wanted, colon, accumulator = (part.strip() for part in text.lower().partition(":"))
    for name, known in ((wanted, INPUTS), *([(accumulator, ACCUMULATORS)] if colon else [])):
        _require_known(f"--tensor-cores {text}", name, known, "a type there")

    def judge(launch: Record) -> Outcome:
        mma = launch.get("mma")
        if mma is None:
            return unknown(launch, "mma")
        ran = [form for form in mma["forms"] if form["tensor_cores"]]
        matches = [_matches(form, wanted, accumulator, mma) for form in ran]
        if True in matches:
            return Outcome(Status.PASSED, _summary(mma))
        all_listed = mma["ops"] is not None if mma["evidence"] == "op_counters" else mma.get("complete", True)
        dropped = mma.get("placeholder_ops", 0) is None and wanted == "fp16"
        if None in matches or not all_listed or dropped:
            return unknown(launch, "mma")
        return Outcome(Status.FAILED, _summary(mma))

    types = ("" if wanted == ANY else f" on {wanted.upper()}") + (f" into {accumulator.upper()}" if colon else "")
    return Check(f"tensor cores{types}", judge)


def no_emulation() -> Check:
    def judge(launch: Record) -> Outcome:
        mma = launch.get("mma")
        if mma is None or mma["emulated"] is None:
            return unknown(launch, "mma")
        return Outcome(Status.FAILED if mma["emulated"] else Status.PASSED, _summary(mma))

    return Check("no emulation", judge)


def least_occupancy(pct: float) -> Check:
    _require_percentage("--min-occupancy", pct)

    def judge(launch: Record) -> Outcome:
        occupancy = launch.get("occupancy")
        if occupancy is None or occupancy["achieved_pct"] is None:
            return unknown(launch, "occupancy")
        achieved = occupancy["achieved_pct"]
        return Outcome(Status.PASSED if achieved >= pct else Status.FAILED, f"achieved {achieved:.2f}%")

    return Check(f"occupancy of at least {pct:g}%", judge)


def least_roof(pct: float) -> Check:
    _require_percentage("--min-roof", pct)

    def judge(launch: Record) -> Outcome:
        roofline = launch.get("roofline")
        if roofline is None or None in (roofline["roof_pct"], roofline["roof_ops_per_second"]):
            return unknown(launch, "roofline")
        roof = scaled(roofline["roof_ops_per_second"], f"{ops_unit(roofline['work'])}/s")
        evidence = f"{roofline['work']} at {roofline['roof_pct']:.2f}% of {roof}"
        return Outcome(Status.PASSED if roofline["roof_pct"] >= pct else Status.FAILED, evidence)

    return Check(f"at least {pct:g}% of the roof", judge)


def most_time(text: str) -> Check:
    match = re.fullmatch(rf"((?:\d+\.?\d*|\.\d+)(?:e-?\d+)?) ?({'|'.join(_SECONDS)})", text.strip().lower())
    if not match or not 0 < (most := float(match[1]) * _SECONDS[match[2]]) < math.inf:
        raise UserError(f"--max-time {text}: give a time with its unit, such as 250us, 1.5ms or 2s")

    def judge(launch: Record) -> Outcome:
        if not (seconds := launch.get("seconds")):
            return Outcome(Status.UNKNOWN, describe(Missing("time", "the report has no time for it")))
        status = Status.PASSED if seconds <= most * (1 + ROUNDING) else Status.FAILED
        return Outcome(status, f"took {seconds / _SECONDS[match[2]]:.4g} {match[2]}")

    return Check(f"at most {match[1]} {match[2]}", judge)


def no_cause(text: str) -> Check:
    """A flaw that would save too little to be advised passes."""
    cause = re.sub(r"[- ]", "_", text.strip().lower())
    _require_known(f"--no-cause {text}", cause, (ANY, *LABELS), "a cause")

    def judge(launch: Record) -> Outcome:
        verdict = launch.get("verdict")
        if verdict and (advised := [change for change in verdict["changes"] if cause in (ANY, change["cause"])]):
            return Outcome(Status.FAILED, "; ".join(map(_advised, advised)))
        if verdict is None or any(cause in (ANY, unchecked) for unchecked in verdict["unchecked"]):
            return unknown(launch, "verdict")
        return Outcome(Status.PASSED, "there, but not worth changing" if cause in verdict["harmless"] else "none found")

    return Check("nothing worth changing" if cause == ANY else f"no {cause}", judge)


def _advised(change: Record) -> str:
    place = f" at {located(source['file'], source['line'])}" if (source := change["source"]) else ""
    cost = "" if change["saves_pct"] is None else f" costs {percent(change['saves_pct'])} of the time"
    return f"{change['cause']}{place}{cost}"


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


def unknown(launch: Record, analysis: str) -> Outcome:
    for gap in launch.get("missing") or ():
        if gap["analysis"] == analysis:
            return Outcome(Status.UNKNOWN, describe(Missing(analysis, gap["reason"], gap["collect_with"])))
    return Outcome(Status.UNKNOWN, "The report cannot tell.")


def _matches(form: dict[str, Any], wanted: str, accumulator: str, mma: dict[str, Any]) -> bool | None:
    if wanted not in (ANY, *form["possible_inputs"]) or (
        accumulator and form["accumulator"] not in (None, accumulator)
    ):
        return False
    if (wanted != ANY and form["input"] is None) or (accumulator and form["accumulator"] is None):
        return None
    others = [other for other in mma["forms"] if other is not form and _is_warpgroup(other)]
    may_be_placeholders = mma.get("placeholder_ops", 0) is None and form["family"] == "HGMMA" and not form["shape"]
    return None if wanted == "fp16" and may_be_placeholders and others else True


def _is_warpgroup(form: dict[str, Any]) -> bool:
    return form["family"] in FAMILIES and FAMILIES[form["family"]].issue == WARPGROUP


def _summary(mma: dict[str, Any]) -> str:
    parts = []
    for form in mma["forms"]:
        ran = "/".join(form["possible_inputs"]).upper()
        ran += f" into {form['accumulator'].upper()}" if form["accumulator"] else ""
        ran = f"{ran} MMA" if form["tensor_cores"] else "CUDA-core code"
        written = f"{(form['source_input'] or 'unknown').upper()} MMA emulated as " if form["emulated"] else ""
        parts.append(written + ran)
    verb, nothing = ("holds", "holds no MMA") if mma["evidence"] == "code" else ("ran", "no MMA ran")
    return f"{verb} {listed(list(dict.fromkeys(parts)))}" if parts else nothing
