"""Short ways in which the compiler spells one operation, or none. Each row claims values, and says what they save."""

from collections.abc import Callable, Iterator

from sassline_core.base.records import Record
from sassline_core.count.integer import kinds
from sassline_core.sass import truth_tables, values
from sassline_core.sass.lifting import Lifted
from sassline_core.sass.values import ADD, COMPARE, LEFT, LOGIC, MULTIPLY, PRODUCTS, SELECT, WORD, Value, reach

ALL = 1000
_TAKE_A_MINUS = (*PRODUCTS, ADD, LEFT, values.CARRY)
_SHARES_OUT = (*PRODUCTS, LOGIC, LEFT, values.POPULATION, values.LEADING_ONE)


class Claim(Record):
    value: Value
    saves: int = ALL
    """Of the ops that the value would count alone."""
    kind: str | None = None
    like: Value | None = None
    """Another value, whose width and role it takes."""


Claims = Iterator[Claim]


def _minus_of_product(graph: Lifted, anchors: list[Value]) -> Claims:
    """`a - b * c` negates a factor."""
    for total in anchors:
        if total.is_negation and all(user.op in _TAKE_A_MINUS and user.other_half.users for user in total.users):
            yield Claim(total)
            word = total.args[0]
            for product in total.used_by(MULTIPLY, values.LOW_PRODUCT):  # which may be there without the minus too
                factors = {word, *product.args} - {total}
                if any(user.op == product.op and set(user.args) == factors for user in word.users[:16]):
                    yield Claim(product)


def _negated_constant(graph: Lifted, anchors: list[Value]) -> Claims:
    """`a - x * c` negates the constant, though `x * c` is at hand."""
    for product in anchors:
        word, negative = product.args[0], product.args[1].constant or 0
        for other in word.users[:16] if negative >> 31 else ():
            if other.op == product.op and other.args[1].constant == -negative & WORD and other is not product:
                yield Claim(product)


def _times_odd(graph: Lifted, anchors: list[Value]) -> Claims:
    """By 2^n + 1."""
    for shift in anchors:
        for total in shift.used_by(ADD) if shift.args[1].constant and len(shift.users) == 1 else ():
            if shift.args[0] in total.args:
                yield from (Claim(shift, 0, kinds.MULTIPLY), Claim(total, 1))


def _rotated_product(graph: Lifted, anchors: list[Value]) -> Claims:
    """`rotl(x * c, n)` becomes `x * (c << n) | x * c >> (32 - n)`, of which the right shift stands for the rotation."""
    for product in anchors:
        word, factor = product.args
        joins = product.used_by(ADD, LOGIC) if factor.constant and not factor.constant & 1 else []
        for join in (*joins, *(joins[0].users if len(joins[0].users) == 1 else ())) if len(joins) == 1 else ():
            others = [user.args[1].constant or 0 for user in word.users[:16] if user.op in PRODUCTS]
            amounts = [arg.args[-1].constant for arg in join.args if arg.op in (values.RIGHT, values.FUNNEL_RIGHT)]
            if any(other << 32 - n & WORD == factor.constant for n in amounts if n and n < 32 for other in others):
                yield from (Claim(product), Claim(join, 1))
                break


def _rotation_mask(graph: Lifted, anchors: list[Value]) -> Claims:
    for mask in anchors:
        funnels = mask.used_by(values.FUNNEL_LEFT, values.FUNNEL_RIGHT) if _masks(mask, 32) else []
        if funnels and all(funnel.args[0] is funnel.args[1] for funnel in funnels):
            yield Claim(mask, 1)


def _shifts_both_ways(graph: Lifted, anchors: list[Value]) -> Claims:
    """A rotation by a variable: one amount is the width less the other, and either may be masked."""
    rights: dict[Value, list[Value]] = {}
    for right in graph.of(values.RIGHT, values.FUNNEL_RIGHT):
        if right.args[-1].constant is None:
            rights.setdefault(right.args[0], []).append(right)
    for left in anchors:
        word, amount = left.args
        for right in rights.get(word, [])[:16] if amount.constant is None else ():
            bits = 32 * (len(right.args) - 1)
            ours, theirs = (_amount_steps(shift.args[-1], bits) for shift in (left, right))
            while min(len(ours), len(theirs)) > 1 and ours[-2] is theirs[-2] and ours[-2].is_negation:
                del ours[-1], theirs[-1]  # the amount is a negative itself
            steps = {*ours[:-1], *theirs[:-1]}
            counter = _opposite_counter(ours, theirs, bits)
            if counter or (_are_alike(ours[-1], theirs[-1]) and sum(step.op == ADD for step in steps) == 1):
                steps.update(counter, ours[-1:] if _masks(ours[-1], bits) else ())
                yield from (Claim(step, 1) for step in (right, *steps, *right.used_by(ADD, LOGIC)))


