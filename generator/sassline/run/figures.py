"""The figures of a launch's record: its own, then those of each analysis."""

from collections.abc import Iterator, Sequence
from typing import Any

from sassline_core.host.registry import ANALYSES
from sassline_core.present.figures import COUNT, HERTZ, SECONDS, WORDS, Figure, value_at

LAUNCH = (
    Figure("name", "The function's, without parameters", csv="name"),
    Figure("short_name", "As the screen prints it and `-k` takes it: no other kernel of these files has it"),
    Figure("demangled_name", "With its template arguments and parameters", csv="demangled_name"),
    Figure("mangled_name", "As the binary has it"),
    Figure("file", "The report", csv="file"),
    Figure("index", "The ID that ncu shows", csv="index"),
    Figure("process", "The ID of the process that launched it"),
    Figure("workload", "`kernel`, `range`, `graph`, `command list` or `opcode table`"),
    Figure("contains", "The kernels of a range or graph"),
    Figure(
        "nvtx",
        "The NVTX ranges that were open, if ncu ran with `--nvtx`: `domain` (null for the default one), `name`, and "
        "`nested`, true of push/pop ranges. Those come first, the outermost leading",
    ),
    Figure(
        "range_paths",
        "The names of those ranges, without PyTorch's operators: a list for each domain's stack and start/end range",
        csv="nvtx",
    ),
    Figure(
        "origin.library",
        "`pytorch`, `inductor`, `cublas`, `cudnn`, `nccl` or `flash_attention`. For your own kernel, `triton` or null",
    ),
    Figure("origin.op", "The innermost [PyTorch operator](pytorch.md#origins), such as `aten::mm`"),
    Figure("origin.shapes", "Those of its tensors"),
    Figure("origin.called_as", "The outermost operator, such as `aten::linear`, or the backward node"),
    Figure(
        "origin.source", "`file` and `line` of the innermost frame of your own Python; in backward, the forward call's"
    ),
    Figure("origin.via", "The line inside that call in another package, such as a model of transformers"),
    Figure("origin.backward", "Whether autograd's engine launched it"),
    Figure("origin.fused", "The operators in a kernel that torch.compile wrote"),
    Figure("origin.from_graph", "Whether PyTorch replayed it from a CUDA graph"),
    Figure("origin.autotuning", "Whether it is a trial by Triton's or torch.compile's autotuner"),
    Figure(
        "peaks",
        "The GPU's `dram_bytes_per_second`, `fp32_ops_per_second`, and its dense `tensor_ops_per_second` by input type",
    ),
    Figure("failed", "Whether profiling failed for this launch"),
    Figure("seconds", "Its time under ncu", SECONDS, csv="seconds"),
    Figure("device", "The GPU's name", WORDS, csv="device"),
    Figure("compute_capability", "Such as `9.0`"),
    Figure("sms", "The SMs that it could use", COUNT),
    Figure("clock_hz", "The SM clock while it ran", HERTZ),
    Figure("grid", "Blocks in x, y and z", WORDS, csv="grid"),
    Figure("block", "Threads in x, y and z", WORDS, csv="block"),
    Figure(
        "missing", "For whatever is unknown: `analysis`, `reason`, and `collect_with`, a command or null", csv="missing"
    ),
    Figure(
        "hot_lines",
        "With `--details`, the 10 source lines that executed the most instructions, and any that a finding marks: "
        "`source`, `text`, `warp_instructions` and `columns`. Those are `integer_data_by_pc`, `integer_address_by_pc`, "
        "`integer_control_by_pc` and, where an MMA ran, `mma_tensor_ops`",
    ),
    Figure(
        "instructions",
        "With `--sass`, the same for every executed instruction, with its `offset` and `pc`, and in `counted_as` "
        "the rules that counted its integer ops",
    ),
)
FIGURES = (
    *LAUNCH,
    *(
        figure._replace(path=f"{key}.{figure.path}")
        for key, analysis in ANALYSES.items()
        for figure in analysis.figures
    ),
)


def named(launch: object, path: str, name: str) -> dict[str, Any]:
    """The values at `path`, each under `name` with the keys that its stars stood for."""
    found = _matches(launch, path, ())
    return {name.format(*keys, upper=[key.upper() for key in keys]): value for keys, value in found}


def _matches(source: Any, path: str, keys: tuple[str, ...]) -> Iterator[tuple[Sequence[str], Any]]:
    before, star, after = (part.strip(".") for part in path.partition("*"))
    value = value_at(source, before) if before else source
    if not star:
        yield keys, value
        return
    for key, item in (value or {}).items():
        yield from _matches(item, after, (*keys, str(key)))


def columns_of(figure: Figure) -> tuple[str, ...]:
    return (figure.csv,) if isinstance(figure.csv, str) else figure.csv
