"""MMA forms, their types and their alternatives in words, for the verdict and the Tensor Cores section."""

from collections.abc import Sequence

from sassline_core.analyses.mma import uses, work
from sassline_core.analyses.mma.uses import Faster, FormUse
from sassline_core.base import wording
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import UNKNOWN, listed, located
from sassline_core.count.mma import forms, requests
from sassline_core.count.mma.forms import Form, Shape

_LINES_NAMED = 2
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


def shape(dimensions: Shape | None) -> str:
    return "m{}n{}k{}".format(*dimensions) if dimensions else UNKNOWN


def inputs(form: Form) -> str:
    return listed([name.upper() for name in form.inputs], "or")


def types(form: Form) -> str:
    """`FP16 in, FP32 out, dense`"""
    parts = [f"{inputs(form)} in"]
    if form.accumulator:
        parts.append(f"{form.accumulator.upper()} out")
    if form.sparse is not None:
        parts.append("sparse" if form.sparse else "dense")
    if form.block_scaled:
        parts.append("block-scaled")
    return ", ".join(parts)


def name(form: Form) -> str:
    if not form.is_mma:
        return "CUDA cores"
    return form.opcode or form.family or "MMA"


def path(key: str) -> str:
    if key.startswith(work.TENSOR):
        taken = key.removeprefix(work.TENSOR)
        return "tensor" if taken == work.UNKNOWN_TYPE else f"tensor {taken.upper()}"
    return key if key == work.INTEGER else key.upper()


def asked(use: FormUse) -> str:
    return f"{(use.source_input or UNKNOWN).upper()} {shape(use.source_shape)}"


def place(lines: Sequence[SourceLine]) -> str:
    """`gemm.cu:40, gemm.cu:52 and more`; empty without line information."""
    named = [located(*line) for line in lines[:_LINES_NAMED]]
    return ", ".join(named) + (" and more" if len(lines) > _LINES_NAMED else "")


def native(use: FormUse) -> str:
    wanted = (use.source_input or "").upper()
    if use.emulation in _NATIVE:
        return _NATIVE[use.emulation]
    if use.native_issue is None:
        return f"This GPU has no {wanted} MMA: unpack to {inputs(use.form)} once, and use that."
    if use.emulation == requests.XOR_AS_AND:
        return _XOR_BY_AND
    return f"{wanted} is native here only as {_PTX[use.native_issue]}."


def _name(faster: Faster) -> str:
    if faster.change == uses.FP16_ACCUMULATOR:
        return "an FP16 accumulator"
    return _PTX[faster.to] if faster.change == uses.OTHER_FAMILY else f"the shape {faster.to}"


def comparison(use: FormUse, faster: Faster) -> str:
    if faster.change == uses.OWN_SHAPE:
        return f"HMMA.884 is Volta's instruction, kept for compatibility: Turing's own is {faster.to}."
    return f"On this GPU {_name(faster)} has {wording.times(faster.peak_ratio or 1)} the peak of {name(use.form)}."
