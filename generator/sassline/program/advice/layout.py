"""Convolutions whose tensors cuDNN converts to NHWC and back."""

import re
from collections.abc import Iterator, Sequence
from math import prod

from sassline.inputs.callers import CUDNN
from sassline.program.advice import attained
from sassline.program.advice.kind import Kind, Part, is_unknown, seconds_for
from sassline.program.calls import Call
from sassline_core.base.wording import counted

_CONVERSION = re.compile(r"(?i)nchwToNhwc|nhwcToNchw|tensorTransform")


def _find(calls: Sequence[Call]) -> Iterator[Part]:
    """PyTorch's batch norm is slow on NCHW too, where it has few channels to spread over the SMs."""
    in_nchw: set[Call | None] = set()
    for call in calls:
        of_cudnn = (launch for launch in call.launches if launch.origin.library == CUDNN)
        conversions = [launch for launch in of_cudnn if _CONVERSION.search(launch.name)]
        if call.op and conversions and conversions[0] is call.launches[0] and "nhwcToNchw" in conversions[0].name:
            continue  # its input is in NHWC already, and cuDNN chose a kernel for NCHW
        if conversions:
            in_nchw.add(call)
            yield Part(conversions, 0, origin=call.origin)
        elif "batch_norm" in call.op and call.inputs and (call.forward or call.inputs[0].producer) in in_nchw:
            in_nchw.add(call)
            passes = 5 if call.origin.backward else 3 if len(call.launches) > 1 else 2
            moved = passes * prod(call.inputs[0].shape) * call.element_bytes
            if peaks := call.main.reading.peaks:
                yield Part(
                    call.launches, seconds_for(peaks, moved * attained.DRAM / attained.BATCH_NORM), origin=call.origin
                )


def _words(parts: Sequence[Part]) -> str:
    conversions = sum(len(part.launches) for part in parts if not part.seconds_after)
    norms = ", and batch norm is slow in NCHW" * any(part.seconds_after for part in parts)
    return (
        f"cuDNN spends {counted(conversions, 'kernel')} on converting the tensors of convolutions between NCHW and "
        f"NHWC{norms}. Keep them in NHWC: .to(memory_format=torch.channels_last), on the model and on its input."
    )


KIND = Kind("memory_layout", "Layout conversions", _find, _words, is_unknown)
