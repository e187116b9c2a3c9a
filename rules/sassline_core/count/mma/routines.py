"""Recognises the routines that ptxas calls in place of an MMA that the chip lacks.

A report gives them no names, and ptxas trims them to constant operands and to the results in use. So each is known
by its structure and its constants, not by its length. Source: nvdisasm, for CUDA 12.9 and 13.0.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from sassline_core.base.records import Record
from sassline_core.count.mma import forms, requests
from sassline_core.count.mma.forms import FAMILIES, Form
from sassline_core.count.mma.origins import A, B, C, D, Origins, inverted
from sassline_core.count.mma.requests import Request
from sassline_core.sass import opcodes
from sassline_core.sass.listing import Listing
from sassline_core.sass.values import Value

_LONGEST = 1000
"""Instructions. The longest seen, a sparse INT4 routine under -G, has about 500."""
_MEMORY_KINDS = (opcodes.LOAD, opcodes.STORE, opcodes.ATOMIC, opcodes.COPY)
_STACK_AND_CONSTANTS = ("LDL", "STL", "LDC", "LDCU")
_SIGNED_NIBBLE_MASKS = frozenset(0xF << shift for shift in range(4, 32, 4))
_HIGH_NIBBLES = 0xF0F0_F0F0
_LANE_MASKS = {"fp32": {0xFFFF_FFFC, 0x1, 0xE}, "fp16": {0xC}}
_METADATA_MASKS = frozenset((0xCCCC_CCCC, 0xFFFF_FFF0, 0xFFFF_FF0F))


class Emulator(Record):
    """What one call does, the routines that it calls included."""

    request: Request
    form: Form
    executed: Mapping[int, int]
    """How often each instruction runs."""


class Routine:
    def __init__(self, origins: Origins, entry: int) -> None:
        self.origins, self.body = origins, origins.flow.routines[entry]
        self.by_name: dict[str, list[int]] = {}
        for index in self.body:
            self.by_name.setdefault(origins.accesses[index].base, []).append(index)
        callee = origins.flow.callee
        self.calls = [callee.get(index) for index in self.by_name.get("CALL", ())]
        self.mmas = [index for name in self.by_name if name in FAMILIES for index in self.by_name[name]]

    def count(self, name: str) -> int:
        return len(self.by_name.get(name, ()))

    @cached_property
    def is_pure(self) -> bool:
        found = (self.origins.accesses[index] for index in self.body)
        return all(each.opcode.kind not in _MEMORY_KINDS or each.base in _STACK_AND_CONSTANTS for each in found)

    @cached_property
    def logic(self) -> list[Value]:
        return [value for index in self.by_name.get("LOP3", ()) for value in self.origins.results(index)]

    @cached_property
    def masks(self) -> set[int]:
        return {value.mask for value in self.logic if value.mask}

    @cached_property
    def reads_lane(self) -> bool:
        accesses = self.origins.accesses
        return any(accesses[index].sources[0].text == "SR_LANEID" for index in self.by_name.get("S2R", ()))

    @cached_property
    def sorts_metadata(self) -> bool:
        return self.only_shuffles and {arg.constant for value in self.logic for arg in value.args} >= _METADATA_MASKS

    @cached_property
    def only_shuffles(self) -> bool:
        return self.reads_lane and not (self.mmas or self.calls or self.count("FADD"))


class Routines:
    """Use as `listing.once(Routines)`."""

    def __init__(self, listing: Listing) -> None:
        self.origins = origins = listing.once(Origins)
        short = (
            entry
            for entry, body in origins.flow.routines.items()
            if len(body) <= _LONGEST and entry not in origins.flow.dividers
        )
        self.all = {entry: routine for entry in short if (routine := Routine(origins, entry)).is_pure}
        self.emulators: dict[int, Emulator] = {}
        """By entry."""
        for recognisers in ((self._fp16_m8n8k4, self._nibbles, self._xor, self._bits), (self._wrapper,)):
            for entry, routine in self.all.items():
                if found := next(filter(None, (recognise(routine) for recognise in recognisers)), None):
                    self.emulators[entry] = Emulator(*found, self._executed(routine))

    def metadata_sorter(self, mma: int) -> Routine | None:
        """The routine whose result this sparse MMA takes as its metadata."""
        operands = self.origins.accesses[mma].instruction.operands
        writers = self.origins.writers(self.origins.read(mma, operands[4].register)) if len(operands) > 4 else set()
        sorters = (routine for routine in self.all.values() if routine.sorts_metadata)
        return next((routine for routine in sorters if not writers.isdisjoint(routine.body)), None)

    def _executed(self, routine: Routine, depth: int = 3) -> Counter[int]:
        executed = Counter(routine.body)
        for callee in routine.calls:
            if callee in self.all and depth:
                executed += self._executed(self.all[callee], depth - 1)
        return executed

    def _form(self, routine: Routine, family: str, counts: tuple[int, ...]) -> Form | None:
        """The one form of all its MMAs."""
        found = {forms.decode(self.origins.accesses[index].instruction) for index in routine.mmas}
        form = found.pop() if len(found) == 1 and len(routine.mmas) in counts else None
        return form if form and form.family == family and form.shape else None

    def _rows(self, routine: Routine, m: int) -> int:
        """Blackwell has no 8-row integer MMA, and leaves half of a 16-row one empty."""
        origins, last = self.origins, max(routine.mmas)
        unused = not any(origins.readers(value) for value in origins.fragment(last, D)[2:])
        return 8 if m == 16 and unused and origins.are_zero(origins.fragment(last, A)[-1:]) else m

    def _fp16_m8n8k4(self, routine: Routine) -> tuple[Request, Form] | None:
        """FP16 m8n8k4: halves from fixed lanes, widened, and summed in chains of a fixed length."""
        multiplies, fmas, adds = routine.count("FMUL"), routine.count("FFMA"), routine.count("FADD")
        if routine.mmas or not (fmas and routine.count("HADD2")):
            return None
        if not multiplies and fmas <= 4 * adds <= 32:
            accumulator, is_whole = "fp32", fmas == 32
        elif multiplies <= fmas <= adds <= 16:
            accumulator, is_whole = "fp16", fmas == 16
        else:
            return None
        if routine.count("SHFL"):
            matches = routine.reads_lane and bool(routine.masks) and routine.masks <= _LANE_MASKS[accumulator]
        else:  # operands that all lanes share need no shuffle
            matches = is_whole and not routine.masks
        request = Request(requests.ON_CUDA_CORES, "fp16", accumulator, (8, 8, 4))
        return (request, forms.CUDA_CORES) if matches else None

    def _nibbles(self, routine: Routine) -> tuple[Request, Form] | None:
        """INT4: two INT8 MMAs from zero, on the low and on the high nibbles of both operands."""
        origins, form = self.origins, self._form(routine, "IMMA", (2,))
        if not form or not form.shape or form.input != "int8" or not self._start_from_zero(routine):
            return None
        inside = self._executed(routine)
        operands = (value for mma in routine.mmas for role in (A, B) for value in origins.fragment(mma, role))
        if not all(
            root.index in inside or origins.is_literal(root) for value in operands for root in origins.roots(value)
        ):
            return None
        # Optimised C++ shifts first and masks after, whichever way it was written.
        shifted = (origins.read(i, origins.accesses[i].sources[-1].register) for i in routine.by_name.get("SHF", ()))
        unsigned = any(root.mask == _HIGH_NIBBLES for value in shifted for root in origins.roots(value))
        if not unsigned and not routine.masks >= _SIGNED_NIBBLE_MASKS:
            return None
        m, n, k = form.shape
        return Request(requests.WIDENED, "int4", "int32", (self._rows(routine, m), n, 2 * k)), form

    def _xor(self, routine: Routine) -> tuple[Request, Form] | None:
        """INT1 XOR as `a AND NOT b` plus `NOT a AND b`."""
        form = self._form(routine, "BMMA", (2,))
        if not form or not form.shape or not self._start_from_zero(routine):
            return None
        first, second = ([*self.origins.fragment(mma, A), *self.origins.fragment(mma, B)] for mma in routine.mmas)
        if not first or len(first) != len(second) or not all(map(self._are_complements, first, second)):
            return None
        return Request(requests.XOR_AS_AND, "int1", "int32", form.shape), form

    def _bits(self, routine: Routine) -> tuple[Request, Form] | None:
        """INT1 AND: one INT8 MMA for each 32 bits of K, on operands that MOVM spreads out."""
        form = self._form(routine, "IMMA", (4, 8))
        spreads = any(
            "U4TO8" in self.origins.accesses[i].instruction.modifiers for i in routine.by_name.get("MOVM", ())
        )
        if not form or not spreads:
            return None
        return Request(requests.WIDENED, "int1", "int32", (self._rows(routine, 16), 8, 32 * len(routine.mmas))), form

    def _wrapper(self, routine: Routine) -> tuple[Request, Form] | None:
        """Another layout of m8n8k4, which shuffles its operands first; or INT1 XOR by two calls of the AND routine."""
        inner = [entry for entry in routine.calls if entry is not None and entry in self.emulators]
        if not inner or routine.mmas or not all(entry in self.all for entry in routine.calls):
            return None
        request, form, _ = self.emulators[inner[0]]
        others = [self.all[entry] for entry in routine.calls if entry is not None and entry not in inner]
        if request.emulation == requests.ON_CUDA_CORES:
            matches = len(inner) == 1 and bool(others) and all(other.only_shuffles for other in others)
            return (request, form) if matches else None
        if request.input != "int1" or others or inner != [inner[0]] * 2:
            return None
        origins = self.origins
        reads = (origins.read(index, r) for index in self.all[inner[0]].body for r in origins.flow.reads[index])
        passed = frozenset().union(*map(origins.roots, set(reads)))
        plain = [value for value in map(inverted, routine.logic) if value and origins.constant(value) is None]
        both_ways = bool(plain) and all(origins.roots(value) <= passed for value in plain)
        return (request._replace(emulation=requests.XOR_AS_AND), form) if both_ways else None

    def _start_from_zero(self, routine: Routine) -> bool:
        return all(self.origins.are_zero(self.origins.fragment(mma, C)) for mma in routine.mmas)

    def _are_complements(self, one: Value, other: Value) -> bool:
        origins = self.origins
        if origins.is_literal(one) and origins.is_literal(other):
            return True
        for plain, inverse in ((one, other), (other, one)):
            sources = [inverted(root) for root in origins.roots(inverse)]
            if len(sources) == 1 and sources[0] is not None and origins.roots(sources[0]) == origins.roots(plain):
                return True
        return False
