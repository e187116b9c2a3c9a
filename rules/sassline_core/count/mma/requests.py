"""What the source asked for where the compiler put something else in its place."""

from sassline_core.base.records import Record
from sassline_core.count.mma.forms import Shape, ops_of

ON_CUDA_CORES = "cuda_cores"
"""FP16 m8n8k4 as shuffles and FP32 arithmetic."""
WIDENED = "widened"
"""FP8 as FP16; INT4 and INT1 as INT8."""
XOR_AS_AND = "xor_as_and"
PADDED = "padded"
"""INT8 m8n8k16 as m16n8k16 with half of its rows zero."""
REORDERED = "reordered_metadata"
"""`mma.sp` without `::ordered_metadata`, after a routine that sorts the metadata."""


class Request(Record):
    emulation: str
    input: str
    accumulator: str
    shape: Shape

    @property
    def ops_each(self) -> int:
        """A warp's FP16 m8n8k4 is four separate matrix multiplies."""
        return ops_of(self.shape) * (4 if self.emulation == ON_CUDA_CORES else 1)
