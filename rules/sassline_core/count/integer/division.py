"""The places at which the compiler may have expanded a division or a remainder."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from sassline_core.count.integer import kinds
from sassline_core.count.integer.sites import NOISE, Function, Numbers, Site, Words
from sassline_core.sass import values
from sassline_core.sass.evaluation import as_signed
from sassline_core.sass.values import WORD, Value, Values

BY_VARIABLE = "by a variable"

_RECIPROCAL_BIAS = 0x0FFF_FFFE
"""Added to the bits of a float reciprocal, it scales by 2^32 and rounds down."""
_SHIFTS = (values.RIGHT, values.RIGHT_SIGNED, values.FUNNEL_RIGHT)
_CORRECTIONS = (*_SHIFTS, values.ADD, values.CARRY, values.SELECT)


def _dividing(how: str, bits: int, signed: bool, divisor: int = 0) -> tuple[Function, Function]:
    """C promotes 16 bits to 32, but only 16 of the result need be right."""
    bits, result_bits = max(bits, 32), bits

    def quotient(x: int, y: int = divisor) -> int:
        x, y = (as_signed(x, bits), as_signed(y, bits)) if signed else (x, y)
        return abs(x) // max(abs(y), 1) * (-1 if (x < 0) != (y < 0) else 1)

    return (
        Function(f"division {how}", kinds.DIVIDE, bits, result_bits, quotient),
        Function(f"remainder {how}", kinds.DIVIDE, bits, result_bits, lambda x, y=divisor: x - quotient(x, y) * y),
    )


@lru_cache(maxsize=1024)
def _trial_of(divisor: int, bits: int, length: int) -> tuple[tuple[Numbers], tuple[Function, ...]]:
    """Dividends of up to `length` bits, on both sides of a multiple, and two negative ones."""
    a, b, c, d = (noise >> 64 - length for noise in NOISE)
    multiple = max(b - b % divisor, divisor)
    samples = (max(a, divisor + 1), divisor // 2, multiple, multiple - 1, c >> length // 2, -d, -multiple)
    return (samples,), _dividing(f"by {divisor}", bits, divisor < 1 << bits - 1, divisor)


def by_magic(seed: Value, dividend: Words, magic: int, bits: int) -> list[Site]:
    """The constant is 2^n / d rounded up (Granlund and Montgomery, 1994). It may lack its top bit, or be negated. Any
    constant fits some d about as long as itself, so such a d must be exact for all dividends."""
    first, following = dividend[0], [seed]
    for value in following:
        following += [u for u in value.users[:8] if u.op in _CORRECTIONS and u not in following and len(following) < 40]
    amounts = {value.args[-1].constant or 0 for value in following if value.op in _SHIFTS}
    twos = (first.args[-1].constant or 0) if first.op in _SHIFTS else 0  # of an even divisor, shifted out first
    readings = ((magic, 0), (magic + (1 << bits), 1), ((1 << bits) - magic, 0))
    sites, is_short = [], False
    for word in {16: (0,), 32: (32,), 64: (64, 96)}[bits]:  # a shift of the high word alone is by 32 more
        for (factor, more), amount in product(readings, sorted({0, *amounts})):
            shift = word + amount + more
            divisor = (1 << shift) // factor + 1
            exact = shift - (excess := factor * divisor - (1 << shift)).bit_length()
            if 2 < divisor > excess and (exact >= bits - twos - 2 or divisor << 8 < factor):
                is_short |= divisor < 1 << 32
                for words, by in {dividend: 0, first.args[: len(dividend)] if twos else dividend: twos}.items():
                    length = min(exact + by, bits - 1)
                    if divisor << by < 1 << bits:
                        sites.append(Site((seed,), (words,), *_trial_of(divisor << by, bits, length), 2))
        if is_short:
            break
    return sites


def by_constant(graph: Values) -> Iterator[Site]:
    """The upper half of a product, shifted right, with corrections for a long constant and for signs."""
    for high in graph.of(values.HIGH_PRODUCT):
        if (magic := high.args[1].constant) and not high.other_half.users:
            yield from by_magic(high, high.args[:1], magic, 32)
    for whole in graph.of(values.MULTIPLY):  # a dividend of 16 bits leaves room for the whole product in one word
        magic = abs(as_signed(whole.args[1].constant or 0))
        if 0 < magic < 1 << 16 and whole.used_by(*_SHIFTS) and _is_short(whole.args[0]):
            yield from by_magic(whole, whole.args[:1], magic, 16)


def _is_short(word: Value, depth: int = 3) -> bool:
    """Whether it seems to have 16 bits or fewer."""
    if word.op == values.PERMUTE or word.bits < 32 or (word.mask or word.constant or WORD) <= 0xFFFF:
        return True
    if word.op in (values.RIGHT, values.RIGHT_SIGNED) and (word.args[1].constant or 0) >= 16:
        return True
    return word.op in (*_SHIFTS, values.ADD) and depth > 0 and all(_is_short(arg, depth - 1) for arg in word.args)


def by_power_of_two(graph: Values) -> Iterator[Site]:
    """A negative dividend is first raised by the divisor less one, which is made from its sign. The compiler may take
    that from another value that it knows to have the same."""
    for bias in graph.of(values.RIGHT):
        sign, amount = bias.args[0], bias.args[1].constant or 32
        high = sign.args[0] if sign.is_sign else sign
        length = 31 if sign.is_sign else amount  # or the top bits are known to be the sign
        for raised in bias.used_by(values.ADD) if amount < 32 else ():
            below = [arg.args[0] for arg in raised.args if arg.op == values.CARRY and sign in arg.args[0].args]
            above = [raised] if below else [top for carry in raised.used_by(values.CARRY) for top in carry.users]
            alike = [word for top in above for word in top.args if word.op == values.LOGIC and high in word.args]
            power = 32 * len(below) + 32 - amount
            for low in (term for term in (*below, raised)[0].args if term not in (bias, sign) or term is high):
                if length == 31 and above:
                    yield _power_site((raised, *below), (low, (*alike, high)[0]), high, power, 63)
                elif low is high or (length == 31 and high in low.args and low.op in (values.LOGIC, sign.op)):
                    yield _power_site((raised,), (low,), high, power, length)


def _power_site(seeds: Words, dividend: Words, of_same_sign: Value, power: int, length: int) -> Site:
    (samples,), functions = _trial_of(1 << power, 32 * len(dividend), length)
    given = {of_same_sign: [number >> 32 * (len(dividend) - 1) & WORD for number in samples]}
    for mask in seeds[0].used_by(values.LOGIC):  # it lacks the top bits if those of the remainder are not used
        if mask.mask and mask.mask & -mask.mask == 1 << power:
            given[mask.args[1]] = [-1 << power & WORD] * len(samples)
    return Site(seeds, (dividend,), (samples,), functions, given=given)


_QUOTIENTS = (*_dividing(BY_VARIABLE, 32, True), *_dividing(BY_VARIABLE, 32, False))
_DIVIDENDS = (0x7A3C_96E1, 0x6D1B_4F27, 0x7FFF_FFF3, 0x7123_4567, -0x5BD1_E995, -0x2545_F491, 0x1B87_3593)
_DIVISORS = (3, 0x1_3579, 1, 0x7654_3210, 7, -0x1001, -0x2_0001)


def by_variable(graph: Values) -> Iterator[Site]:
    """A reciprocal in floating point, refined once, serves every division by the same value."""
    for bias in (total for total in graph.of(values.ADD) if total.args[-1].constant == _RECIPROCAL_BIAS):
        divisors = [word for as_float in bias.args[0].args for word in as_float.args]
        errors = [high for estimate in bias.used_by(values.CONVERT) for high in estimate.used_by(values.HIGH_PRODUCT)]
        refined = [total for error in errors for total in error.used_by(values.ADD)]
        for inverse in (*refined, *(merge for total in refined for merge in total.used_by(values.MERGE))):
            for high, divisor in product(inverse.used_by(values.HIGH_PRODUCT), divisors[:1]):
                dividend, remainder = high.args[high.args[0] is inverse], _first_remainder(high)
                for (x, xs), (y, ys) in product(_readings(dividend, _DIVIDENDS), _readings(divisor, _DIVISORS)):
                    inverses = [WORD // max(abs(number), 1) for number in ys]
                    rests = [abs(a) - (abs(a) * i >> 32) * abs(b) for a, b, i in zip(xs, ys, inverses, strict=True)]
                    given = {inverse: inverses, **dict.fromkeys(remainder, rests)}
                    given |= {signs: [(a ^ b) & WORD for a, b in zip(xs, ys, strict=True)] for signs in _folded(x, y)}
                    if y.op == values.ABSOLUTE:  # what it is taken of is tested for 0 in its place
                        given[y.args[0]] = list(ys)
                    yield Site((high, *remainder), ((x,), (y,)), (xs, ys), _QUOTIENTS, 0, given, last_resort=True)


def _folded(x: Value, y: Value) -> Iterator[Value]:
    """`x ^ y` gives the quotient's sign. Where logic made one of them, the compiler starts from that logic's inputs."""
    for made, other in ((x, y), (y, x)):
        both, rest = {other, *made.args}, set(made.args) - {other}  # in `(a ^ b) / b`, the `b` cancels
        for word in both if made.op == values.LOGIC else ():
            for signs in (word, *word.used_by(values.LOGIC)):
                inputs = {word} if signs is word else set(signs.args)
                if signs not in (x, y) and signs.used_by(values.COMPARE) and inputs in (both, rest):
                    yield signs


def _first_remainder(quotient: Value) -> list[Value]:
    """The first value to be compared. The compiler may have made it from the factors of the operands."""
    following = [quotient]
    for value in following:
        if value.used_by(values.COMPARE):
            return [value]
        following += value.used_by(values.ADD, values.MULTIPLY)[: 12 - len(following)]
    return []


def _readings(magnitude: Value, samples: Numbers) -> list[tuple[Value, Numbers]]:
    """The operand of a signed division is what this is the magnitude of, unless it is known not to be negative."""
    positive = tuple(abs(number) if magnitude.constant is None else magnitude.constant for number in samples)
    return [(arg, samples) for arg in magnitude.args if magnitude.op == values.ABSOLUTE] + [(magnitude, positive)]