def _opposite_counter(ours: list[Value], theirs: list[Value], bits: int) -> set[Value]:
    """To negate a loop's counter, the compiler keeps a second that runs the other way. These are the adds of that."""
    if len(ours) == len(theirs) == 2 and ours[0].mask and theirs[0].mask:
        (_, forth), (adds, back) = _counting(ours[1]), _counting(theirs[1])
        if forth and back and (forth + back) % bits == 0 and ours[1] is not theirs[1]:
            return adds
    return set()


def _counting(amount: Value) -> tuple[set[Value], int]:
    """The adds that make this, and its stride, if it is a loop's counter, perhaps with an offset."""
    offsets = {amount} if amount.op == ADD and len(amount.args) == 2 else set()
    join = amount.args[0] if offsets else amount
    for add in join.args if join.op == values.MERGE else ():
        if len(add.terms) == 2 and add.args[0] is join:
            return {add, *offsets}, values.signed(add.args[1].constant or 0, add.terms[1][1])
    return set(), 0


def _are_alike(amount: Value, other: Value) -> bool:
    """The mask may be the third input of the logic that makes the amount."""
    return amount is other or (amount.op == other.op == LOGIC and amount.args[:2] == other.args[:2])


def _amount_steps(amount: Value, bits: int) -> list[Value]:
    is_rest = amount.is_negation or (amount.detail == (values.MINUS, values.PLUS) and amount.args[1].constant == bits)
    return [amount, *(_amount_steps(amount.args[0], bits) if is_rest or (amount.mask and _masks(amount, bits)) else ())]


def _masks(value: Value, below: int) -> bool:
    """Whether its last step keeps it below this power of two. The mask lacks the low bits that are known to be 0."""
    mask = (value.args[-1].constant or 0) if value.op == LOGIC else 0
    return mask | mask - 1 == below - 1 and not value.table & ~truth_tables.INPUTS[len(value.args) - 1]


def _narrowed(word: Value) -> tuple[Value, ...]:
    """The values that cut a word down to 24 bits."""
    word = word.args[0] if word.is_negation else word
    if word.op == values.RIGHT_SIGNED and word.args[0].op == LEFT and word.args[1].constant == 8:
        return (word, word.args[0]) if word.args[0].args[1].constant == 8 else ()
    return (word,) if word.mask == 0xFF_FFFF or (word.op == values.EXTEND and word.args[1].constant == 24) else ()


def _product_24(graph: Lifted, anchors: list[Value]) -> Claims:
    for product in anchors:
        if (first := _narrowed(product.args[0])) and (second := _narrowed(product.args[1])):
            yield from map(Claim, first + second)


def _absolute(graph: Lifted, anchors: list[Value]) -> Claims:
    for choice in anchors:
        a, b, test = choice.args
        tests_sign = test.op == COMPARE and test.args[-1].constant in (0, WORD)
        for one, other in ((a, b), (b, a)) if tests_sign else ():
            if one.is_negation and one.args[0] is other:
                yield from (Claim(one), Claim(test, 0, kinds.ABSOLUTE, one))


def _add_in_both_arms(graph: Lifted, anchors: list[Value]) -> Claims:
    """`x + (c ? a : b)`."""
    for choice in anchors:
        a, b, _ = choice.args
        both_add = a.op == b.op == ADD and len(a.users) == len(b.users) == 1 and len(a.args) == len(b.args) == 2
        if both_add and any(arg in b.args and arg.constant is None for arg in a.args):
            yield Claim(a)


def _packed_distance(graph: Lifted, anchors: list[Value]) -> Claims:
    """cc 12.0 takes the minimum from the maximum."""
    for total in anchors:
        a, b = total.args if total.bits == 8 and len(total.args) == 2 else (total, total)
        if a.op == b.op == values.MIN_MAX and a.args == b.args:
            yield from (Claim(a, 0, kinds.ABSOLUTE), Claim(b))


def _trailing_zeros(graph: Lifted, anchors: list[Value]) -> Claims:
    for reverse in anchors:
        if all(user.op == values.LEADING_ONE for user in reverse.users):
            yield Claim(reverse)


def _offset_multiplied_out(graph: Lifted, anchors: list[Value]) -> Claims:
    """`(x + c) * k` as `x * k + c * k`, where `x + c` is counted already."""
    for product in anchors:
        word, factor = product.args[0], product.args[1].constant
        if not factor:
            continue
        offsets = {(user.args[-1].constant or 0) * factor & WORD for user in word.users[:16] if user.op == ADD} - {0}
        for first in product.used_by(ADD):
            yield from (Claim(total, 1) for total in (first, *first.used_by(ADD)) if total.args[-1].constant in offsets)


