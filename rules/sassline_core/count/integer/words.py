"""Finds the words of 64-bit values, so that an operation on both counts once.

The low word counts. A word is high if it is both made and used as one, and then counts only the operands that have no
low word, such as `x << 40`.
"""

from collections.abc import Hashable, Iterator, Sequence

from sassline_core.count.integer.sides import BOTH, EITHER, GUESS, HIGH, LOW, MAY_BE_HIGH, MAY_BE_VECTOR, Sides
from sassline_core.count.integer.source import Source
from sassline_core.sass import truth_tables, values
from sassline_core.sass.lifting import Lifted
from sassline_core.sass.values import ADD, CARRY, FUNNEL_LEFT, FUNNEL_RIGHT, LEFT, LOGIC, MERGE, UPPER, WORD, Value

_RIGHTS = (values.RIGHT, values.RIGHT_SIGNED)
_FIXED = (values.CONSTANT, values.PARAMETER)
_OF_WHOLE_VALUES = (values.CONVERT, values.ADDRESS, values.COMPARE, values.MIN_MAX, values.ATOMIC)
_OF_ANY_SIDE = (*_FIXED, values.CONVERT, values.LOAD, values.MOVE, values.SELECT, UPPER, CARRY, MERGE)


def _in_pairs(words: Sequence[Value]) -> Iterator[tuple[Value, Value]]:
    return zip(words[::2], words[1::2], strict=False)


