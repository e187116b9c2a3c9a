"""Library GEMMs that are kept off their fast kernels: by an odd size, or by FP32."""

from collections.abc import Iterator, Sequence
from math import ceil

from sassline.inputs.callers import CUBLAS, CUDNN
from sassline.program.advice import attained
from sassline.program.advice.kind import LAUNCH_SECONDS, Kind, Part, is_unknown, seconds_for, sized
from sassline.program.calls import Call, Matrices
from sassline.program.launches import Launch, time_of
from sassline_core.base.wording import counted

_ELEMENT_BYTES = {"fp16": 2, "bf16": 2, "tf32": 4}
_LOAD_BYTES = 16
_ACTIVE_PCT = 1
_ROUND_SIZE, _MOST_PADDING = 64, 1.05
"""Whole tiles are faster still, where they add little."""
_UNALIGNED_SHARE = 0.2
"""Of the TF32 peak: loads of one element feed the MMA at about a quarter of the rate of aligned ones."""
_GPU_TILES, _TILE = 128, 64
"""A GEMM with fewer tiles than about this leaves SMs idle."""


def _input(call: Call) -> str | None:
    """The type on the tensor cores, or `fp32` off them. Without its code, the kernel's name and loads tell."""
    reading = call.main.reading
    if reading.tensor_type or not (reading.loads_pct or reading.tensor_cores is False):
        return reading.tensor_type
    if reading.tensor_cores or (reading.tensor_cores is None and reading.loads_pct.get("tensor", 0) >= _ACTIVE_PCT):
        return {2: "fp16", 4: "tf32"}.get(call.element_bytes)
    return "fp32" if call.element_bytes == 4 else None


def _seconds(call: Call, input_: str, share: float) -> float | None:
    """On the tensor cores. Without shapes, the work is what the counters measured."""
    reading, sizes = call.main.reading, call.matrices
    fp32_peak = (reading.peaks.fp32_ops_per_second if reading.peaks else None) or 0
    flops = (
        sizes.flops
        if sizes
        else reading.flops or reading.loads_pct.get("fma", 0) / 100 * fp32_peak * time_of(call.main)
    )
    if not (flops and reading.peaks and (peak := reading.peaks.tensor_ops_per_second.get(input_))):
        return None
    moved = reading.dram_bytes or 0
    if sizes:
        moved = sizes.elements * _ELEMENT_BYTES[input_]
        share *= min(1, sizes.batch * ceil(sizes.rows / _TILE) * ceil(sizes.columns / _TILE) / _GPU_TILES)
    return LAUNCH_SECONDS + seconds_for(reading.peaks, moved, flops, share * peak)


def _odd(sizes: Matrices, input_: str, with_rows: bool = False) -> list[int]:
    """The rows matter only where the first matrix is transposed."""
    dimensions = dict.fromkeys((sizes.columns, sizes.inner, *[sizes.rows] * with_rows))
    return [size for size in dimensions if size > 1 and size * _ELEMENT_BYTES[input_] % _LOAD_BYTES]


def _padded(size: int, input_: str) -> int:
    round_, step = _ROUND_SIZE * ceil(size / _ROUND_SIZE), _LOAD_BYTES // _ELEMENT_BYTES[input_]
    return round_ if round_ <= _MOST_PADDING * size else step * ceil(size / step)


def _unaligned(calls: Sequence[Call]) -> Iterator[Part]:
    for call in calls:
        reading, sizes = call.main.reading, call.matrices
        if call.origin.library != CUBLAS or (input_ := _input(call) or "") not in _ELEMENT_BYTES:
            continue
        is_narrow = reading.has_faster_mma and (reading.loads_pct.get("l1") or 0) > (
            reading.loads_pct.get("tensor") or 0
        )
        # A weight's gradient sums over the batch, whose size is then no stride. The forward GEMM tells which are.
        stored = (call.forward and call.forward.matrices) or sizes
        may_be_rows = is_narrow or bool(call.origin.backward and stored is sizes)
        odd = stored and (_odd(stored, input_) or _odd(stored, input_, may_be_rows))
        if (odd if sizes else is_narrow) and (after := _seconds(call, input_, attained.GEMM)):
            edit = " and ".join(f"{size} to {_padded(size, input_)}" for size in sorted(odd or ()))
            yield Part(call.launches, after, edit, call.origin)


def _alignment_words(parts: Sequence[Part]) -> str:
    first, gemms = parts[0], counted(len(parts), "GEMM")
    if not first.edit:
        return (
            f"cuBLAS runs {gemms} with narrow loads on an older MMA, as it does when a dimension or a pointer is no "
            f"multiple of {_LOAD_BYTES} bytes. Pad the matrices to that."
        )
    shapes = " by ".join(map(sized, (first.origin.shapes or ())[-2:]))
    return (
        f"Pad the dimension {first.edit}. It is no multiple of {_LOAD_BYTES} bytes, so cuBLAS runs {gemms} with narrow "
        f"loads ({first.origin.op}, {shapes}). Pad the weights once, not at each call."
    )


def _in_fp32(calls: Sequence[Call]) -> Iterator[Part]:
    """cuDNN may use TF32 by default, and still runs some convolutions without it."""
    cudnn_may = any(call.origin.library == CUDNN and _input(call) == "tf32" for call in calls)
    for call in calls:
        main, sizes, shapes = call.main, call.matrices, call.origin.shapes or ()
        if _input(call) != "fp32":
            continue
        is_gemm = sizes or (not call.op and "gemm" in main.full_name)
        is_dense = "conv" in call.op and len(shapes) > 1 and len(shapes[-1]) > 3 and min(shapes[-1][:2]) >= _LOAD_BYTES
        if call.origin.library == CUBLAS and is_gemm:
            edit = 'torch.set_float32_matmul_precision("high")'
        elif call.origin.library == CUDNN and is_dense and not cudnn_may:
            edit = "torch.backends.cudnn.allow_tf32 = True"
        else:
            continue
        if after := _seconds(call, "tf32", _UNALIGNED_SHARE if sizes and _odd(sizes, "tf32") else attained.GEMM):
            if call.origin.library == CUDNN and not any("nhwc" in one.name.lower() for one in call.launches):
                # Its kernels for TF32 take NHWC, so it will read and write each tensor once more to convert it.
                after += 2 * main.reading.loads_pct.get("dram", 0) / 100 * time_of(main) / attained.DRAM
            yield Part(call.launches if sizes else [main], after, edit, call.origin)


def _tensor_core_words(parts: Sequence[Part]) -> str:
    first = parts[0]
    work = counted(len(parts), "GEMM" if first.origin.library == CUBLAS else "convolution")
    setting = first.edit if first.origin.op else f"{first.edit} in PyTorch, or CUBLAS_COMPUTE_32F_FAST_TF32"
    return f"{first.origin.owner} runs {work} in FP32 on the FMA pipe. Allow TF32 on the tensor cores: {setting}."


def _lacks_counters(launch: Launch) -> bool:
    return is_unknown(launch) or (launch.origin.library in (CUBLAS, CUDNN) and not launch.reading.loads_pct)


ALIGNMENT = Kind("matrix_alignment", "Unaligned matrix", _unaligned, _alignment_words, _lacks_counters)
TENSOR_CORES = Kind(
    "tensor_cores", "FP32 without TF32", _in_fp32, _tensor_core_words, _lacks_counters, "10 bits of mantissa will do"
)
