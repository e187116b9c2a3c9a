"""Builds a listing's graph of values: each instruction's meaning, applied to the values in its operands."""

from collections.abc import Hashable

from sassline_core.sass import meanings, opcodes, values
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from sassline_core.sass.operands import OperandValues
from sassline_core.sass.values import Value


class Lifted(OperandValues):
    """Use as `listing.once(Lifted)`."""

    def __init__(self, listing: Listing) -> None:
        super().__init__(flow := listing.once(Flow))
        self.unparsed: list[int] = []
        summarised = {index for entry in flow.dividers for index in flow.routines[entry]}
        for start, block in flow.graph.blocks.items():
            if start not in summarised:
                self._lift(block)
        self.connect_merges()

    def _lift(self, block: range) -> None:
        flow, known = self.flow, dict[Hashable, dict[Hashable, Value]]()
        unguarded = known[None] = {}
        for index in block:
            self.go_to(index)
            self.known, found = unguarded, flow.accesses[index]
            if found.addresses:
                bits = 64 if "E" in found.instruction.modifiers else 32
                self.new(values.ADDRESS, tuple(map(self.register, found.addresses)), None, bits)
            if (guard := found.instruction.guard) and guard.register is not None:
                predicate = self.register(guard.register)
                self.known = known.setdefault((predicate, guard.inverted), {})
                if found.opcode.kind != opcodes.INTEGER:
                    self.new(values.STEER, (predicate,))
            try:
                meanings.MEANINGS.get(found.instruction.mnemonic, meanings.rearrange)(self, found)
            except (IndexError, ValueError):  # operands in a form that no known architecture has
                self.unparsed.append(index)
                meanings.rearrange(self, found)
