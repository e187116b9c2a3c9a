"""Advice that replaces arithmetic with cheaper arithmetic."""

from collections import Counter
from functools import cache

from sassline_core.advice.kernel import CODE, OPCODES, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import listed, percent
from sassline_core.count.integer.roles import ADDRESS, DATA
from sassline_core.count.integer.work import Work, work_of
from sassline_core.hardware.occupancy.calculator import fit
from sassline_core.model.edits import Instructions, repeated
from sassline_core.model.policies import FLOAT_ROUTINE, ROUTINE_DOUBLES, SHORTEST_ROUTINE, STEP
from sassline_core.sass import opcodes
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from sassline_core.sass.opcodes import row

# What nvcc 13.0 emits for sm_90.
_BY_A_CONSTANT = "IMAD.HI SHF IMAD"
_BY_A_WIDE_CONSTANT = "IMAD.WIDE " * 5 + "IMAD IMAD IADD3 IADD3 IADD3 SHF SHF"
_TEST_FOR_32_BITS = "BSSY LOP3 ISETP BRA MOV MOV BSYNC"
"""With which a 64-bit division takes its short way."""
_EXACT_QUOTIENT = "FCHK FFMA FFMA FFMA FFMA BSSY BRA BSYNC"
"""In `a / b`, beyond the reciprocal and the product."""
_EXACT_ROOT = "IADD3 ISETP FMUL FMUL FFMA FFMA BSSY BRA BSYNC"
"""In `sqrtf`, beyond the special function."""
_ROUTINE_SIGNS = ("MUFU.RCP64H", "MUFU.RSQ64H", "F2I.F64", "I2F.F64", "DSETP")


class Share(Record):
    instructions_pct: float
    sentence: str

    def words(self, form: str | None) -> str:
        return self.sentence.format(f"{percent(self.instructions_pct)} of the instructions")


def _replacing(kernel: Kernel, removed: dict[int, float], added: Instructions, sentence: str) -> Proposal | None:
    if not removed:
        return None
    spared, pct = (
        {at: count / kernel.code.warps[at] for at, count in removed.items()},
        kernel.share_pct(removed.values()),
    )
    demand = kernel.relieved(kernel.without(kernel.demand, removed, added), spared)
    return Proposal(demand, Share(pct, sentence), None, removed, pct)


def _division(kernel: Kernel) -> Proposal | None:
    work = kernel.code.listing.once(work_of)
    integers, floats = kernel.executed(work.divisions), kernel.having(lambda opcode: opcode.startswith("FCHK"))
    removed = kernel.executed((*work.dividing, *work.divisions))
    exact = repeated(_EXACT_QUOTIENT, -sum(floats.values()))
    exact += repeated("MUFU", -sum(count for at, count in floats.items() if _has_steady_divisor(kernel, at)))
    roots = _exact_roots(kernel)
    exact += repeated(_EXACT_ROOT, -sum(roots.values()))
    if -sum(count for _, count in exact) > sum(removed.values()):
        pct = kernel.share_pct(-count for _, count in exact)
        subject = listed([name for name, found in (("division", floats), ("square roots", roots)) if found])
        evidence = Share(pct, f"Exact FP32 {subject} {'take' if roots else 'takes'} {{}}.")
        return Proposal(kernel.without(kernel.demand, {}, exact), evidence, "float", floats | roots, pct)
    added = []
    for at, count in integers.items():
        added += repeated(_BY_A_WIDE_CONSTANT if _is_wide(work, at) and kernel.ran("CALL") else _BY_A_CONSTANT, count)
    found = _replacing(kernel, removed if integers else {}, added, "Dividing by a variable takes {}.")
    return found and found._replace(form="integer", places=integers)


def _is_wide(work: Work, at: int) -> bool:
    return any(operation.width == "int64" for operation in work.operations.get(at, ()))


def _exact_roots(kernel: Kernel) -> dict[int, float]:
    """A reciprocal root that is halved, for a step of Newton's method."""
    listing, roots = kernel.code.listing, kernel.having(lambda opcode: opcode == "MUFU.RSQ")
    if not roots:
        return {}
    halvings = [
        at
        for at in kernel.having(lambda opcode: opcode == "FMUL.FTZ")
        if listing.instructions[at].operands[-1].text == "0.5"
    ]
    return kernel.executed(listing.once(Flow).feeding(*halvings).intersection(roots))