class Words:
    def __init__(self, graph: Lifted, source: Source) -> None:
        self.wide: set[Value] = set()
        self.upper: dict[Value, int] = {}
        """Operations on a high word, each with the ops that it has beyond those on the low one."""
        self.absorbed: set[Value] = set()
        """Terms that belong to another term, so that adding them is no op either."""
        self.uncertain: set[Value] = set()
        self._graph, self._of = graph, source.of
        self._lower_sums: dict[Value, list[Value]] = {}
        """For each sum of high words, those whose carries it takes."""
        self._pairs: list[tuple[Value, Value]] = []
        self._sides = Sides(source.kept, {carry.args[0] for carry in self._of(CARRY)})
        self._whole_values(source)
        self._carries([*self._of(ADD), *(value for value in source.added if value.op == ADD)])
        self._shifts()
        self._products()
        self._single_words()
        self._bit_counts()
        self._pair_like_operations(self._logic())
        self._high_sums()
        self._halves_apart()
        self._tests()

    def _join(self, low: Value, high: Value) -> None:
        self.wide.update((low, high))
        self.upper[high] = 0
        self._pairs.append((low, high))

    def _mark_uncertain(self, operation: Value, word: Value) -> None:
        if self._sides.is_guessed(word):
            self.uncertain.add(operation)

    def _whole_values(self, source: Source) -> None:
        sides = self._sides
        sizes = set(map(len, self._graph.loaded))
        vector = 0 if 2 in sizes and 1 not in sizes else MAY_BE_VECTOR
        for words in self._graph.loaded:
            for pair in _in_pairs(words):
                self._pairs.append(pair)
                sides.make_pair(*pair, GUESS, vector * (len(words) > 2))
        for words in self._graph.stored:
            sides.use_pairs(words, GUESS, vector * (len(words) > 2))
        for value in (*self._of(*_OF_WHOLE_VALUES), *source.added):
            if value.bits == 64 and value.op != ADD:
                sides.use_pairs(value.args[-2:] if value.op == values.ADDRESS else value.args)
        for upper in self._of(UPPER):
            sides.make_pair(upper.args[0], upper)
        for value, new in source.replaced.items():
            if new in source.kept and (result := source.results[value]).function.result_bits == 64:
                sides.make(value, side := HIGH if result.upper else LOW)
                sides.use(new.args[1:] if new.op == ADD else (), side)
                if new.op == ADD and result.upper:
                    self._lower_sums[new] = []
        for division in (call for call in self._of(values.DIVIDE) if call.bits == 64):
            sides.make(division, EITHER)
            sides.use(division.args, EITHER)

    def _carries(self, sums: list[Value]) -> None:
        """Every two words of a carry chain are one value."""
        self.wide.update(carry.args[0] for carry in self._graph.of(CARRY) if carry.users and carry.args[0].op == ADD)
        for total in sums:
            lows = [arg.args[0] for arg in total.args if arg.op == CARRY]
            if (lows or total in self._graph.high_sums) and self._lower_sums.keys().isdisjoint(lows):
                self._lower_sums[total] = lows
                self._pairs += [(low, total) for low in lows[:1]]
                self._sides.make(total, HIGH)
                self._sides.use((total, *total.args), HIGH)
                for low in (low for low in lows if low.op == ADD):
                    self._sides.make(low, LOW)
                    self._sides.use(low.args, LOW)

    def _shifts(self) -> None:
        """A funnel makes the word that needs both inputs. A plain shift, or a second funnel, makes the other."""
        sides = self._sides
        every = self._of(LEFT, *_RIGHTS, FUNNEL_LEFT, FUNNEL_RIGHT)
        # Where a rotation and a shift make the same word, that of the rotation stands.
        shifts = {(value.op, *value.args): value for value in sorted(every, key=lambda value: bool(value.detail))}

        def leftwards(word: Value, right: Value) -> Value | None:
            return shifts.get((LEFT, word, self._graph.constant(32 - right.constant))) if right.constant else None

        for funnel in self._of(FUNNEL_LEFT, FUNNEL_RIGHT):
            low, high, amount = funnel.args
            left = shifts.get((LEFT, low, amount)) if funnel.op == FUNNEL_LEFT else leftwards(low, amount)
            keys = [(op, high, amount) for op in _RIGHTS if funnel.op == FUNNEL_RIGHT]
            rights = [shifts[key] for key in keys if key in shifts]
            right = max(rights, key=lambda shift: sides.used.get(shift, 0) & HIGH, default=None)
            right = None if left and not sides.used_as(funnel) & LOW else right
            left, right = (None, None) if funnel.detail else (left, right)
            turned = None if left or right else shifts.get((funnel.op, high, low, amount))
            if low is high or not (left or right or turned or funnel.bits == 64):
                continue
            self.wide.update((funnel, left or funnel))
            self._pairs.append((low, high))
            sides.use([low], EITHER if turned else LOW)
            sides.use([high], EITHER if turned else HIGH)
            if pair := (funnel, right) if right else (left, funnel) if left else None:
                self._join(*pair)
                sides.make_pair(*pair)
            elif turned and turned.order < funnel.order:
                self._join(turned, funnel)
            sides.make(funnel, HIGH if left else 0 if right else EITHER)
        for shift in self._of(*_RIGHTS):
            if shift.is_sign:
                sides.make(shift, EITHER)
            elif sides.used_as(shift) & HIGH and (left := leftwards(*shift.args)):  # of a word that was widened
                self._join(left, shift)
                sides.make_pair(left, shift)

    def _products(self) -> None:
        """The high word of a 64-bit product also sums each low word times the other factor's high word."""
        highs = self._of(values.HIGH_PRODUCT)
        lows = set(self._of(values.LOW_PRODUCT))
        for high in (high for high in highs if high.other_half in lows):
            self._join(high.other_half, high)
            self._sides.make_pair(high.other_half, high, GUESS)  # or the source wanted the two apart
        sums = self._of(ADD) if highs else []
        near = {high: [high] for high in highs}
        for total in sums:
            if inherited := [high for term in total.args if term in near for high in near[term]]:
                near[total] = inherited[-4:]
        with_high, crossing = set(near), set[Value]()
        for total in reversed(sums):
            near.update({term: near[total] for term in total.args if term not in near} if total in near else ())
        for total in (total for total in sums if total in near):
            if terms := [t for t in total.args for high in near[total] if t in crossing or self._crosses(t, high)]:
                self._sides.make(total, HIGH)
                if self.upper.keys().isdisjoint(near[total]):  # with no low word, the sums around it have 32 bits
                    self.absorbed.update(terms)
                else:
                    self._sides.use((total,), HIGH)
                crossing.update({total} - with_high)

    def _crosses(self, term: Value, high: Value) -> bool:
        a, b = high.args
        if term.op == values.MULTIPLY and (a in term.args or b in term.args):
            shared, low = (a, b) if a in term.args else (b, a)
            other = term.args[term.args[0] is shared]
            vouched = high in self.upper or other in self._sides.made or other.op == low.op in _FIXED
            if not vouched or (other.constant is not None and low.constant is None):
                return False
            self._sides.use_pairs((low, other))
        elif b.constant is None or term.op != LEFT:  # a constant's word may be 1, or another power of two
            is_cross = term is a and b.constant is not None and high in self.upper
            self._sides.make(term, EITHER * is_cross)
            return is_cross
        elif b.constant == 1 << (term.args[1].constant or 0) % 32:
            self._sides.use(term.args[:1], HIGH)
        elif term.args[0] is not a:
            return False
        self._join(high, term)
        self._sides.make(term, HIGH)
        self._sides.make_pair(high.other_half, high)
        return True

    def _single_words(self) -> None:
        """Shifts by 32 or more, and masks that clear the other word."""
        sides = self._sides
        for shift in self._of(*_RIGHTS):
            word = shift.args[0]
            if shift.is_sign and sides.used_as(shift) == HIGH:
                self._join(word if word in self.wide else shift, shift)
            elif HIGH in (sides.made_as(word), sides.made_as(word) & sides.used_as(word)):
                if sides.is_guessed(word) and word.used_by(LEFT, ADD, values.MULTIPLY):
                    continue
                self.wide.add(shift)
                if shift not in self.upper or sides.used.get(shift, 0) & BOTH == BOTH:
                    self.upper.pop(shift, None)
                    if not shift.is_sign:  # which serves as either word
                        sides.make(shift, LOW)
                    self._mark_uncertain(shift, word)
        self.wide.update(shift for shift in self._of(LEFT) if sides.used_as(shift) == HIGH)
        for mask in (mask for mask in self._of(LOGIC) if mask.mask):
            word = mask.args[0].args[0] if mask.args[0].op == LEFT else mask.args[0]
            if sides.made.get(word, 0) & BOTH or (word in self.wide and word.op == FUNNEL_RIGHT):
                self.wide.add(mask)

    def _bit_counts(self) -> None:
        sides = self._sides
        counts: dict[int, list[Value]] = {side: [] for side in (0, LOW, HIGH, BOTH)}
        for count in (count for count in self._of(values.POPULATION) if count.used_by(ADD)):
            counts[sides.made_as(count.args[0])].append(count)
        for low, high in (*zip(counts[LOW], counts[HIGH], strict=False), *_in_pairs(counts[BOTH])):
            if sides.made_as(low.args[0]) == LOW:
                sides.use_pairs((low.args[0], high.args[0]), GUESS)
            self._join(low, high)
            self.absorbed.add(high)
            self._mark_uncertain(low, high.args[0])

    def _has_low_word(self, arg: Value) -> bool:
        """Of an argument of a high word's operation."""
        made = self._sides.made.get(arg, 0)
        return bool(made & MAY_BE_HIGH) if made else arg.op in _OF_ANY_SIDE

    def _logic(self) -> set[Value]:
        """Gives those whose side does not show."""
        sides = self._sides
        found = {v: sides.made_as(v) & sides.used_as(v) for v in self._of(LOGIC, values.REVERSE) if v in sides.made}
        masked_lows = sum(side == LOW and value.args[-1].op in _FIXED for value, side in found.items())
        for value, side in found.items():
            if side:
                self.wide.add(value)
            if value in sides.used:
                self._mark_uncertain(value, value)
            if not side and sides.made_as(value) == HIGH and len(value.args) == 2:  # its low word may be fused
                fused = (user for user in value.args[0].users[:16] if user is not value and value.args[1] in user.args)
                side = HIGH * any(len(user.args) == 3 and found.get(user) == HIGH for user in fused)
            if side == HIGH:
                slots = (slot if self._has_low_word(arg) else None for slot, arg in enumerate(value.args))
                on_lows = truth_tables.rewired(value.table, (*slots, None, None)[:3])
                self.upper[value] = truth_tables.gate_count(value.table) - truth_tables.gate_count(on_lows)
                if value.args[-1].constant is not None:  # whose low word may leave the other as it is
                    self.upper[value] += masked_lows <= 0
                    masked_lows -= 1
        return {v for v, side in found.items() if sides.made_as(v) == BOTH or not (side or sides.is_guessed(v))}

    def _pair_like_operations(self, undecided: set[Value]) -> None:
        """Two like operations on the words of the same values are one."""
        owner: dict[Value, Hashable] = {word: pair for pair in (self._pairs if undecided else ()) for word in pair}
        first: dict[Hashable, Value] = {}
        for value in (value for value in self._of(MERGE, LOGIC) if undecided and value.args):
            args = value.args[:1] if value.op == MERGE else value.args
            owners = frozenset(owner.get(arg, arg.op if arg.op in _FIXED else arg) for arg in args)
            key = (value.op, value.detail if value.op == MERGE else truth_tables.gate_count(value.table), owners)
            other = first.pop(key, None)
            if other is None or other.args[0] is args[0]:
                first[key] = value
            else:
                owner.setdefault(value, owner.setdefault(other, key))
                if value in undecided and other in undecided:
                    self._join(*((value, other) if other in self.upper else (other, value)))

    def _high_sums(self) -> None:
        made, used = self._sides.made, self._sides.used
        for total in self._of(ADD):
            if used.get(total, 0) & HIGH and made.get(total, 0) & MAY_BE_HIGH and total not in self.wide:
                self._lower_sums.setdefault(total, [])
        for total, lows in self._lower_sums.items():
            self.wide.add(total)
            self.upper[total] = sum(not self._has_low_word(term) for term in total.args)
            if total.args[-1].constant not in (None, 0, WORD):
                self.upper[total] += all(low.op == ADD and low.args[-1].constant is None for low in lows)

    def _halves_apart(self) -> None:
        """A product whose halves go separate ways may be a low and a high one, which the compiler joined."""
        for high in self._of(values.HIGH_PRODUCT):
            if high in self.upper and high not in self._sides.used:
                self.uncertain.update((high, high.other_half))
                if high.args[1].constant is None:
                    self.wide -= {high, high.other_half}
                    del self.upper[high]

    def _tests(self) -> None:
        """The sign of a 64-bit value is that of its high word, and `x == 0` compares the or of both."""
        for test in (test for test in self._of(values.COMPARE) if test.args[-1].constant in (0, WORD)):
            word = test.args[0]
            if self._sides.made.get(word, 0) & BOTH == HIGH:
                self.wide.add(test)
            elif word.table == truth_tables.OR and set(map(self._sides.made_as, word.args)) == {LOW, HIGH}:
                self._join(test, word)
