"""The answer and the forms in words, and the bars that the section draws."""

from collections.abc import Iterator

from sassline_core.advice import mma_phrases as phrases
from sassline_core.analyses.mma.entry import NO_TENSOR_CORES
from sassline_core.analyses.mma.result import Mma
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.wording import UNKNOWN, counted, listed, ops_unit, percent, scaled
from sassline_core.count.mma import forms, survey
from sassline_core.present.findings import WARNING, Finding, Table, View
from sassline_core.present.mma import alternatives, paths_view

_FORMS_IN_TEXT = 4
_VISIBLE_ACTIVITY_PCT = 0.05
_HEADER = ("Opcode", "Shape", "Types", "Asked for", "Instructions", "Ops", "Peak", "Share of peak", "Source")
_WHY_NOT = {survey.OP_COUNTERS: "every tensor op counter is 0", NO_TENSOR_CORES: "this GPU has none"}


def view(result: Mma) -> View:
    findings = (
        _verdict(result),
        *alternatives.emulations(result),
        *_never_run(result),
        *alternatives.faster_form(result),
        *_dequantised(result),
        *_misleading_counters(result),
        *_disagreement(result),
        *paths_view.work_finding(result),
        paths_view.roofline_finding(result),
    )
    shares = {_label(use): use.peak_pct for use in result.mmas if use.peak_pct is not None}
    series = {
        "work_gop": {phrases.path(path): ops / 1e9 for path, ops in result.work_ops.items() if ops is not None},
        "form_peak_pct": shares or ({} if result.mmas else {"no MMA ran": 0.0}),
    }
    is_answered = not result.forms or (result.ops is not None and result.emulated is not None)
    return View(_headline(result), findings, series=series, brief=(_brief(result),), is_answered=is_answered)


def _brief(result: Mma) -> str:
    emulated = list(dict.fromkeys(phrases.asked(use) for use in result.forms if use.emulated))
    emulation = f" {listed(emulated[:_FORMS_IN_TEXT])} {'are' if emulated[1:] else 'is'} emulated." if emulated else ""
    if not result.tensor_cores:
        has_none = result.mmas or result.evidence == NO_TENSOR_CORES
        return f"Not used{': this GPU has none' if has_none else ''}.{emulation}"
    main, *others = result.mmas
    text = f"Used: {phrases.types(main.form)}"
    if main.peak_pct is not None and main.peak_ops_per_second:
        text += f", at {percent(main.peak_pct)} of its peak of {_peak(main)}"
    return text + f", and {counted(len(others), 'other MMA opcode')}" * bool(others) + f".{emulation}"


def _peak(use: FormUse) -> str:
    return scaled(use.peak_ops_per_second or 0, f"{ops_unit(use.possible_inputs[0])}/s")


def unit(result: Mma) -> str:
    """Of sums over all its MMAs."""
    units = {ops_unit(use.possible_inputs[0]) for use in result.mmas}
    return units.pop() if len(units) == 1 else "op"


def inputs(result: Mma) -> str:
    return ", ".join(dict.fromkeys("/".join(use.possible_inputs).upper() for use in result.mmas))


def _headline(result: Mma) -> str:
    emulated = ", ".join(dict.fromkeys(use.source_input.upper() for use in result.forms if use.source_input))
    answer = f"used: {inputs(result)}" if result.tensor_cores else "not used"
    return f"{answer} (emulates {emulated})" if emulated else answer


def _label(use: FormUse) -> str:
    is_tcgen05 = use.form.issue == forms.TCGEN05
    name = use.opcode if use.shape and not is_tcgen05 else None
    label = name or f"{phrases.name(use.form)} {phrases.types(use.form)}"
    if is_tcgen05 and use.shape:
        label += f" {phrases.shape(use.shape)}"
    return f"{label} for {phrases.asked(use)}" if use.emulated else label


def _verdict(result: Mma) -> Finding:
    mmas = result.mmas
    is_all_said = len(result.forms) == len(mmas) <= 1 and not result.emulated
    table = None if is_all_said else Table("MMA instructions", _HEADER, tuple(map(_row, result.forms)))
    described = [_sentence(use) for use in mmas[:_FORMS_IN_TEXT]]
    if len(mmas) > _FORMS_IN_TEXT:
        described.append(f"And {counted(len(mmas) - _FORMS_IN_TEXT, 'other MMA opcode')}.")
    if result.tensor_cores:
        text = " ".join(["Tensor cores were used.", *described])
    elif mmas:
        text = " ".join(["Tensor cores were not used: this GPU has none, and runs MMAs on other units.", *described])
    else:
        text = f"Tensor cores were not used: {_WHY_NOT.get(result.evidence, 'no MMA instruction ran')}."
    return Finding("Use", text, table=table)