def _multiplied_out(graph: Lifted, anchors: list[Value]) -> Claims:
    """`x * (y + 1)` as `x * y + x`, where `y + 1` is counted already, or is the first set bit."""
    for product in anchors:
        for total in product.used_by(ADD):
            for x, y in (product.args, product.args[::-1]):
                if x in total.args:
                    searches = any(term.op == values.LEADING_ONE for term in (y, *(term for term, _ in y.terms)))
                    if searches or any(user.op == ADD and user.args[-1].constant == 1 for user in y.users[:16]):
                        yield Claim(total, 1)


def _conversion(graph: Lifted, anchors: list[Value]) -> Claims:
    """Widens a narrow load or a bfloat16, or narrows to 16 bits a value of which only fewer are used."""
    for value in anchors:
        word, constant = value.args[0], value.args[-1].constant
        if constant == 16 if value.op == LEFT else value.mask == 0xFFFF_0000:
            converts = all(user.op == values.FLOAT for user in value.users)
        elif word.op == values.LOAD and value.mask == (1 << word.bits) - 1:
            converts = True
        else:
            only_fewer = ((user.mask or WORD) < 0xFFFF or user.op == values.DIVIDE for user in value.users)
            converts = constant == 0xFFFF and _masks(value, 1 << 16) and all(only_fewer)
        if converts:
            yield Claim(value, 1)


def _swap(graph: Lifted, anchors: list[Value]) -> Claims:
    """With no register to spare, the assembler exchanges two by three xors."""
    for both in anchors:
        if both.table == truth_tables.XOR and len(both.users) == 2:
            first, second = both.users
            is_swap = first in second.args and not set(first.args).isdisjoint(both.args)
            if is_swap and first.table == second.table == truth_tables.XOR:
                yield from map(Claim, (both, first, second))


def _retry(graph: Lifted, anchors: list[Value]) -> Claims:
    """The test that ends a loop around a compare-and-store."""
    for load in anchors:
        if "CAST" in graph.flow.accesses[load.index].instruction.modifiers:
            yield from map(Claim, load.used_by(COMPARE))


def _aggregated_atomic(graph: Lifted, anchors: list[Value]) -> Claims:
    """Where all lanes have the same address, the first does the atomic for all, and each works out what it would have
    got. Every lane takes part in the vote, so the op is counted there."""
    accesses, guards = (
        graph.flow.accesses,
        {steer.index: steer.args[0] for steer in graph.of(values.STEER) if anchors and steer.args},
    )
    for atomic in anchors:
        guard = guards.get(atomic.index, atomic)
        for vote in (first.args[0] for first in guard.args if first.op == values.LEADING_ONE and guard.op == COMPARE):
            if vote.op == values.MOVE and not vote.args and accesses[vote.index].base in ("VOTE", "VOTEU"):
                helping = reach([vote], lambda value: value.used_by(*_SHARES_OUT))
                sums = {total for value in helping if value.op != values.HIGH_PRODUCT for total in value.used_by(ADD)}
                reductions = [arg for arg in atomic.args if accesses[arg.index].base in ("REDUX", "CREDUX")]
                yield from (Claim(total, 1) for total in sums)
                yield from map(Claim, (atomic, guard, *helping - {vote}, *reductions))
                yield Claim(vote, -1, kinds.ATOMIC, atomic)


class Idiom(Record):
    name: str
    anchors: tuple[str, ...]
    """The ops of the values at which to look."""
    claims: Callable[[Lifted, list[Value]], Claims]


IDIOMS = (
    Idiom("minus of a product", (ADD,), _minus_of_product),
    Idiom("minus of a product", (MULTIPLY, values.LOW_PRODUCT), _negated_constant),
    Idiom("product by shift and add", (LEFT,), _times_odd),
    Idiom("rotated product", (MULTIPLY, values.LOW_PRODUCT), _rotated_product),
    Idiom("rotation", (LOGIC,), _rotation_mask),
    Idiom("rotation", (LEFT,), _shifts_both_ways),
    Idiom("24-bit product", (MULTIPLY,), _product_24),
    Idiom("absolute value", (SELECT,), _absolute),
    Idiom("add in both arms", (SELECT,), _add_in_both_arms),
    Idiom("packed distance", (ADD,), _packed_distance),
    Idiom("trailing zeros", (values.REVERSE,), _trailing_zeros),
    Idiom("product multiplied out", (MULTIPLY,), _offset_multiplied_out),
    Idiom("product multiplied out", (MULTIPLY,), _multiplied_out),
    Idiom("conversion", (LOGIC, LEFT), _conversion),
    Idiom("swap", (LOGIC,), _swap),
    Idiom("retry of an atomic", (values.LOAD,), _retry),
    Idiom("atomic for the warp", (values.ATOMIC,), _aggregated_atomic),
)
