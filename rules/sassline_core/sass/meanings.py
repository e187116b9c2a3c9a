"""What the opcodes compute. Each function here writes one instruction's results into the graph of values."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from sassline_core.sass import opcodes, truth_tables, values
from sassline_core.sass.operands import OperandValues
from sassline_core.sass.registers import Access
from sassline_core.sass.syntax import PREDICATE, Operand
from sassline_core.sass.values import INVERTED, MINUS, PLUS, Term, Value

Meaning = Callable[[OperandValues, Access], None]

_BITS = {"64": 64, "S64": 64, "U64": 64, "16x2": 16, "S16x2": 16, "U16x2": 16, "8x4": 8, "S8x4": 8, "U8x4": 8}
_FLOAT_TYPES = ("F16", "BF16", "F32", "F64")
_REDUCTIONS = {"SUM": values.ADD, "MIN": values.MIN_MAX, "MAX": values.MIN_MAX}


@cache
def _bits(modifiers: tuple[str, ...]) -> int:
    return next((_BITS[name] for name in modifiers if name in _BITS), 32)


def _data(found: Access) -> list[Operand]:
    return [operand for operand in found.sources if operand.kind != PREDICATE]


def _words(graph: OperandValues, operands: Sequence[Operand], bits: int = 32) -> tuple[Value, ...]:
    if bits == 64:
        return tuple(graph.word(operand, word) for operand in operands for word in (0, 1))
    return tuple(map(graph.word, operands))


def opaque(op: str) -> Meaning:
    """One value for all results, of which only the kind is known."""

    def meaning(graph: OperandValues, found: Access) -> None:
        if found.reads or found.writes:
            graph.write_all(graph.new(op, tuple(map(graph.register, found.reads))))

    return meaning


rearrange, steer, floating = opaque(values.MOVE), opaque(values.STEER), opaque(values.FLOAT)


def unary(op: str) -> Meaning:
    def meaning(graph: OperandValues, found: Access) -> None:
        word, sign = graph.term(_data(found)[0])
        word = graph.logic(truth_tables.NOT, word) if sign == INVERTED else word
        graph.write_all(graph.make(op, (word,), found.instruction.modifiers))

    return meaning


def move(graph: OperandValues, found: Access) -> None:
    source = _data(found)[0]
    graph.result(*[graph.word(source, word) for word in range(len(found.writes))])


def special(graph: OperandValues, found: Access) -> None:
    is_zero = found.sources[0].text == "SRZ"
    graph.result(*[graph.zero if is_zero else graph.new(values.PARAMETER) for _ in found.writes])


def half_fma(graph: OperandValues, found: Access) -> None:
    """The compiler loads integer constants as `0 * 0 + c` too."""
    halves = [] if found.reads else [_half_bits(operand.text) for operand in found.sources[2:]]
    if len(halves) != 2 or halves[0] is None or halves[1] is None:
        return floating(graph, found)
    return graph.result(graph.constant(halves[0] << 16 | halves[1]))


def _half_bits(text: str) -> int | None:
    number = float(text) if text.lstrip("-")[:1].isdigit() else math.inf
    if abs(number) >= 65536:
        return None
    exponent = max(math.frexp(number)[1], -13) if number else -13
    return text.startswith("-") << 15 | ((exponent + 13 << 10) + round(abs(number) * 2.0 ** (11 - exponent)))


def convert(graph: OperandValues, found: Access) -> None:
    words = tuple(map(graph.register, found.reads)) or _words(graph, found.sources)
    graph.write_all(graph.new(values.CONVERT, words, None, 32 * min(len(words), 2)))


def matrix(graph: OperandValues, found: Access) -> None:
    result = graph.new(values.CONVERT, tuple(map(graph.register, found.reads)))
    for register in found.writes:
        graph.write(register, graph.new(values.CONVERT, (result,)))


def branch(graph: OperandValues, found: Access) -> None:
    """A call writes only where it stands for a division."""
    if not found.writes:
        return steer(graph, found)
    bits = graph.flow.dividers[graph.flow.callee[graph.index]]
    value = graph.new(values.DIVIDE, tuple(map(graph.register, found.reads)), None, bits)
    return graph.write_all(value)


def load(graph: OperandValues, found: Access) -> None:
    if graph.index in graph.flow.spills and all(graph.flow.reads[graph.index][slot] for slot in found.reads):
        return graph.result(*map(graph.register, found.reads))
    modifiers = found.instruction.modifiers
    bits = 8 if "U8" in modifiers else 16 if "U16" in modifiers else 32
    words = [graph.new(values.LOAD, (), None, bits) for _ in found.writes]
    for register, word in zip(found.writes, words, strict=True):
        graph.write(register, word)
    if found.base != "LDSM":
        graph.loaded.append(tuple(words))
    return None


def store(graph: OperandValues, found: Access) -> None:
    words = [graph.register(register) for register in found.reads]
    if graph.index in graph.flow.spills:
        for word, slot in enumerate(found.writes):
            graph.write(slot, graph.word(found.sources[-1], word))
        if graph.index in graph.reloaded:
            return
    graph.new(values.STORE, tuple(words))
    if len(words) > 1:
        graph.stored.append(tuple(words))


def atomic(graph: OperandValues, found: Access) -> None:
    """An exchange only moves, and `ATOMS.CAST` only publishes what a loop around it computed."""
    modifiers, words = found.instruction.modifiers, tuple(map(graph.register, found.reads))
    if not any(name.startswith(("EXCH", "CAST", *_FLOAT_TYPES)) for name in modifiers):
        words = (graph.new(values.ATOMIC, words, None, _bits(modifiers)),)
    elif len(words) > 1 and _bits(modifiers) == 64:
        graph.stored.append(words)
    graph.new(values.STORE, words)
    load(graph, found)


def select(graph: OperandValues, found: Access) -> None:
    first, second, predicate = found.sources
    first, second = (second, first) if predicate.inverted else (first, second)
    arms = [(graph.word(first, word), graph.word(second, word)) for word in range(len(found.writes))]
    words = [graph.new(values.SELECT, (*arms[0], graph.word(predicate)))]
    graph.result(*words, *[a if a is b else graph.new(values.SELECT, (a, b, words[0].args[2])) for a, b in arms[1:]])


def _with_carry(terms: list[Term], carry: Value) -> list[Term]:
    """`~x + 1` is `-x`."""
    for at, (word, sign) in enumerate(terms if carry.constant == 1 else ()):
        if sign == INVERTED:
            return [*terms[:at], (word, MINUS), *terms[at + 1 :]]
    return [*terms, (carry, PLUS)]


def _add_words(graph: OperandValues, found: Access, terms: list[Term], upper: list[Term] | None = None) -> list[Value]:
    """Adds the low words, then any high words, with the instruction's carries in and out."""
    carries = [graph.register(flag.register) for flag in found.sources if flag.kind == PREDICATE and flag.register]
    for carry in carries:
        is_plain = carry.op == values.CARRY or carry.constant is not None
        terms = _with_carry(terms, carry if is_plain else graph.make(values.CARRY, (carry,)))
    totals = [graph.sum(terms)]
    graph.high_sums.update(totals if carries and upper is None else ())
    if upper is not None:
        terms = _with_carry(upper, graph.carry(totals[0], terms))
        totals.append(graph.sum(terms))
    for position, register in enumerate(graph.flags()):  # three terms carry into two predicates
        graph.write(register, graph.zero if position else graph.carry(totals[-1], terms))
    return totals


