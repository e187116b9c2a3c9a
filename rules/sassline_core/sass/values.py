"""A kernel as a graph of operations on 32-bit words, in which moves vanish, constants fold and equal values are one.

`IMAD.IADD`, `VIADD`, `IADD3` and the second half of a `LEA` are all one ADD here, so that whatever reads the graph
holds for every architecture. Once built, it does not change.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter

from sassline_core.sass import truth_tables

WORD = 0xFFFF_FFFF

ADD = "add"
"""Its detail has the sign of each argument."""
PLUS, MINUS, INVERTED = range(3)
CARRY = "carry"
MULTIPLY = "multiply"
LOW_PRODUCT, HIGH_PRODUCT = "low_product", "high_product"
"""The two words of one product. The detail says whether it is signed."""
PRODUCTS = (MULTIPLY, LOW_PRODUCT, HIGH_PRODUCT)
LEFT, RIGHT, RIGHT_SIGNED = "left", "right", "right_signed"
FUNNEL_LEFT, FUNNEL_RIGHT = "funnel_left", "funnel_right"
"""Of a low word, a high word and an amount, giving the high word and the low one. By a constant, always right. The
detail says whether the amount wraps, as it does in a rotation or a funnel shift, and never in a 64-bit shift."""
LOGIC = "logic"
"""Its detail is the truth table."""
COMPARE = "compare"
"""Its detail is the relation, and whether it is signed."""
SELECT = "select"
"""Of the value if true, the value if false, and the predicate. A guarded write is one too."""
PERMUTE, EXTEND = "permute", "extend"
POPULATION, LEADING_ONE, REVERSE = "population", "leading_one", "reverse"
MIN_MAX, ABSOLUTE, DOT, DIVIDE, ATOMIC = "min_max", "absolute", "dot", "divide", "atomic"
UPPER = "upper"
"""The high word of a value of 64 bits, which itself stands for the low word and takes low and high words in turn."""

CONSTANT = "constant"
PARAMETER = "parameter"
"""Also a special register, or anything else that comes from neither memory nor computation."""
LOAD = "load"
MERGE = "merge"
MOVE = "move"
"""Rearranges its arguments in some way that is no arithmetic."""
FLOAT, CONVERT = "float", "convert"
STORE, ADDRESS, STEER = "store", "address", "steer"
"""Where values end: in memory, in an address, in a branch or a guard."""

Term = tuple["Value", int]
_LAST = 1 << 40


class Value:
    __slots__ = ("args", "bits", "constant", "detail", "index", "op", "order", "other_half", "users")

    def __init__(self, op: str, args: tuple["Value", ...], index: int, detail: Hashable = None, bits: int = 32) -> None:
        self.op, self.args, self.detail = op, args, detail
        self.index = index
        """Of the instruction that computes it, or -1."""
        self.bits = bits
        """Of one element. A packed word has several."""
        self.constant: int | None = None
        self.order = 0
        """Sorts the arguments of a commutative operation, constants last."""
        self.other_half = self
        """The other word of a product; of a comparison of low words, the one of both words."""
        self.users: list[Value] = []

    @property
    def table(self) -> int:
        return self.detail if self.op == LOGIC else 0  # type: ignore[return-value]

    @property
    def mask(self) -> int | None:
        """The constant that this ands its first argument with."""
        return self.args[1].constant if self.table == truth_tables.AND else None

    @property
    def terms(self) -> list[Term]:
        """Empty unless this is a sum of whole words."""
        return (
            list(zip(self.args, self.detail, strict=True)) if self.op == ADD and isinstance(self.detail, tuple) else []
        )

    @property
    def is_negation(self) -> bool:
        return self.op == ADD and self.detail == (MINUS,)

    @property
    def is_sign(self) -> bool:
        return self.op == RIGHT_SIGNED and self.args[1].constant == 31

    def used_by(self, *ops: str) -> list["Value"]:
        return [user for user in self.users if user.op in ops]


class Values:
    """The graph, and the operations that build it."""

    def __init__(self) -> None:
        self.all: list[Value] = []
        self.by_op: dict[str, list[Value]] = defaultdict(list)
        self.repeats: list[tuple[int, Value]] = []
        """Instructions that compute a value again."""
        self.index = -1
        self.known: dict[Hashable, Value] = {}
        """The values of instructions that run exactly when the current one does."""
        self._constants: dict[int, Value] = {}
        self.zero = self.constant(0)

    def of(self, *ops: str) -> list[Value]:
        return [value for op in ops for value in self.by_op.get(op, ())]

    def new(self, op: str, args: tuple[Value, ...] = (), detail: Hashable = None, bits: int = 32) -> Value:
        value = Value(op, args, self.index, detail, bits)
        value.order = len(self.all)
        self.all.append(value)
        self.by_op[op].append(value)
        for arg in args:
            arg.users.append(value)
        return value

    def make(self, op: str, args: tuple[Value, ...], detail: Hashable = None, bits: int = 32) -> Value:
        """For an operation whose result depends on its arguments alone."""
        value = self.known.get(key := (op, args, detail, bits))
        if value is None:
            value = self.known[key] = self.new(op, args, detail, bits)
        else:
            self.repeats.append((self.index, value))
        return value

    def constant(self, number: int) -> Value:
        value = self._constants.get(number := number & WORD)
        if value is None:
            value = self._constants[number] = Value(CONSTANT, (), -1)
            value.constant, value.order = number, _LAST + number
        return value

    def sum(self, terms: Iterable[Term]) -> Value:
        kept = [term for term in terms if term[0] is not self.zero or term[1] == INVERTED]
        if len(kept) == 1 and kept[0][1] == PLUS and kept[0][0].op != CARRY:
            return kept[0][0]
        kept.sort(key=lambda term: term[0].order)
        if not kept or kept[0][0].constant is not None:
            return self.constant(sum(signed(word.constant or 0, sign) for word, sign in kept))
        args, signs = zip(*kept, strict=True)
        return self.make(ADD, args, signs)

    def carry(self, total: Value, terms: Sequence[Term]) -> Value:
        """`sum` drops a zero. Adding it carries nothing, and subtracting it carries 1, which means no borrow."""
        is_sum = total.op == ADD and all(word is not total for word, _ in terms)
        return self.make(CARRY, (total,)) if is_sum else self.constant((self.zero, MINUS) in terms)

    def product(self, a: Value, b: Value) -> Value:
        a, b = (a, b) if a.order < b.order else (b, a)
        if (factor := b.constant) is None or factor & (factor - 1):
            return self.zero if a is self.zero else self.make(MULTIPLY, (a, b))
        return self.shifted(LEFT, a, self.constant(factor.bit_length() - 1)) if factor else b

    def wide_product(self, a: Value, b: Value, is_signed: bool, only_high: bool) -> tuple[Value, Value]:
        a, b = (a, b) if a.order < b.order else (b, a)
        if self.zero in (a, b):
            return self.zero, self.zero
        if b.constant == 1:
            return a, self.shifted(RIGHT_SIGNED, a, self.constant(31)) if is_signed else self.zero
        low, high = (
            (self.new if only_high else self.make)(op, (a, b), is_signed) for op in (LOW_PRODUCT, HIGH_PRODUCT)
        )
        low.other_half, high.other_half = high, low
        return low, high

    def shifted(self, op: str, word: Value, amount: Value) -> Value:
        return word if self.zero in (word, amount) else self.make(op, (word, amount))

    def funnel(
        self, op: str, low: Value, high: Value, amount: Value, bits: int, is_signed: bool = False, wraps: bool = False
    ) -> Value:
        if amount.constant is not None:
            right = amount.constant if op == FUNNEL_RIGHT else 32 - amount.constant
            if right >= 32:
                return self.shifted(RIGHT_SIGNED if is_signed else RIGHT, high, self.constant(right - 32))
            if right <= 0:
                return self.shifted(LEFT, low, self.constant(-right))
            if low is self.zero:
                return self.shifted(LEFT, high, self.constant(32 - right))
            op, amount = FUNNEL_RIGHT, self.constant(right)
        if low is high and low.is_sign:
            return low
        if high is self.zero and op == FUNNEL_RIGHT:
            return self.shifted(RIGHT, low, amount)
        return self.make(op, (low, high, amount), wraps, bits)

    def logic(self, table: int, *words: Value) -> Value:
        words += (self.zero,) * (3 - len(words))
        args = sorted({*words} - {self.zero}, key=attrgetter("order"))
        if not args or args[0].constant is not None:
            a, b, c = (word.constant or 0 for word in words)
            return self.constant(truth_tables.evaluate(table, a, b, c, WORD))
        table = truth_tables.rewired(table, tuple(args.index(word) if word in args else None for word in words))
        if table in truth_tables.INPUTS:
            return args[truth_tables.INPUTS.index(table)]
        return self.constant(-bool(table)) if table in (0, 0xFF) else self.make(LOGIC, tuple(args), table)


def signed(word: int, sign: int) -> int:
    """What a term adds to a sum whose carry is kept."""
    return word if sign == PLUS else (word ^ WORD) + (sign == MINUS)


def reach(starts: Iterable[Value], step: Callable[[Value], Iterable[Value]]) -> set[Value]:
    seen = set(starts)
    for found in map(step, pending := list(seen)):
        for value in found:
            if value not in seen:
                seen.add(value)
                pending.append(value)
    return seen
