"""How fast each pipe and the issue slots take instructions, and so the least time that a launch's instructions need."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from sassline_core.base.records import Record
from sassline_core.hardware.chips import ALL, CHIPS, SCHEDULERS, WARP_SIZE, Trait, having, lacking
from sassline_core.hardware.metrics import DEVICE_NAME, Metric
from sassline_core.launch.executed import executed_code, opcode_counts
from sassline_core.launch.launch import Launch
from sassline_core.launch.register_reads import bank_cycles
from sassline_core.launch.traffic import DOCUMENTED, MEASURED, REPORT
from sassline_core.sass.listing import Listing
from sassline_core.sass.opcodes import ALU, FMA, FMA_HEAVY, UNIFORM, XU, row

ISSUE, REGISTERS = "issue", "register_reads"


class Pipe(Record):
    label: str
    lanes: int
    """Thread instructions per cycle and SM (CUDA C++ Best Practices Guide, arithmetic throughput)."""
    peak: Metric | None = None


class Rate(Record):
    lanes: float
    basis: str


def _peak(pipe: str, chips: frozenset[int] = ALL) -> Metric:
    return Metric(f"sm__inst_executed_pipe_{pipe}.sum.peak_sustained", chips)


PIPES = {
    ISSUE: Pipe("instruction issue", SCHEDULERS * WARP_SIZE),
    ALU: Pipe("the ALU pipe", 64, _peak("alu", lacking(Trait.SPLIT_ALU))),
    FMA_HEAVY: Pipe("the FMA pipe", 64, _peak("fmaheavy", having(Trait.SPLIT_FMA))),
    XU: Pipe("the XU pipe", 16, _peak("xu")),
    UNIFORM: Pipe("the uniform pipe", 64),
    REGISTERS: Pipe("the register file", SCHEDULERS * WARP_SIZE),
}
METRICS = tuple(pipe.peak for pipe in PIPES.values() if pipe.peak)

# Opcodes whose pipe differs from their row in the opcode table on some chips. None: either of two pipes may run it,
# so only its issue slot is certain, and the ceiling stays an upper bound.
_EXCEPTIONS: tuple[tuple[str, frozenset[int], str | None], ...] = (
    ("F2FP R2UR CS2R", lacking(Trait.CONVERTS_ON_ALU), None),
    ("HADD2 HMUL2 HFMA2", having(Trait.SPLIT_FMA), FMA),
    ("IADD IADD3 VIADD ISETP IMNMX VIMNMX MOV SEL FSEL FSETP FMNMX CS2R", having(Trait.SPLIT_ALU), None),
)
# Measured on an H100: these hold their pipe for two slots.
_DOUBLE_SLOT = {"IMAD": ("WIDE", "HI")}
_CLEARLY_LONGER = 1.03


@cache
def placement(opcode: str, cc: int) -> tuple[str | None, int]:
    """The pipe that must run this opcode, and for how many slots."""
    mnemonic, *modifiers = opcode.split(".")
    pipe = row(opcode).pipe
    for mnemonics, chips, instead in _EXCEPTIONS:
        if cc in chips and mnemonic in mnemonics.split():
            pipe = instead
    if "MMA" in modifiers:  # half-precision arithmetic on the tensor pipe
        return None, 1
    if pipe == FMA and Trait.SPLIT_FMA not in CHIPS[cc].traits:
        pipe = FMA_HEAVY
    return pipe, 2 if any(modifier in _DOUBLE_SLOT.get(mnemonic, ()) for modifier in modifiers) else 1


def calibrated(launch: Launch, rate: str) -> float | None:
    return launch.settings.calibration.get(f"{launch.text(DEVICE_NAME)}/{rate}")


def rates(launch: Launch) -> dict[str, Rate]:
    found = {}
    for key, pipe in PIPES.items():
        if measured := calibrated(launch, key):
            found[key] = Rate(measured, MEASURED)
        elif pipe.peak and launch.cc in pipe.peak.chips and (warps := launch.value(pipe.peak)):
            found[key] = Rate(warps * WARP_SIZE / launch.sms, REPORT)
        else:
            found[key] = Rate(pipe.lanes, DOCUMENTED)
    return found


def by_opcode(listing: Listing) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for index, instruction in enumerate(listing.instructions):
        groups[instruction.opcode or "???"].append(index)
    return groups


class Mix(Record):
    """Executed instructions by opcode."""

    warps: Mapping[str, int]
    threads: Mapping[str, int] | None


def mix(launch: Launch) -> Mix | None:
    """Use with `launch.once`."""
    if code := launch.once(executed_code):
        groups = code.listing.once(by_opcode)
        warps = {opcode: sum(map(code.warps.__getitem__, at)) for opcode, at in groups.items()}
        threads = code.threads and {opcode: sum(map(code.threads.__getitem__, at)) for opcode, at in groups.items()}
        return Mix({opcode: count for opcode, count in warps.items() if count}, threads or None)
    counts = opcode_counts(launch)
    return counts and Mix(counts.warps, counts.threads)


def slots(warps: Mapping[str, int], cc: int) -> dict[str, int]:
    """Warp-wide slots by pipe. An instruction takes its slot whether or not its lanes are on."""
    taken = {key: 0 for key in PIPES if key != REGISTERS}
    for opcode, count in warps.items():
        pipe, length = placement(opcode, cc)
        taken[ISSUE] += count
        if pipe in taken:
            taken[pipe] += count * length
    return taken


def register_slots(listing: Listing, runs: Iterable[tuple[int, int]], taken: Mapping[str, int]) -> int:
    """The cycles that reading operands takes, given how often each instruction ran, and their `slots`.

    0 unless that is clearly longer than any pipe takes: only then would other registers make the code faster.
    """
    reads, even, odd = listing.once(bank_cycles), 0, 0
    for index, count in runs:
        from_even, from_odd = reads[index]
        even, odd = even + count * from_even, odd + count * from_odd
    longest = max(count * PIPES[ISSUE].lanes / PIPES[key].lanes for key, count in taken.items())
    return max(even, odd) if max(even, odd) > _CLEARLY_LONGER * longest else 0


def launch_slots(launch: Launch) -> dict[str, int]:
    """The `slots`, and those of the register file where it sets the pace and the report has the operands.

    Empty without counts of instructions. Use with `launch.once`.
    """
    if (executed := launch.once(mix)) is None:
        return {}
    taken, code = slots(executed.warps, launch.cc), launch.once(executed_code)
    if code is None:
        return taken
    runs = list(code.warps)
    for index in code.listing.once(_guarded):  # a warp with every lane off reads nothing
        runs[index] = code.threads[index] // WARP_SIZE if code.threads else 0
    reads = register_slots(code.listing, ((index, count) for index, count in enumerate(runs) if count), taken)
    return {**taken, REGISTERS: reads} if reads else taken


def _guarded(listing: Listing) -> list[int]:
    return [index for index, instruction in enumerate(listing.instructions) if instruction.guard]