def add(graph: OperandValues, found: Access) -> None:
    operands, bits = _data(found), _bits(found.instruction.modifiers)
    if bits < 32:
        return graph.result(graph.make(values.ADD, _words(graph, operands), None, bits))
    upper = [graph.term(operand, 1) for operand in operands] if bits == 64 else None
    totals = _add_words(graph, found, [*map(graph.term, operands)], upper)
    graph.high_sums.update(totals[1:])
    return graph.result(*totals)


def multiply(graph: OperandValues, found: Access) -> None:
    first, second, *addends = _data(found)
    a, b, modifiers = graph.word(first), graph.word(second), found.instruction.modifiers
    sign = INVERTED if first.inverted else MINUS if first.negated != second.negated else PLUS
    if "WIDE" not in modifiers and "HI" not in modifiers:
        return graph.result(*_add_words(graph, found, [(graph.product(a, b), sign), *map(graph.term, addends)]))
    low, high = graph.wide_product(a, b, "U32" not in modifiers, "HI" in modifiers)
    upper = [(high, sign and INVERTED), *[graph.term(addend, 1) for addend in addends]]
    totals = _add_words(graph, found, [(low, sign), *map(graph.term, addends)], upper)
    return graph.result(*(totals if "WIDE" in modifiers else totals[1:]))


