"""What an emulation costs, and which forms are native or faster on this GPU. The verdict says what that is worth."""

from collections.abc import Iterator

from sassline_core.advice import mma_phrases as phrases
from sassline_core.analyses.mma.result import Mma
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.wording import counted, ops_unit, percent, scaled
from sassline_core.count.mma import requests
from sassline_core.present.findings import Finding, Marker


def markers(use: FormUse, text: str) -> tuple[Marker, ...]:
    return tuple(Marker(site.pc, site.source, text) for site in use.sites)


def emulations(result: Mma) -> Iterator[Finding]:
    for use in result.forms:
        if use.source_accumulator and use.source_instructions is not None:
            instead, at = phrases.native(use), phrases.place(use.source_lines)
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


def faster_form(result: Mma) -> Iterator[Finding]:
    """For the form with most ops that has one."""
    for use in result.forms:
        if use.faster:
            yield Finding("Faster MMA", phrases.comparison(use, use.faster))
            return