def _has_steady_divisor(kernel: Kernel, at: int) -> bool:
    """Whether a loop leaves it as it is. Then its reciprocal can be taken once."""
    code = kernel.code
    if (register := code.listing.instructions[at].operands[-1].register) is None:
        return True
    return all(2 * code.warps[each] < code.warps[at] for each in code.listing.once(Flow).producers(at, [register]))


DIVISION = Kind(
    "division",
    "Division",
    "Integer division by a variable; exact FP32 division and square roots",
    "The code for a constant divisor; a reciprocal; the special function alone",
    (CODE,),
    _division,
    {
        "integer": Remedy(
            "Make the divisor a constant or a power of two, or precompute its reciprocal.",
            "Make the divisor a tl.constexpr or a power of two.",
        ),
        "float": Remedy(
            "Multiply by a reciprocal, or use __fdividef, rsqrtf or --use_fast_math.",
            "Multiply by a reciprocal, or use tl.sqrt and tl.rsqrt.",
            alters_precision=True,
        ),
    },
    ("MUFU",),  # each starts from a reciprocal
    moves_floor=True,
)


def _double_precision(kernel: Kernel) -> Proposal | None:
    doubles, conversions, signs, helpers = (kernel.having(lambda op, n=n: _of_doubles(op)[n]) for n in range(4))  # type: ignore[misc]
    if not doubles:
        return None
    count, flawed = sum(doubles.values()), {**doubles, **conversions}
    in_routines = min(count, ROUTINE_DOUBLES * sum(signs.values()))
    # A routine comes with about two moves, tests or branches for each FP64 instruction.
    spared = (1 - FLOAT_ROUTINE) * min(1.0, 2 * in_routines / max(1.0, sum(helpers.values())))
    removed = {**{at: spared * each for at, each in helpers.items()}, **flawed}
    demand = kernel.without(kernel.demand, removed, repeated("FFMA", count - (1 - FLOAT_ROUTINE) * in_routines))
    if not kernel.counts.stands_in:
        each, shape = kernel.code.listing.once(Flow).accesses, kernel.shape
        # A routine such as `exp` branches around its special cases.
        branches = kernel.having(lambda opcode: opcode.startswith("BSSY"))
        loops = Counter(map(kernel.loop, doubles))
        demand = kernel.unrolled(demand, (at for at in branches if loops[kernel.loop(at)] >= SHORTEST_ROUTINE))
        # A float takes one register where a double took two.
        freed = min(len({register for at in doubles for register in each[at].writes}) // 2, shape.registers // STEP)
        demand = demand.regridded(
            demand.blocks, 0, max(demand.blocks_per_sm, fit(shape._replace(registers=shape.registers - freed)).blocks)
        )
    # Only the modifiers show that a conversion is one to or from FP64.
    is_converted = any(kernel.code.listing.instructions[at].modifiers for at in conversions)
    pct = kernel.share_pct((flawed if is_converted else doubles).values())
    evidence = Share(pct, "Floats are widened to FP64, in {}." if is_converted else "FP64 arithmetic is {}.")
    form = "converted" if is_converted else "double"
    return Proposal(kernel.relieved(demand, dict.fromkeys(flawed, 1)), evidence, form, flawed, pct)


@cache
def _of_doubles(opcode: str) -> tuple[bool, bool, bool, bool]:
    """Is it FP64 arithmetic, a conversion to or from FP32, a sign of a library routine, or maybe its other code?"""
    mnemonic, *modifiers = opcode.split(".")
    return (
        row(opcode).pipe == opcodes.FP64,
        mnemonic == "F2F" and ("F64" in modifiers or not modifiers),
        opcode.startswith(_ROUTINE_SIGNS),
        row(opcode).kind in (opcodes.MOVE, opcodes.INTEGER, opcodes.BRANCH, opcodes.SYNC),
    )


DOUBLE_PRECISION = Kind(
    "double_precision",
    "Double precision",
    "FP64 arithmetic",
    "FP32, without conversions, and library routines a third as long",
    (OPCODES,),
    _double_precision,
    {
        "converted": Remedy(
            "Write 0.5f for 0.5, and use float variables and functions such as sqrtf.",
            "Keep scalars and tensors in tl.float32.",
            alters_precision=True,
        ),
        "double": Remedy("Use FP32 wherever it is precise enough.", alters_precision=True),
    },
    ("DADD", "DMUL", "DFMA"),
    moves_floor=True,
)


def _bit_counts(kernel: Kernel) -> Proposal | None:
    """Carry-save adders leave three counts for seven words, at two logic instructions for each that goes."""
    halved = {at: count / 2 for at, count in kernel.having(lambda opcode: opcode == "POPC").items()}
    sentence = "POPC is {}, and runs at a quarter of the rate of logic."
    found = _replacing(kernel, halved, repeated("LOP3 LOP3", sum(halved.values())), sentence)
    return found and found._replace(evidence=Share(2 * found.share_pct, sentence), share_pct=2 * found.share_pct)


BIT_COUNTS = Kind(
    "bit_counts",
    "Bit counts",
    "`POPC`",
    "Half as many, and carry-save adders",
    (OPCODES,),
    _bit_counts,
    {None: Remedy("Halve their number with carry-save adders.", condition="the counts are only summed")},
    ("POPC",),
    moves_floor=True,
)


def _wide_indices(kernel: Kernel) -> Proposal | None:
    high, work = kernel.executed(kernel.code.listing.once(_high_words)), kernel.code.listing.once(work_of)
    tests = sum(count for at, count in kernel.executed(work.divisions).items() if _is_wide(work, at))
    return _replacing(
        kernel, high, repeated(_TEST_FOR_32_BITS, -tests), "The high words of indices and loop bounds take {}."
    )


def _high_words(listing: Listing) -> list[int]:
    """Instructions that only make the high word of an index, the selects that feed one, and its scaling."""
    work = listing.once(work_of)
    high = {
        at
        for at, found in work.operations.items()
        if at not in work.dividing and all(op.role != DATA and op.width == "int64" and not op.ops for op in found)
    }
    if not high:
        return []
    flow = listing.once(Flow)
    # A pointer has two words whatever the index has.
    pointers = flow.feeding(*(at for at, found in enumerate(flow.accesses) if found.addresses))
    high -= pointers
    only_feed_them = flow.feeding(*high) - flow.feeding(*(set(range(len(flow.accesses))) - high))
    return [
        *high,
        *(at for at in only_feed_them if flow.accesses[at].base == "SEL"),
        *(at for at in (flow.consumers(*high) - high) & pointers if flow.accesses[at].base == "LEA"),
    ]


WIDE_INDICES = Kind(
    "wide_indices",
    "64-bit indices",
    "64-bit indices and loop bounds",
    "No high words",
    (CODE,),
    _wide_indices,
    {
        None: Remedy(
            "Use 32-bit indices, and convert to 64 bits only when adding to the pointer.",
            "Keep offsets in tl.int32, and add any 64-bit base to the pointer once.",
            "the indices fit in 32 bits",
        )
    },
)


def _addressing(kernel: Kernel) -> Proposal | None:
    """Only where addresses take more instructions than the data do. Two elements then share each address."""
    addresses, data = map(kernel.executed, kernel.code.listing.once(by_role))
    if kernel.uses_mma or sum(addresses.values()) <= sum(data.values()):
        return None
    demand = kernel.without(kernel.demand, {at: count / 2 for at, count in addresses.items()})
    evidence = Share(kernel.share_pct(addresses.values()), "Addresses take {}, more than the data do.")
    return Proposal(demand, evidence, None, addresses, share_pct=0)


def by_role(listing: Listing) -> tuple[list[int], list[int]]:
    """Instructions that only address, and those that work on data. Divisions are neither. Use with `listing.once`."""
    work = listing.once(work_of)
    dividing = work.dividing.union(work.divisions)
    roles = {at: {operation.role for operation in found} for at, found in work.operations.items() if at not in dividing}
    floats = [at for at, each in enumerate(listing.instructions) if row(each.opcode).kind == opcodes.FLOAT]
    data = [at for at in floats if at not in dividing] + [at for at in roles if DATA in roles[at]]
    return [at for at in roles if roles[at] == {ADDRESS}], data


ADDRESSING = Kind(
    "addressing",
    "Address arithmetic",
    "More instructions make addresses than work on data",
    "Half as many",
    (CODE,),
    _addressing,
    {
        None: Remedy(
            "Take two elements or more for each address, or make strides constants.",
            "Make strides tl.constexpr, and advance pointers rather than computing offsets anew.",
        )
    },
    is_rewrite=True,
)
