"""Operations that the compiler expands into many instructions. Each row gives the sites at which to try for one."""

from collections.abc import Iterator
from functools import cache
from itertools import permutations

from sassline_core.count.integer import division, kinds
from sassline_core.count.integer.sites import NOISE, Function, Site, Words
from sassline_core.sass import values
from sassline_core.sass.evaluation import as_signed
from sassline_core.sass.values import WORD, Value, Values

_PRODUCTS = (
    Function("product", kinds.MULTIPLY, 64, 64, lambda x, y: x * y),
    Function("high product", kinds.MULTIPLY, 64, 64, lambda x, y: x * y >> 64),
    Function("signed high product", kinds.MULTIPLY, 64, 64, lambda x, y: as_signed(x, 64) * as_signed(y, 64) >> 64),
)
_FACTORS = ((NOISE[0] >> 1, NOISE[1], NOISE[2] >> 2, NOISE[3]), (NOISE[3] >> 1, NOISE[2] >> 1, *NOISE[:2]))
_BIT_SAMPLES = (0x5A30_0000_0C40, 0x3_1000, 0x8000_0100_0000_0000, 1 << 31 | 1, 0)


def _high_products(graph: Values) -> Iterator[Site]:
    for lowest, *factors in _partial_products(graph):
        x, y = sorted(factors, key=lambda words: all(word.constant is not None for word in words))
        magic = 0 if None in (y[0].constant, y[1].constant) else (y[0].constant or 0) | (y[1].constant or 0) << 32
        yield from division.by_magic(lowest, x, magic, 64) if magic else ()
        may_divide = any(word.constant for word in (*x, *y))
        yield Site((lowest, lowest.other_half), (x, y), _FACTORS, _PRODUCTS, 0, _other_uses(x + y, lowest), may_divide)


def _other_uses(words: Words, lowest: Value) -> dict[Value, None]:
    """What else is made of the factors may join the partial sums, as in `z += mulhi(x, y) + (x | y)`."""

    def may_be_part(user: Value) -> bool:
        if user.op == values.ADD:  # a correction for a sign, which comes after the sums
            return user.order > lowest.order
        if user.op == values.COMPARE:
            return any(arg.constant in (0, WORD) for arg in user.args)
        return user.op in values.PRODUCTS and all(arg in words for arg in user.args)

    if any(word.constant is not None for word in words):
        return {}
    return {user: None for word in words for user in word.users[:16] if user not in words and not may_be_part(user)}


def _partial_products(graph: Values) -> Iterator[tuple[Value, Words, Words]]:
    """The lowest of them, and the two factors. Of four, the uppermost takes a carry that starts at the lowest. Where
    one word is 0 there are two."""
    for lowest in graph.of(values.HIGH_PRODUCT):
        for total in lowest.used_by(values.ADD):
            above = [term for carry in total.used_by(values.CARRY) for top in carry.users for term in top.args]
            uppermost = [term for term in above if term.op in (values.LOW_PRODUCT, values.MULTIPLY)]
            for highs in (highs for term in uppermost for highs in permutations(term.args)):
                yield lowest, (lowest.args[0], highs[0]), (lowest.args[1], highs[1])
            for beside in (term for term in total.args if term.op == values.LOW_PRODUCT and not uppermost):
                for low, shared in permutations(lowest.args):
                    if shared in beside.args:
                        for other in permutations((shared, graph.zero)):
                            yield lowest, (low, beside.args[beside.args[0] is shared]), other


@cache
def _bit_counts(bits: int) -> tuple[Function, ...]:
    return (
        Function("leading zeros", kinds.BIT_COUNT, bits, 32, lambda x: bits - x.bit_length()),
        Function("first set bit", kinds.BIT_COUNT, bits, 32, lambda x: (x & -x).bit_length()),
    )


def _zeros(graph: Values) -> Iterator[Site]:
    """In 64 bits the search starts in the high word, unless that is 0. For the first set bit, it is in `x & -x`."""
    for search in graph.of(values.LEADING_ONE):
        word = search.args[0]
        for operand in (word, *word.args * (word.op == values.REVERSE)):
            yield Site((search,), ((operand,),), (_BIT_SAMPLES,), _bit_counts(32))
        for words in permutations(word.args[:2]) if word.op == values.SELECT else ():
            yield Site((search,), (words,), (_BIT_SAMPLES,), _bit_counts(64))
            sums = [[t for t in arg.terms if t[0].op != values.CARRY] for half in words for arg in half.args]
            negated = tuple(terms[0][0] for terms in sums if len(terms) == 1 and terms[0][1] != values.PLUS)
            if len(negated) == 2:
                given = {half: [(x & -x) >> 32 * at & WORD for x in _BIT_SAMPLES] for at, half in enumerate(words)}
                yield Site((search,), (negated,), (_BIT_SAMPLES,), _bit_counts(64), 0, given)


_TRAILING = Function("trailing zeros", kinds.BIT_COUNT, 32, 32, lambda x: (~x & x - 1 & WORD).bit_count())


def _zeros_by_population(graph: Values) -> Iterator[Site]:
    """From cc 10.0 on, the zeros below the first set bit are counted as the ones of `~x & x - 1`."""
    for count in graph.of(values.POPULATION):
        below = count.args[0]
        if below.op == values.LOGIC and len(below.args) == 2 and below.args[0] in below.args[1].args:
            yield Site((count,), (below.args[:1],), (_BIT_SAMPLES,), (_TRAILING,))


EXPANSIONS = (
    division.by_power_of_two,
    division.by_constant,
    division.by_variable,
    _zeros,
    _zeros_by_population,
    _high_products,
)
"""Where two explain one value, the later stands."""
