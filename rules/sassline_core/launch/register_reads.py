"""For how long each instruction's operands occupy each bank of its scheduler's register file.

Measured on an H100 (`make score-register-reads`): even and odd registers lie in two banks, of which each gives one
register a cycle. An instruction can leave an operand in a cache that has a place for each bank and operand position.
A report's SASS does not say which do, so every operand is taken to be kept: the reads are the fewest possible.
RZ, constants, uniform registers, a register named twice and instructions with every lane off cost nothing.
"""

from functools import lru_cache

from sassline_core.base.records import Record
from sassline_core.sass import opcodes
from sassline_core.sass.listing import Listing
from sassline_core.sass.registers import access
from sassline_core.sass.syntax import FILES, PREDICATE

BANKS = 2
_MEASURED_PIPES = (opcodes.ALU, opcodes.FMA, opcodes.FMA_HEAVY, opcodes.FP16, opcodes.FP64)
"""What the others read is left out."""
_SKIP_SECOND_POSITION = ("FADD", "FADD2", "HADD2", "DADD", "DSETP")
_WIDE_CONFLICT = (5, 4)
"""The cycles of the even and of the odd bank, if it has to give three registers to one wide product."""


class _Operands(Record):
    places: tuple[tuple[int, int], ...]
    """Each register that is read, with its place in the cache."""
    written: tuple[int, ...]
    is_wide_product: bool


@lru_cache(maxsize=1 << 16)
def _operands(line: str) -> _Operands:
    found = access(line)
    sources = [operand.register for operand in found.sources if operand.kind != PREDICATE]
    if found.opcode.pipe not in _MEASURED_PIPES:
        sources = []
    elif len(sources) == 1 or found.base in _SKIP_SECOND_POSITION:
        sources.insert(len(sources) > 1, None)
    places = [
        (register, position * BANKS + register % BANKS)
        for position, first in enumerate(sources)
        if first is not None and first < FILES["UR"]
        for register in ((first, first + 1) if first + 1 in found.reads and first + 1 not in sources else (first,))
    ]
    return _Operands(tuple(places), found.writes, found.base == "IMAD" and len(places) == 4)


def bank_cycles(listing: Listing) -> list[tuple[int, int]]:
    """Of the even and the odd bank, by instruction. Use with `listing.once`."""
    cache: dict[int, int] = {}
    fresh: set[int] = set()  # not written since they were last read
    reads = []
    for places, written, is_wide_product in map(_operands, listing.lines):
        missed = {register for register, place in places if cache.get(place) != register or register not in fresh}
        for register, place in places:
            cache[place] = register
            fresh.add(register)
        fresh.difference_update(written)
        odd = sum(register & 1 for register in missed)
        even = len(missed) - odd
        if is_wide_product:
            even, odd = _WIDE_CONFLICT[0] if even == 3 else even, _WIDE_CONFLICT[1] if odd == 3 else odd
        reads.append((even, odd))
    return reads
