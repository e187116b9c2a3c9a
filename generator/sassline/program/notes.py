"""What is worth knowing about a program, though it is no change with a saving."""

from collections.abc import Iterator, Sequence

from sassline.inputs.callers import CUBLAS, PYTORCH
from sassline.program.calls import Call, is_streaming
from sassline.program.launches import Launch, time_of
from sassline_core.base.wording import percent

_NOTABLE_PCT = 5
_THIN_FLOPS_PER_BYTE = 32
"""With 16-bit weights, about the size of the batch. GPUs turn compute-bound at some hundreds."""
_DRAM_BOUND_PCT = 55
PROFILE = "sassline profile -o report -- python script.py"


def notes(launches: Sequence[Launch], calls: Sequence[Call]) -> Iterator[str]:
    total = sum(map(time_of, launches))

    def pct(chosen: Sequence[Launch]) -> float:
        return 100 * sum(map(time_of, chosen)) / total if total else 0

    if (share := pct([call.main for call in calls if _reads_weights(call)])) >= _NOTABLE_PCT:
        yield (
            f"{percent(share)} of the time is in GEMVs or thin GEMMs that wait for their weights from DRAM. Only fewer "
            "bytes (quantised weights) or a larger batch help."
        )
    if share := pct([launch for launch in launches if launch.origin.autotuning]):
        yield f"{percent(share)} of the time is an autotuner's trials, which get no advice. Leave them out: {PROFILE}"
    if not any(launch.origin.library == PYTORCH or launch.origin.op for launch in launches):
        return
    if not any(launch.origin.shapes for launch in launches):
        share = pct([launch for launch in launches if is_streaming(launch)])
        seen = f"{percent(share)} of the time is in PyTorch's pointwise and reduction kernels, some of which may fuse. "
        yield (
            f"{seen * (share >= _NOTABLE_PCT)}The report has no operators with their shapes, so unfused operators and "
            f"attention cannot be found. Collect them with: {PROFILE}"
        )
    elif (
        share := pct([one for one in launches if one.origin.library == PYTORCH and not one.origin.op])
    ) >= _NOTABLE_PCT:
        yield (
            f"{percent(share)} of the time is in PyTorch's kernels with no operator, as in a CUDA graph or a thread, "
            "where unfused operators and attention cannot be found."
        )
    elif not any(launch.origin.source for launch in launches):
        yield f"The report has no Python stacks, so no lines. Collect them with: {PROFILE}"


def _reads_weights(call: Call) -> bool:
    reading, sizes = call.main.reading, call.matrices
    if call.origin.library != CUBLAS or (reading.loads_pct.get("dram") or 0) < _DRAM_BOUND_PCT:
        return False
    if sizes:
        return sizes.batch == 1 and min(sizes.rows, sizes.columns) <= _THIN_FLOPS_PER_BYTE
    return (reading.flops or 0) <= _THIN_FLOPS_PER_BYTE * (reading.dram_bytes or 0)