def shift(graph: OperandValues, found: Access) -> None:
    low, amount, high = map(graph.word, found.sources)
    modifiers = found.instruction.modifiers
    left, is_signed, bits = "L" in modifiers, "S32" in modifiers or "S64" in modifiers, _bits(modifiers)
    if left == ("HI" in modifiers):
        op = values.FUNNEL_LEFT if left else values.FUNNEL_RIGHT
        return graph.result(graph.funnel(op, low, high, amount, bits, is_signed, "W" in modifiers))
    if "W" in modifiers:
        amount = graph.logic(truth_tables.AND, amount, graph.constant(bits - 1))
    op = values.LEFT if left else values.RIGHT_SIGNED if is_signed else values.RIGHT
    return graph.result(graph.shifted(op, low if left else high, amount))


def shift_add(graph: OperandValues, found: Access) -> None:
    first, addend, *upper, last = _data(found)
    (word, sign), amount, modifiers = graph.term(first), graph.word(last), found.instruction.modifiers
    if "SX32" in modifiers:
        word = graph.shifted(values.RIGHT_SIGNED, word, graph.constant(min(32 - (amount.constant or 0), 31)))
    elif "HI" in modifiers:
        high = graph.word(upper[0]) if upper else graph.zero
        word = graph.funnel(values.FUNNEL_LEFT, word, high, amount, 64 if "X" in modifiers else 32)
    else:
        word = graph.shifted(values.LEFT, word, amount)
    graph.result(*_add_words(graph, found, [(word, sign), graph.term(addend)]))


def logic(graph: OperandValues, found: Access) -> None:
    a, b, c, table = _data(found)
    value = graph.logic((table.value or 0) & 0xFF, graph.word(a), graph.word(b), graph.word(c))
    graph.result(value)
    for register in graph.flags():
        graph.write(register, graph.make(values.COMPARE, (value, graph.zero), ("NE", False)))


def compare(graph: OperandValues, found: Access) -> None:
    a, b, *chained = found.sources
    modifiers = found.instruction.modifiers
    bits = _bits(modifiers)
    args = _words(graph, (a, b), bits)
    low = graph.word(chained[-1]) if "EX" in modifiers else graph.zero
    if extends := low.op == values.COMPARE and low.bits == 32:
        args, bits, chained = (low.args[0], args[0], low.args[1], args[1]), 64, chained[:-1]
    value = graph.new(values.COMPARE, args, (modifiers[0], "U32" not in modifiers and "U64" not in modifiers), bits)
    if extends:
        low.other_half = value
    if others := [graph.word(operand) for operand in chained if operand.register is not None]:
        # An and or an or of tests only steers. A xor is the source's own.
        value = graph.new(values.LOGIC if "XOR" in modifiers else values.MOVE, (value, others[0]), truth_tables.XOR)
    graph.write_all(value)


def test_bits(graph: OperandValues, found: Access) -> None:
    word = graph.word(found.sources[0])
    if word.op == values.MOVE:  # restores what P2R saved
        return rearrange(graph, found)
    for register in found.writes:
        bit = graph.logic(truth_tables.AND, word, graph.constant(1 << register % 8))
        graph.write(register, graph.new(values.COMPARE, (bit, graph.zero), ("NE", False)))
    return None


def min_max(graph: OperandValues, found: Access) -> None:
    operands, bits = _data(found), _bits(found.instruction.modifiers)
    words = _words(graph, operands, bits)
    if found.base == "VIADDMNMX":
        packed = bits < 32 and graph.zero not in words[:2]
        total = graph.new(values.ADD, words[:2], None, bits) if packed else graph.sum(map(graph.term, operands[:2]))
        words = (total, *words[2:])
    value, *others = (graph.new(values.MIN_MAX, words, None, bits),) if bits == 64 else words
    for other in others + [graph.zero] * ("RELU" in found.instruction.modifiers):
        value = graph.new(values.MIN_MAX, (value, other), None, bits)
    graph.write_all(value)
    if bits == 64:
        graph.result(value, graph.new(values.UPPER, (value,)))


def distance(graph: OperandValues, found: Access) -> None:
    a, b, addend = _words(graph, _data(found))
    bits = 8 if found.base == "VABSDIFF4" else 32
    value = graph.new(values.ABSOLUTE, (graph.new(values.ADD, (a, b), None, bits),), None, bits)
    if "ACC" in found.instruction.modifiers or (bits == 32 and addend is not graph.zero):
        value = graph.new(values.ADD, (value, addend), None, bits)
    graph.result(value)


def dot(graph: OperandValues, found: Access) -> None:
    graph.result(
        graph.new(values.DOT, _words(graph, _data(found)), None, 16 if "2A" in found.instruction.modifiers else 8)
    )


