"""What an emulation costs, and which forms are native or faster on this GPU. The verdict says what that is worth."""

from collections.abc import Iterator

from sassline_core.analyses.mma import uses
from sassline_core.analyses.mma.result import Mma
from sassline_core.analyses.mma.uses import Faster, FormUse
from sassline_core.base.wording import counted, ops_unit, percent, scaled
from sassline_core.count.mma import forms, requests
from sassline_core.present.findings import Finding, Marker
from sassline_core.present.mma import phrases

_PTX = {
    forms.WARP: "warp-level MMA (mma.sync)",
    forms.WARPGROUP: "warpgroup MMA (wgmma.mma_async)",
    forms.TCGEN05: "tcgen05.mma",
}
_NATIVE = {
    requests.ON_CUDA_CORES: "m8n8k4 has no tensor core instruction from compute capability 8.0 on: use m16n8k16.",
    requests.PADDED: "Use m16n8k16 or m16n8k32, which fill all rows.",
    requests.REORDERED: "mma.sp::ordered_metadata is native.",
}
_XOR_BY_AND = "AND is native: popc(a XOR b) = popc(a) + popc(b) - 2 popc(a AND b)."


def markers(use: FormUse, text: str) -> tuple[Marker, ...]:
    return tuple(Marker(*site, text) for site in use.sites)


def emulations(result: Mma) -> Iterator[Finding]:
    for use in result.forms:
        if use.source_accumulator and use.source_instructions is not None:
            instead, at = native(use), phrases.place(use.source_lines)
            amount = scaled(use.source_ops or 0, ops_unit(use.source_input))
            text = (
                f"An MMA is emulated. The source asks {counted(use.source_instructions, 'time')} for "
                f"{phrases.asked(use)} into {use.source_accumulator.upper()} ({amount})"
                f"{at and f' at {at}'}. {_what_ran(use)} {instead}"
            )
            note = f"{phrases.asked(use)} is emulated here. {instead}"
            yield Finding("Emulation", text, markers=markers(use, note))


def _what_ran(use: FormUse) -> str:
    requested = use.source_instructions or 1
    if not use.form.is_mma:
        ran = "The tensor cores do none of it: each runs on the CUDA cores"
    else:
        ran = f"Each runs as {(use.instructions or 0) / requested:.3g} x {phrases.name(use.form)}"
    if use.emulation == requests.PADDED:
        return f"{ran} with half of its rows zero, so half of the tensor work is wasted."
    if not (use.other_instructions and use.other_instructions_pct):
        return f"{ran}."
    count = f"{use.other_instructions / requested:,.0f}"
    cost = f" plus {count} other instructions" if use.form.is_mma else f", as {count} instructions"
    return f"{ran}{cost}, which are {percent(use.other_instructions_pct)} of all that the kernel executes."


def native(use: FormUse) -> str:
    asked = (use.source_input or "").upper()
    if use.emulation in _NATIVE:
        return _NATIVE[use.emulation]
    if use.native_issue is None:
        return f"This GPU has no {asked} MMA: unpack to {phrases.inputs(use.form)} once, and use that."
    if use.emulation == requests.XOR_AS_AND:
        return _XOR_BY_AND
    return f"{asked} is native here only as {_PTX[use.native_issue]}."


def _name(faster: Faster) -> str:
    if faster.change == uses.FP16_ACCUMULATOR:
        return "an FP16 accumulator"
    return _PTX[faster.to] if faster.change == uses.OTHER_FAMILY else f"the shape {faster.to}"


def comparison(use: FormUse, faster: Faster) -> str:
    if faster.change == uses.OWN_SHAPE:
        return f"HMMA.884 is Volta's instruction, kept for compatibility: Turing's own is {faster.to}."
    return f"On this GPU {_name(faster)} has {faster.peak_ratio:.2g} times the peak of {phrases.name(use.form)}."


def faster_form(result: Mma) -> Iterator[Finding]:
    """For the form with most ops that has one."""
    for use in result.forms:
        if use.faster:
            yield Finding("Faster form", comparison(use, use.faster))
            return
