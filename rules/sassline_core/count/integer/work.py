"""What each instruction of a kernel counts, each time a thread executes it."""

from functools import cache

from sassline_core.base.records import Record
from sassline_core.count.integer import kinds
from sassline_core.count.integer.division import BY_VARIABLE
from sassline_core.count.integer.helpers import DivisionFastPaths, float_bits
from sassline_core.count.integer.idioms import IDIOMS, Claim
from sassline_core.count.integer.plain import KINDS, gates, plain_ops
from sassline_core.count.integer.roles import Roles, Shares
from sassline_core.count.integer.sites import Function
from sassline_core.count.integer.source import Source
from sassline_core.count.integer.words import Words
from sassline_core.sass import values
from sassline_core.sass.flow import Flow
from sassline_core.sass.lifting import Lifted
from sassline_core.sass.listing import Listing
from sassline_core.sass.opcodes import INTEGER
from sassline_core.sass.values import Value

WIDTHS = {64: "int64", 32: "int32", 16: "int16", 8: "int8"}
_DIVISION = f"division {BY_VARIABLE}"


class Operation(Record):
    kind: str
    width: str
    role: str
    ops: float
    """0 for a part of an operation that another instruction counts."""
    row: str = ""
    """The name of the idiom or the expansion that counted it, or else its kind."""
    uncertain: bool = False
    """The same code would serve one 64-bit value and two of 32 bits."""
    shares: Shares = ()
    """In a function whose calls give it several roles, each role with the calls that give it."""


class Work(Record):
    operations: dict[int, tuple[Operation, ...]]
    """By the index of each integer instruction. Disguised moves have none."""
    divisions: tuple[int, ...]
    """The instructions that count a division by a variable."""
    dividing: frozenset[int]
    """The others that carry one out."""
    unparsed: tuple[int, ...]

    def rows(self, index: int) -> list[str]:
        """The names of what counted this instruction. Of one that counts nothing, what it is a part of."""
        operations = self.operations.get(index, ())
        counting = [operation for operation in operations if operation.ops] or operations
        return list(dict.fromkeys(operation.row + "?" * operation.uncertain for operation in counting))


_operation = cache(Operation)


def work_of(listing: Listing) -> Work:
    """Use with `listing.once`."""
    graph, flow = listing.once(Lifted), listing.once(Flow)
    fold, by_index = _Fold(graph), dict[int, tuple[Operation, ...]]()
    source = fold.source
    found = {
        value: fold.counted(value)
        for value in (*source.of(*KINDS), *source.added, *fold.claims)
        if value in source.kept
    }
    found |= {value: fold.part(value, function) for value, function in source.part_of.items() if value.op in KINDS}
    placed = [(value.index, operation) for value, operation in found.items()]
    placed += [
        (index, found[v]._replace(ops=0, row="repeat") if found[v].ops else found[v])
        for index, v in graph.repeats
        if v in found
    ]
    for low in graph.of(values.COMPARE):  # the comparison of the high words stands for both
        if low not in found and low.other_half in found:
            placed.append((low.index, found[low.other_half]._replace(ops=0, row="low word")))
    dividing = {value.index for value, function in source.part_of.items() if BY_VARIABLE in function.name}
    for entry, call in {flow.callee[call.index]: call for call in source.of(values.DIVIDE)}.items():
        dividing.update(body := flow.routines[entry])
        placed += [
            (index, found[call]._replace(ops=0)) for index in body if flow.accesses[index].opcode.kind == INTEGER
        ]
    for index, operation in placed:
        by_index[index] = (*by_index.get(index, ()), operation)
    divisions = {index for index, operation in placed if operation.ops and operation.row.endswith(BY_VARIABLE)}
    return Work(by_index, tuple(sorted(divisions)), frozenset(dividing - divisions - {-1}), tuple(graph.unparsed))


class _Fold:
    """All that is known of the values. None of it depends on the order of the idioms."""

    def __init__(self, graph: Lifted) -> None:
        self.source = source = Source(graph)
        self._words, self._fast_paths = Words(graph, source), DivisionFastPaths(graph, source)
        self._on_floats = float_bits(graph)
        self._roles = Roles(graph, self._words.wide)
        self._gates = gates(graph.flow, source.of(values.LOGIC))
        self.claims = {
            claim.value: [(_DIVISION, claim)] for claim in self._fast_paths.claims if claim.value.op in KINDS
        }
        for total, function in source.completions.items():
            self.claims.setdefault(total, []).append((function.name, Claim(total, 1)))
        for idiom in IDIOMS:
            for claim in idiom.claims(graph, source.of(*idiom.anchors)):
                self.claims.setdefault(claim.value, []).append((idiom.name, claim))

    def counted(self, value: Value) -> Operation:
        words, like = self._words, value
        if result := self.source.results.get(value):
            return self._operation(value, result.function.kind, value.bits, 1, result.function.name)
        kind = KINDS.get(value.op, kinds.LOGIC)
        ops, row = (
            self._gates[value] if value.op == values.LOGIC else plain_ops(value, words.absorbed),
            _DIVISION if kind == kinds.DIVIDE else kind,
        )
        if value in words.upper:
            takes_carry = value.op == values.ADD and any(arg.op == values.CARRY for arg in value.args)
            ops, row = min(words.upper[value], ops + takes_carry), "high word"
        for name, claim in self.claims.get(value, ()):
            ops, row, kind, like = max(ops - claim.saves, 0), name, claim.kind or kind, claim.like or like
        return self._operation(
            like, kind, 64 if self.source.origin.get(like, like) in words.wide else like.bits, ops, row
        )

    def part(self, value: Value, whole: Function) -> Operation:
        return self._operation(value, KINDS[value.op], whole.bits, 0, whole.name)

    def _operation(self, value: Value, kind: str, bits: int, ops: int, row: str) -> Operation:
        origin = self.source.origin.get(value, value)
        role, shares = self._roles.of(origin)
        ops, row = (0, "bits of a float") if ops and origin in self._on_floats else (ops, row)
        width = WIDTHS[64 if value.index in self._fast_paths.inline else bits]
        return _operation(kind, width, role, ops, row, value in self._words.uncertain, shares)
