"""The values that the source asked for: the graph, with one operation in place of each expansion."""

from collections.abc import Iterable, Iterator

from sassline_core.count.integer.expansions import EXPANSIONS
from sassline_core.count.integer.recognition import Result, Trial
from sassline_core.count.integer.sites import Function, Site
from sassline_core.sass.values import ADD, ADDRESS, CARRY, SELECT, STEER, STORE, UPPER, WORD, Value, Values, reach

EXPANDED = "expanded"
_NEAREST_SUMS = 10


class Source:
    def __init__(self, graph: Values) -> None:
        self.replaced: dict[Value, Value] = {}
        self.origin: dict[Value, Value] = {}
        """For each new value, one of the graph that is used as it is."""
        self.results: dict[Value, Result] = {}
        """What each new operation computes, and each value that one replaces."""
        self.part_of: dict[Value, Function] = {}
        lacking: dict[Value, int] = {}
        for expansion in EXPANSIONS:
            for site, trial in _explanations(expansion(graph)):
                self._replace(site, trial)
                lacking |= trial.lacking
        replaced = self.replaced
        ends = [value for value in graph.all if not value.users and not _is_side_result(value)]
        needed = reach(ends, lambda value: (replaced[value],) if value in replaced else value.args)
        self.kept = needed.difference(replaced)
        self.completions = {
            total: self.results[value].function
            for value, constant in lacking.items()
            if value in needed and (total := _sum_with(constant, value, self.kept))
        }
        """The sums of the source to which the compiler moved an expansion's last constant."""
        self._by_op = {op: [value for value in found if value in self.kept] for op, found in graph.by_op.items()}
        added = [value for value in self.origin if value in needed]
        # A high word counts only where no low one of its expansion does.
        counting = {
            self.origin[value]: value
            for op in (UPPER, EXPANDED)
            for value in added
            if value.op == op and self.results[value].varies
        }
        self.added = [value for value in added if value.op != UPPER or counting.get(self.origin[value]) is value]
        for value in (value for value in replaced if value in needed):
            parts = reach([value], lambda part: [a for a in part.args if a not in needed and a not in self.part_of])
            self.part_of.update(dict.fromkeys(parts, self.results[value].function))

    def of(self, *ops: str) -> list[Value]:
        """Those of the graph that still matter."""
        return [value for op in ops for value in self._by_op.get(op, ())]

    def _replace(self, site: Site, trial: Trial) -> None:
        seed, words = site.seeds[0], tuple(word for operand in site.operands for word in operand)
        made: dict[Result, Value] = {}
        for value, (result, terms) in trial.found.items():
            function = result.function
            new = made.setdefault(
                result, Value(UPPER if result.upper else EXPANDED, words, seed.index, None, function.bits)
            )
            self.origin[new], self.results[new] = seed, result
            earlier = self.replaced.get(value)
            if earlier and earlier.op == ADD and not trial.following.isdisjoint(earlier.args):  # two in one sum
                terms = [term for term in earlier.args if term in terms or term in self.origin]
            if terms:
                new = Value(
                    ADD,
                    (new, *terms),
                    value.index if value.op == ADD else seed.index,
                    None,
                    max(function.result_bits, 32),
                )
                self.origin[new] = value
            self.replaced[value], self.results[value] = new, result
        for value, total in trial.completing.items():
            self.replaced[value], self.results[value] = total, next(iter(made))


def _explanations(sites: Iterable[Site]) -> Iterator[tuple[Site, Trial]]:
    """Of the trials at one seed, those that have the last word on some low word. A high word alone proves little:
    that of a small result is only its sign, whatever the divisor. It stands only where no low word was found,
    and not within a sum."""
    found, lows = list[tuple[Site, Trial]](), dict[Value, dict[Value, Trial]]()
    for site in sites:
        if not (site.last_resort and site.seeds[0] in lows) and (trial := Trial(site)).found:
            found.append((site, trial))
            standing = lows.setdefault(site.seeds[0], {})
            standing.update((value, trial) for value, (result, _) in trial.found.items() if not result.upper)
    for site, trial in found:
        if standing := lows[site.seeds[0]]:
            stands = trial in standing.values()
        else:
            stands = any(not terms for _, terms in trial.found.values())
        if stands:
            yield site, trial


def _sum_with(constant: int, start: Value, kept: set[Value]) -> Value | None:
    """The nearest that adds or subtracts this, of the sums that lead to `start` or follow from it."""
    near = [start]
    for value in near:
        if value.op == ADD and value in kept and value.args[-1].constant in (constant, -constant & WORD):
            return value
        around = (*value.users[:8], *value.args)
        near += [v for v in around if v.op in (ADD, SELECT) and v not in near][: _NEAREST_SUMS - len(near)]
    return None


def _is_side_result(value: Value) -> bool:
    """An instruction may give it only because it gives another."""
    return value.op not in (ADDRESS, STEER, STORE) and any(
        part.op == CARRY or part.other_half is not part for part in (value, *value.args * (value.op == ADD))
    )
