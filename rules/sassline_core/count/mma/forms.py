"""What one matrix instruction computes, as far as its text says."""

from sassline_core.base.records import Record
from sassline_core.sass import fragments
from sassline_core.sass.syntax import Instruction

WARP, WARPGROUP, TCGEN05 = "warp-level", "warpgroup", "tcgen05"
WARPS_PER_WARPGROUP = 4

TYPES = ("fp64", "fp32", "tf32", "bf16", "fp16", "fp8", "fp6", "fp4", "int32", "int8", "int4", "int1")
"""Widest first."""
ACCUMULATOR_ONLY = ("fp32", "int32")

Shape = tuple[int, int, int]


class Family(Record):
    issue: str
    inputs: tuple[str, ...]
    """All that it can take. The first is what an opcode that names no input type means."""
    accumulator: str | None = None
    """Where it has only one."""


_NARROW = ("fp8", "fp6", "fp4")
FAMILIES = {
    "HMMA": Family(WARP, ("fp16", "bf16", "tf32")),
    "IMMA": Family(WARP, ("int8", "int4"), "int32"),
    "BMMA": Family(WARP, ("int1",), "int32"),
    "DMMA": Family(WARP, ("fp64",), "fp64"),
    "QMMA": Family(WARP, _NARROW),
    "OMMA": Family(WARP, ("fp4",), "fp32"),
    "HGMMA": Family(WARPGROUP, ("fp16", "bf16", "tf32")),
    "QGMMA": Family(WARPGROUP, ("fp8",)),
    "IGMMA": Family(WARPGROUP, ("int8",), "int32"),
    "BGMMA": Family(WARPGROUP, ("int1",), "int32"),
    "UTCHMMA": Family(TCGEN05, ("fp16", "bf16", "tf32")),
    "UTCQMMA": Family(TCGEN05, _NARROW),
    "UTCMXQMMA": Family(TCGEN05, _NARROW, "fp32"),
    "UTCOMMA": Family(TCGEN05, ("fp4",), "fp32"),
    "UTCIMMA": Family(TCGEN05, ("int8",), "int32"),
}

TYPE_OF_FORMAT = {
    "BF16": "bf16",
    "TF32": "tf32",
    **dict.fromkeys(("E4M3", "E5M2"), "fp8"),
    **dict.fromkeys(("E3M2", "E2M3"), "fp6"),
    "E2M1": "fp4",
    **dict.fromkeys(("S8", "U8"), "int8"),
    **dict.fromkeys(("S4", "U4"), "int4"),
}
_ACCUMULATORS = {"F16": "fp16", "F32": "fp32"}

PLACEHOLDER_OPCODE = "HGMMA.64x8x16.F16"
"""With destination RZ it only marks a commit that the compiler had to part from its wgmma."""


class Form(Record):
    """One kind of MMA instruction: its opcode family, types, shape and sparsity. None is unknown throughout."""

    family: str | None
    inputs: tuple[str, ...]
    """The types that it may have taken: one, where that is known. Of two different operands, the wider counts."""
    accumulator: str | None
    sparse: bool | None = None
    block_scaled: bool | None = None
    opcode: str | None = None
    shape: Shape | None = None
    formats: tuple[str, ...] = ()
    """Of A and B, where a type has several: `E4M3`, `U8`."""
    ops_each: int | None = None
    """Per instruction that one warp executes. A sparse form counts its skipped zeros, as ncu's counters do."""

    @property
    def input(self) -> str | None:
        return self.inputs[0] if len(self.inputs) == 1 else None

    @property
    def issue(self) -> str | None:
        return FAMILIES[self.family].issue if self.family in FAMILIES else None

    @property
    def is_integer(self) -> bool:
        return self.inputs[0].startswith("int")

    @property
    def is_mma(self) -> bool:
        return self.family != CUDA_CORES.family


CUDA_CORES = Form("FFMA", ("fp32",), "fp32", sparse=False, block_scaled=False)
"""What runs where an MMA is emulated without any."""


def ops_of(shape: Shape) -> int:
    m, n, k = shape
    return 2 * m * n * k


def widest(formats: tuple[str, ...]) -> str:
    return min((TYPE_OF_FORMAT[name] for name in formats), key=TYPES.index)


def is_placeholder(instruction: Instruction) -> bool:
    operands = instruction.operands
    return instruction.mnemonic.endswith("GMMA") and bool(operands) and operands[0].text == "RZ"


def decode(instruction: Instruction) -> Form:
    """Of a mnemonic in `FAMILIES`. A bare mnemonic and tcgen05 leave most of it unknown."""
    name, modifiers = instruction.mnemonic, instruction.modifiers
    family, shape = FAMILIES[name], fragments.shape(instruction)
    if shape is None:
        dense = False if family.inputs[0] in ("fp64", "int1") else None
        return Form(name, family.inputs, family.accumulator, dense, _is_block_scaled(instruction), instruction.opcode)
    formats = tuple(modifier for modifier in modifiers if modifier in TYPE_OF_FORMAT)
    accumulator = family.accumulator or next((_ACCUMULATORS[m] for m in modifiers if m in _ACCUMULATORS), None)
    opcode, stepped, _ = instruction.opcode.partition(".STEP")
    ops = ops_of(shape)
    if stepped:  # a warp computes four such MMAs, in two steps for an FP16 result and in four for FP32
        ops = 4 * ops // (2 if accumulator == "fp16" else 4)
    elif family.issue == WARPGROUP:
        ops //= WARPS_PER_WARPGROUP
    return Form(
        family=name,
        inputs=(widest(formats) if formats else family.inputs[0],),
        accumulator=accumulator,
        sparse="SP" in modifiers,
        block_scaled="SF" in modifiers,
        opcode=opcode,
        shape=shape,
        formats=formats if len(formats) == 2 else (),
        ops_each=ops,
    )


def _is_block_scaled(instruction: Instruction) -> bool | None:
    if instruction.mnemonic in ("OMMA", "UTCOMMA", "UTCMXQMMA"):
        return True
    if instruction.mnemonic not in ("QMMA", "UTCQMMA"):
        return False
    if not instruction.operands:
        return None
    spaces = [operand.text.partition("[")[0] for operand in instruction.operands]
    return "idesc" in spaces and "tmem" in spaces[spaces.index("idesc") :]
