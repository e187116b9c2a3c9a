"""Convolutions whose tensors cuDNN converts to NHWC and back."""

import re
from collections.abc import Iterator, Sequence

from sassline.inputs.callers import CUDNN
from sassline.program.advice.kind import Kind, Part
from sassline.program.calls import Call
from sassline_core.base.wording import counted

_CONVERSION = re.compile(r"(?i)nchwToNhwc|nhwcToNchw|tensorTransform")


def _find(calls: Sequence[Call]) -> Iterator[Part]:
    for call in calls:
        of_cudnn = (launch for launch in call.launches if launch.origin.library == CUDNN)
        if conversions := [launch for launch in of_cudnn if _CONVERSION.search(launch.name)]:
            yield Part(conversions, 0, origin=call.origin)


def _words(parts: Sequence[Part]) -> str:
    return (
        f"cuDNN spends {counted(sum(len(part.launches) for part in parts), 'kernel')} on converting the tensors of "
        "convolutions between NCHW and NHWC. Keep them in NHWC: .to(memory_format=torch.channels_last), on the model "
        "and on its input."
    )


KIND = Kind("memory_layout", "Layout conversions", _find, _words)
