"""The fields of `mma`."""

from sassline_core.analyses.mma.result import Mma
from sassline_core.base.wording import scaled
from sassline_core.count.mma.rates import LEVEL_NAMES
from sassline_core.present.figures import OPS, PERCENT, WORDS, Figure, Header
from sassline_core.present.mma.view import inputs, unit


def _answer(result: Mma) -> str:
    return ("used" if result.tensor_cores else "not used") + (", emulated" if result.emulated else "")


def _ops(result: Mma) -> str | None:
    return None if result.ops is None else scaled(result.ops, unit(result))


def _level(level: int | None) -> str | None:
    return None if level is None else f"{LEVEL_NAMES[level]} ({level})"


FIGURES = (
    Figure(
        "tensor_cores",
        "Whether they ran",
        WORDS,
        Header(1, "answer", "Tensor Cores", words=_answer),
        csv="tensor_cores",
    ),
    Figure("emulated", "Whether the compiler put other code in an MMA's place", csv="mma_emulated"),
    Figure("evidence", "What the answer rests on: `sass`, `opcodes`, `mnemonics`, `op_counters` or `no_tensor_cores`"),
    Figure("ops", "On the tensor cores", OPS, Header(3, "ops", "Tensor Ops", words=_ops)),
    Figure(
        "peak_pct", "The forms' shares of their peaks, summed", PERCENT, Header(4, "peak_pct", "Share of Matching Peak")
    ),
    Figure(
        "forms",
        "What ran, most ops first",
        header=Header(2, "inputs", "Input Types", words=lambda result: inputs(result) or "none"),
    ),
    Figure("forms[].family", "With `opcode`, `shape` (M, N, K), `sparse` and `block_scaled`: what the hardware ran"),
    Figure(
        "forms[].input",
        "Like `accumulator`, one of `fp64 tf32 fp32 bf16 fp16 fp8 fp6 fp4 int32 int8 int4 int1`. Of two input types, "
        "the wider. Where it is null, `possible_inputs` has the candidates. `formats` has those of A and B: `E4M3`",
    ),
    Figure("forms[].tensor_cores", "False for an emulation on CUDA cores (family `FFMA`), and on a GPU without them"),
    Figure("forms[].instructions", "Warp-level MMA instructions; `ops` is their ops"),
    Figure("forms[].places", "Its instructions in the code. `source_lines` and `sites` have the busiest"),
    Figure(
        "forms[].peak_pct", "Its share of its own peak, `peak_ops_per_second`, whose source is `peak_basis`", PERCENT
    ),
    Figure("forms[].faster", "An MMA with a higher peak here: `change`, `to`, `peak_ratio`"),
    Figure(
        "forms[].emulated",
        "If true, `emulation` says how. The source asked for `source_input`, `source_accumulator`, `source_shape`, "
        "`source_instructions` and `source_ops`, at a cost of `other_instructions`, `other_instructions_pct` of the "
        "kernel's. `native_issue` is the kind of MMA that takes that input here, if any",
    ),
    Figure("not_executed", "MMAs that are compiled in but never ran"),
    Figure("placeholder_ops", "What ncu's op counters add to `ops` for warpgroup commits", OPS),
    Figure("predicated_off_ops", "What they add for MMAs that were predicated off", OPS),
    Figure("disagreeing_counter_ops", "Their total, where those two do not explain it; else null", OPS),
    Figure("hfma2_pct", "The tensor pipe's activity, where all of it is HFMA2.MMA; else null", PERCENT),
    Figure("fp8_conversions", "Warp instructions that convert FP8 to FP16"),
    Figure(
        "nvprof_levels.precision",
        "nvprof's utilisation for floating point, from 0 to 10",
        header=Header(
            5,
            "utilisation_float",
            "nvprof Level, Floating Point",
            words=lambda mma: _level(mma.nvprof_levels.precision),
        ),
    ),
    Figure(
        "nvprof_levels.int",
        "The same for integers",
        header=Header(6, "utilisation_int", "nvprof Level, Integer", words=lambda mma: _level(mma.nvprof_levels.int_)),
    ),
    Figure("work_ops", "By path: `tensor_<type>`, `fp64`, `fp32`, `fp16`, `integer`", OPS),
    Figure("work_pct", "Each path's share", PERCENT),
    Figure("work_opcodes", "The opcode that did most on each floating-point path"),
    Figure(
        "rooflines", "By chart (`fp64`, `fp32`, `fp16`, `tensor`) and level (`dram`, `l2`, `l1`): `point`, `reason`"
    ),
    Figure("dram_bytes", "The traffic that those charts divide by"),
    Figure("l1_bypass", "How most loads got past the L1 chart's counter, if they did. Empty where the way is unknown"),
    Figure("l1_charted_bytes", "What that counter saw"),
)
