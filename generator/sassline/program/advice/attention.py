"""Attention written out: a GEMM, a softmax and a GEMM over one matrix of scores."""

import re
from collections.abc import Iterator, Sequence
from math import prod

from sassline.program.advice.kind import (
    ATTENTION_SHARE,
    FP32_ATTENTION_SHARE,
    Kind,
    Part,
    launches_of,
    seconds_for,
    sized,
)
from sassline.program.calls import Call
from sassline_core.base.wording import counted

_SOFTMAX = re.compile(r"aten::(_softmax|_safe_softmax|exp_?)$")
_MOST_BETWEEN = 24
_BACKWARD_WORK = 2.5
"""It computes the scores again, and four GEMMs."""


def _find(calls: Sequence[Call]) -> Iterator[Part]:
    gradients: dict[Call, list[Call]] = {}
    copies: dict[int | None, list[Call]] = {}  # matmul makes its operands contiguous, which the fused kernel need not
    for call in calls:
        if call.forward:
            gradients.setdefault(call.forward, []).append(call)
        elif any(operator.name == "aten::clone" for operator in call.main.operators):
            copies.setdefault(_outermost(call), []).append(call)
    for at, first in enumerate(calls):
        if not (scores := first.matrices) or first.origin.backward:
            continue
        between = _up_to_next_gemm(calls[at + 1 : at + _MOST_BETWEEN], scores.batch * scores.rows * scores.columns)
        values = between[-1].matrices if between else None
        if not values or values[:3] != (scores.batch, scores.rows, scores.columns):
            continue
        softmax = next((call for call in between if _SOFTMAX.match(call.op)), None)
        peaks, is_half = first.main.reading.peaks, between[-1].element_bytes == 2
        if not (softmax and peaks and _leads(first, softmax, between) and _leads(softmax, between[-1], between)):
            continue
        if not (peak := peaks.tensor_ops_per_second.get("fp16" if is_half else "tf32")):
            continue
        moved = scores.batch * (scores.rows + scores.columns) * (scores.inner + values.columns) * (2 if is_half else 4)
        rate = peak * (ATTENTION_SHARE if is_half else FP32_ATTENTION_SHARE)
        forward = [first, *between, *copies.get(_outermost(first), ()), *copies.get(_outermost(between[-1]), ())]
        forward = list(dict.fromkeys(forward))
        backward = [gradient for call in forward for gradient in gradients.get(call, ())]
        after = seconds_for(peaks, moved, scores.flops + values.flops, rate) * (1 + _BACKWARD_WORK * bool(backward))
        yield Part(launches_of([*forward, *backward]), after, origin=first.origin)


def _outermost(call: Call) -> int | None:
    return call.main.operators[0].id


def _up_to_next_gemm(following: Sequence[Call], elements: int) -> list[Call]:
    """Those that take a tensor as large as the scores, or what such a call made. Masks may be built among them."""
    found: list[Call] = []
    for call in following:
        if any(prod(one.shape) == elements or one.producer in found for one in call.inputs):
            found.append(call)
        if not call.is_streaming:
            break
    return found


def _leads(start: Call, end: Call, between: Sequence[Call]) -> bool:
    reached = {start}
    for call in between:
        if any(one.producer in reached for one in call.inputs):
            reached.add(call)
    return end in reached


def _words(parts: Sequence[Part]) -> str:
    first, second = (parts[0].origin.shapes or ())[-2:]
    times = f", {counted(len(parts), 'time')}" * (len(parts) > 1)
    return (
        f"Attention is written out as a GEMM, a softmax and a GEMM{times}, so its {sized((*first[:-1], second[-1]))} "
        "scores go through DRAM. Call torch.nn.functional.scaled_dot_product_attention, which keeps them on the chip; "
        'in transformers, attn_implementation="sdpa".'
    )


KIND = Kind("attention", "Unfused attention", _find, _words, "nothing else needs the attention weights")
