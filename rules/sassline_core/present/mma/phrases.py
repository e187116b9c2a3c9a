"""Forms, types and places in words."""

from collections.abc import Sequence

from sassline_core.analyses.mma import work
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import UNKNOWN, listed, located
from sassline_core.count.mma.forms import Form, Shape

_LINES_NAMED = 2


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