def permute(graph: OperandValues, found: Access) -> None:
    a, selector, b = map(graph.word, found.sources)
    by = {0x1032: 16, 0x2103: 24, 0x0321: 8}.get((selector.constant or 0) & (0x3333 if a is b else 0xFFFF))
    rotated = by and graph.funnel(values.FUNNEL_RIGHT, a, a, graph.constant(by), 32)
    graph.result(rotated or graph.new(values.PERMUTE, (a, b, selector)))


def extend(graph: OperandValues, found: Access) -> None:
    """Keeps the low bits. With the sign of a byte or a half, that is a conversion."""
    word, width = map(graph.word, found.sources)
    if "U32" in found.instruction.modifiers and width.constant is not None:
        return graph.result(graph.logic(truth_tables.AND, word, graph.constant((1 << min(width.constant, 32)) - 1)))
    op = values.MOVE if width.constant in (8, 16) else values.EXTEND
    return graph.result(graph.new(op, (word, width)))


def mask(graph: OperandValues, found: Access) -> None:
    """`(1 << n) - 1` and its like."""
    start, width = map(graph.word, found.sources)
    ones = graph.new(values.LEFT, (start, width))
    graph.result(graph.new(values.ADD, (ones, graph.constant(-1))))


def reduce(graph: OperandValues, found: Access) -> None:
    modifiers = found.instruction.modifiers
    if "F32" in modifiers:
        return rearrange(graph, found)
    op = next((_REDUCTIONS[name] for name in modifiers if name in _REDUCTIONS), values.LOGIC)
    own = graph.word(found.sources[0])
    return graph.result(graph.new(op, (own, graph.new(values.MOVE, (own,))), truth_tables.XOR))


def plain_shift(graph: OperandValues, found: Access) -> None:
    word, amount = map(graph.word, found.sources)
    right = values.RIGHT if "U32" in found.instruction.modifiers else values.RIGHT_SIGNED
    graph.result(graph.shifted(values.LEFT if found.base == "SHL" else right, word, amount))


def plain_logic(graph: OperandValues, found: Access) -> None:
    tables = {"AND": truth_tables.AND, "OR": truth_tables.OR}
    table = next((tables[name] for name in found.instruction.modifiers if name in tables), truth_tables.XOR)
    graph.result(graph.logic(table, *_words(graph, _data(found)[:2])))


_BY_KIND = {
    opcodes.FLOAT: floating,
    opcodes.MOVE: rearrange,
    opcodes.STATE: opaque(values.PARAMETER),
    opcodes.LOAD: load,
    opcodes.STORE: store,
    opcodes.ATOMIC: atomic,
    opcodes.TENSOR: matrix,
    opcodes.BRANCH: branch,
    **dict.fromkeys((opcodes.TO_FLOAT, opcodes.TO_INTEGER), convert),
    **dict.fromkeys((opcodes.COPY, opcodes.SYNC), steer),
}
_OWN: dict[str, Meaning] = {
    "IADD IADD3 IADD32I VIADD": add,
    "LEA ISCADD ISCADD32I": shift_add,
    "IMAD IMUL IMUL32I": multiply,
    "IDP IDP4A": dot,
    "LOP3": logic,
    "LOP LOP32I": plain_logic,
    "SHF": shift,
    "SHL SHR": plain_shift,
    "BMSK": mask,
    "SGXT": extend,
    "PRMT": permute,
    "IMNMX VIMNMX VIMNMX3 VIADDMNMX": min_max,
    "VABSDIFF VABSDIFF4": distance,
    "ISETP": compare,
    "R2P": test_bits,
    "IABS": unary(values.ABSOLUTE),
    "POPC": unary(values.POPULATION),
    "FLO": unary(values.LEADING_ONE),
    "BREV": unary(values.REVERSE),
    "REDUX CREDUX": reduce,
    "HFMA2": half_fma,
    "MOV MOV32I R2UR LDC LDCU ULDC": move,
    "SEL FSEL": select,
    "CS2R CS2UR": special,
}
_BY_MNEMONIC = {mnemonic: meaning for mnemonics, meaning in _OWN.items() for mnemonic in mnemonics.split()}


def _meaning(mnemonic: str, row: opcodes.Opcode) -> Meaning:
    if meaning := _BY_MNEMONIC.get(row.vector or mnemonic) or _BY_KIND.get(row.kind):
        return meaning
    raise ValueError(f"{mnemonic}: an opcode of kind {row.kind} needs a meaning")


MEANINGS = {mnemonic: _meaning(mnemonic, row) for mnemonic, row in opcodes.OPCODES.items()}