def _sentence(use: FormUse) -> str:
    name = phrases.name(use.form) + (f" ({phrases.shape(use.shape)})" if use.shape else "")
    parts = [name if use.instructions is None else f"{use.instructions:,} x {name}"]
    if use.ops is not None:
        parts.append(scaled(use.ops, ops_unit(use.possible_inputs[0])))
    if use.peak_pct is not None and use.peak_ops_per_second:
        kind = {None: "", False: "dense ", True: "sparse "}[use.sparse]
        parts.append(f"{percent(use.peak_pct)} of its {kind}peak of {_peak(use)}")
    if at := phrases.place(use.source_lines):
        parts.append(f"at {at}")
    return f"{phrases.types(use.form)}: {', '.join(parts)}."


def _row(use: FormUse) -> tuple[str, ...]:
    form = use.form
    unknown = UNKNOWN if form.is_mma else "-"
    return (
        phrases.name(form),
        phrases.shape(use.shape) if form.is_mma else "-",
        phrases.types(form),
        phrases.asked(use) if use.emulated else "-",
        unknown if not use.instructions else f"{use.instructions:,}",
        unknown if use.ops is None else f"{use.ops:,}",
        f"{_peak(use)} ({use.peak_basis})" if use.peak_ops_per_second else unknown,
        unknown if use.peak_pct is None else percent(use.peak_pct),
        phrases.place(use.source_lines) or "-",
    )


def _never_run(result: Mma) -> Iterator[Finding]:
    if not result.not_executed:
        return
    names = []
    for use in result.not_executed[:_FORMS_IN_TEXT]:
        at = phrases.place(use.source_lines)
        name = f"an emulated {phrases.asked(use)}" if use.emulated else phrases.name(use.form)
        names.append(f"{name} at {at}" if at else name)
    note = "This MMA is compiled in, but never ran in this launch."
    markers = tuple(marker for use in result.not_executed for marker in alternatives.markers(use, note))
    yield Finding(
        "MMA never run", f"Compiled in, but never run: {listed(list(dict.fromkeys(names)))}.", markers=markers
    )


def _dequantised(result: Mma) -> Iterator[Finding]:
    """The source's own conversions are no emulation, but they look like FP8 MMA to whoever wrote FP8 types."""
    taken = {use.source_input or use.input for use in result.forms}
    if result.fp8_conversions and "fp16" in taken and "fp8" not in taken:
        conversions = counted(result.fp8_conversions, "instruction")
        yield Finding("FP8", f"No FP8 MMA ran: the kernel itself converts FP8 to FP16, in {conversions}.")


def _misleading_counters(result: Mma) -> Iterator[Finding]:
    if result.predicated_off_ops:
        text = (
            f"Another {scaled(result.predicated_off_ops, unit(result))} of MMAs are predicated off. They do no work, "
            "but ncu's op counters count them, and they occupy the tensor pipe: a branch around them would not."
        )
        yield Finding("Misleading counter", text)
    elif (activity := result.hfma2_pct or 0) >= _VISIBLE_ACTIVITY_PCT:
        text = f"ncu's {percent(activity)} of tensor pipe activity is HFMA2.MMA: half arithmetic or a move, not an MMA."
        yield Finding("Misleading counter", text)
    if result.placeholder_ops:
        text = (
            f"ncu's op counters show another {scaled(result.placeholder_ops, 'FLOP')} of FP16, which is not work: "
            "the compiler marks a warpgroup commit with an HGMMA that has no destination."
        )
        yield Finding("Misleading counter", text, detail=any(use.input == "fp16" for use in result.mmas))


def _disagreement(result: Mma) -> Iterator[Finding]:
    if (total := result.disagreeing_counter_ops) is not None:
        executed = (result.ops or 0) + (result.placeholder_ops or 0)
        text = (
            f"The executed MMAs make {scaled(executed, unit(result))}, "
            f"but the op counters {scaled(total, unit(result))}. "
            "ncu collects them in different passes, so the kernel may not do the same work every time."
        )
        yield Finding("Counts disagree", text, WARNING)
