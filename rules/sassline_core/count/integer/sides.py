"""Which word of a 64-bit value each value may be, from how it is made and how it is used."""

from collections.abc import Iterable

from sassline_core.sass import values
from sassline_core.sass.values import ADD, REVERSE, SELECT, Value

LOW, HIGH, EITHER = 1, 2, 4
"""A rotation or a division's routine does not show which of its words is which."""
BOTH, SURE = LOW | HIGH, LOW | HIGH | EITHER
GUESS = 3
"""Shifts a side to where only a wide access vouches for it, which may as well carry 32-bit values."""
MAY_BE_VECTOR = 64
"""The access has four words, in a kernel that does not otherwise keep to 64 bits."""
MAY_BE_HIGH = HIGH | EITHER | HIGH << GUESS
_SWAPPED = [flags & 0o144 | flags >> 1 & 0o11 | flags << 1 & 0o22 for flags in range(128)]
_PASSING = frozenset((values.LOGIC, SELECT, values.MERGE, values.MOVE))


class Sides:
    """Logic, selects and joins pass a side on, both ways. So does a sum of high words."""

    def __init__(self, kept: set[Value], low_sums: set[Value]) -> None:
        self._kept, self._low_sums = kept, low_sums
        self.made: dict[Value, int] = {}
        self.used: dict[Value, int] = {}

    def make(self, word: Value, flags: int) -> None:
        made, pending = self.made, [(word, flags)]
        for word, flags in pending:
            if flags := flags & ~(known := made.get(word, 0)):
                made[word] = known | flags
                for user in word.users:
                    if (op := user.op) in _PASSING:
                        if user in self._kept and (op != SELECT or word is not user.args[2]):
                            pending.append((user, flags))
                    elif op == ADD:
                        if flags & MAY_BE_HIGH and user not in self._low_sums and user in self._kept:
                            pending.append((user, flags & MAY_BE_HIGH))
                    elif op == REVERSE:
                        pending.append((user, _SWAPPED[flags]))

    def use(self, words: Iterable[Value], flags: int) -> None:
        used, pending = self.used, [(words, flags)]
        for words, wanted in pending:
            for word in words:
                if flags := wanted & ~(known := used.get(word, 0)):
                    used[word] = known | flags
                    if (op := word.op) in _PASSING and word in self._kept:
                        pending.append((word.args[:2] if op == SELECT else word.args, flags))
                    elif op == ADD and flags & HIGH and word not in self._low_sums and word in self._kept:
                        pending.append((word.args, HIGH))
                    elif op == REVERSE:
                        pending.append((word.args, _SWAPPED[flags]))

    def make_pair(self, low: Value, high: Value, shift: int = 0, vector: int = 0) -> None:
        self.make(low, LOW << shift | vector)
        self.make(high, HIGH << shift | vector)

    def use_pairs(self, words: tuple[Value, ...], shift: int = 0, vector: int = 0) -> None:
        self.use(words[::2], LOW << shift | vector)
        self.use(words[1::2], HIGH << shift | vector)

    def made_as(self, word: Value) -> int:
        return _likeliest(self.made.get(word, 0), self.used.get(word, 0))

    def used_as(self, word: Value) -> int:
        return _likeliest(self.used.get(word, 0), self.made.get(word, 0))

    def is_guessed(self, word: Value) -> bool:
        return word in self.made and not (self.made[word] | self.used.get(word, 0)) & SURE


def _likeliest(flags: int, other_end: int) -> int:
    trusted = other_end & SURE or not (flags | other_end) & MAY_BE_VECTOR
    return flags & BOTH or (flags >> GUESS & BOTH if trusted else 0) or (BOTH if flags & EITHER else 0)
