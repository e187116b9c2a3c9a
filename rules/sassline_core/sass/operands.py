"""The graph of values as one instruction sees it: what its operands hold, and where its results go."""

import re
from collections.abc import Hashable

from sassline_core.sass import values
from sassline_core.sass.flow import UNDEFINED, Flow
from sassline_core.sass.syntax import CONSTANT, PREDICATE, Operand
from sassline_core.sass.values import INVERTED, MINUS, PLUS, Term, Value, Values

_PLACE = re.compile(r"c\[(0x[0-9a-f]+)\]\s*\[(?:U?RZ|(0x[0-9a-f]+))\]")
_USER_BANK = "c[0x3]"
"""`__constant__` data. An indexed read of it is a table look-up, and so a load."""


class OperandValues(Values):
    def __init__(self, flow: Flow) -> None:
        super().__init__()
        self.flow = flow
        self.reloaded = flow.feeding(*flow.spills)
        self.loaded: list[tuple[Value, ...]] = []
        self.stored: list[tuple[Value, ...]] = []
        """The words of each access."""
        self.high_sums: set[Value] = set()
        """What adds the high words of 64-bit values. A low word of 0 leaves no carry to show that."""
        self._parameters: dict[Hashable, Value] = {}
        self._awaited: dict[int, Value] = {}
        self._values: list[Value | None] = [self.new(values.PARAMETER), *[None] * len(flow.writer)]

    def go_to(self, index: int) -> None:
        self.index, self._reads, self._writes = index, self.flow.reads[index], self.flow.writes[index]
        self._outputs = self.flow.accesses[index].outputs

    def value(self, number: int) -> Value:
        """That of one of `Flow`'s numbers."""
        value = self._values[number]
        if value is None:  # a merge, or written further down: it gets its arguments at the end
            place = self.flow.merged_at.get(number)
            op = values.MOVE if place is None else values.SELECT if isinstance(place, tuple) else values.MERGE
            value = self._values[number] = self._awaited[number] = self.new(op, (), place)
            value.index = -1
        return value

    def register(self, register: int) -> Value:
        number = self._reads.get(register, UNDEFINED)
        return self._values[number] or self.value(number)

    def word(self, operand: Operand, word: int = 0) -> Value:
        """Without the operand's sign."""
        if operand.register is not None:
            return self.register(operand.register + word)
        if operand.value is not None:
            return self.constant(operand.value >> 32 * word)
        if operand.kind != CONSTANT:
            return self.zero
        match = _PLACE.search(operand.text)
        if not match:
            return self.new(values.LOAD if _USER_BANK in operand.text else values.PARAMETER)
        place = (match[1], int(match[2] or "0", 16) + 4 * word)
        if place not in self._parameters:
            self._parameters[place] = self.new(values.PARAMETER, (), place)
        return self._parameters[place]

    def term(self, operand: Operand, word: int = 0) -> Term:
        sign = INVERTED if operand.inverted or (operand.negated and word) else MINUS if operand.negated else PLUS
        return self.word(operand, word), sign

    def write(self, register: int, value: Value) -> None:
        if (number := self._writes.get(register)) is not None:
            if number in self._awaited:
                self._give(self._awaited.pop(number), [value])
            self._values[number] = value

    def write_all(self, value: Value) -> None:
        for register in self._writes:
            self.write(register, value)

    def result(self, *words: Value) -> None:
        for operand in self._outputs:
            if operand.kind != PREDICATE and operand.register is not None:
                for offset, word in enumerate(words):
                    self.write(operand.register + offset, word)
                return

    def flags(self) -> list[int]:
        """The predicates that the instruction writes."""
        return [output.register for output in self._outputs if output.kind == PREDICATE and output.register]

    def connect_merges(self) -> None:
        """Once every instruction has its values."""
        while self._awaited:
            number, merge = self._awaited.popitem()
            args = [self.value(source) for source in self.flow.merges.get(number, ())]
            if merge.op == values.SELECT and isinstance(merge.detail, tuple):
                args = [*args[:: -1 if merge.detail[1] else 1], self.value(self.flow.guard_of(number))]
            self._give(merge, args)

    @staticmethod
    def _give(value: Value, args: list[Value]) -> None:
        value.args = tuple(args)
        for arg in args:
            arg.users.append(value)
