"""Attention written out: a GEMM, a softmax and a GEMM over one matrix of scores."""

import re
from collections.abc import Iterator, Sequence
from math import prod

from sassline.program.advice import attained
from sassline.program.advice.kind import Kind, Part, lacks_shapes, launches_of, seconds_for, sized
from sassline.program.calls import Call
from sassline_core.base.wording import counted

_SOFTMAX = re.compile(r"aten::(_softmax|_safe_softmax|exp_?)$")
_MOST_BETWEEN = 24
_BACKWARD_WORK = 2.5
"""It computes the scores again, and four GEMMs."""
_CALL = (
    "Call torch.nn.functional.scaled_dot_product_attention, which keeps them on the chip; in transformers, "
    'attn_implementation="sdpa"; in nn.MultiheadAttention, need_weights=False.'
)
_FALLBACK = (
    "scaled_dot_product_attention fell back to that. Under torch.nn.attention.sdpa_kernel([SDPBackend.FLASH_ATTENTION, "
    "SDPBackend.EFFICIENT_ATTENTION]) it says which argument to change."
)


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
        peaks, width = first.main.reading.peaks, between[-1].element_bytes
        if not (softmax and peaks and _leads(first, softmax, between) and _leads(softmax, between[-1], between)):
            continue
        if width not in (2, 4) or not (peak := peaks.tensor_ops_per_second.get("fp16" if width == 2 else "tf32")):
            continue
        moved = scores.batch * (scores.rows + scores.columns) * (scores.inner + values.columns) * width
        rate = peak * (attained.ATTENTION if width == 2 else attained.FP32_ATTENTION)
        forward = [first, *between, *copies.get(_outermost(first), ()), *copies.get(_outermost(between[-1]), ())]
        forward = list(dict.fromkeys(forward))
        backward = [gradient for call in forward for gradient in gradients.get(call, ())]
        after = seconds_for(peaks, moved, scores.flops + values.flops, rate) * (1 + _BACKWARD_WORK * bool(backward))
        is_fallback = any("scaled_dot_product_attention" in operator.name for operator in first.main.operators)
        yield Part(launches_of([*forward, *backward]), after, _FALLBACK if is_fallback else _CALL, first.origin)


def _outermost(call: Call) -> int | None:
    return call.main.operators[0].id


def _up_to_next_gemm(following: Sequence[Call], elements: int) -> list[Call]:
    """Those that take a tensor as large as the scores, or what such a call made. Masks, biases and the values may be
    computed among them."""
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
        f"scores go through DRAM. {parts[0].edit}"
    )


KIND = Kind("attention", "Unfused attention", _find, _words, lacks_shapes, "nothing else needs the attention weights")
