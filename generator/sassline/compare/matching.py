"""Decides which kernel of one report or build is which of another. Two kernels are never taken as one."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Generic, NamedTuple, Protocol, TypeVar

from sassline.errors import UserError
from sassline.inputs.binaries.symbols import demangled
from sassline.inputs.names import Name, is_called, short_name, short_names
from sassline.run.summary import grouped
from sassline_core.base.wording import some

# Where ncu's reports, its exports and the GNU demangler spell one name in different ways.
_SPELLINGS = {
    r"(<?unnamed>|\(anonymous namespace\))::|\b(const|instance)\b|\bvoid (?=[\w<(])": "",
    r"\([^()]*\) ?(?=::)": "",  # the parameters of the function around a lambda
    r"\([^()]+\)(?=-?\d)|(?<=\d)[ul]+\b": "",  # the type of a constant
    r"\btrue\b": "1",
    r"\bfalse\b": "0",
}
_MOST_COMPARISONS = 100_000


class Named(Protocol):
    """A launch, or a kernel's code for one target."""

    @property
    def name(self) -> str: ...
    @property
    def demangled_name(self) -> str | None: ...
    @property
    def mangled_name(self) -> str | None: ...


T = TypeVar("T", bound=Named)


class Match(NamedTuple, Generic[T]):
    before: Sequence[T]
    after: Sequence[T]


class Matching(NamedTuple, Generic[T]):
    matches: list[Match[T]]
    gone: Sequence[T]
    new: Sequence[T]


Step = tuple[Callable[[T], Hashable], Callable[[Sequence[T], Sequence[T]], Iterable[Match[T]]]]
"""A key, and how to pair those of each side that have the same one. None is no key."""


class Signature(NamedTuple):
    """The words of a name, which are the same however it was spelled."""

    name: str
    scope: tuple[str, ...]
    arguments: tuple[str, ...]
    parameters: tuple[str, ...]

    @property
    def unscoped_arguments(self) -> tuple[str, ...]:
        """By default, ncu leaves some namespaces out of an export."""
        return tuple(word for word in self.arguments if not word.endswith("::"))


def full_name(one: Named) -> Name:
    """An export may have only the mangled name, which tells instances apart just as well."""
    return one.name, one.demangled_name or (one.mangled_name and _demangled(one.mangled_name)) or None


@lru_cache(maxsize=1 << 14)
def _demangled(mangled: str) -> str:
    return demangled(mangled) or mangled


@lru_cache(maxsize=1 << 14)
def signature(name: str, spelled: str | None) -> Signature:
    text = spelled or name
    for spelling, plain in _SPELLINGS.items():
        text = re.sub(spelling, plain, text)
    scope, *rest = re.split(rf"\b{re.escape(name)}(?=[<(]|$)", text, maxsplit=1)
    tail, depth, end = "".join(rest), 0, None
    for at in reversed(range(len(tail) * tail.endswith(")"))):
        depth += (tail[at] == ")") - (tail[at] == "(")
        if not depth:
            end = at
            break
    parts = scope, tail[:end], "" if end is None else tail[end:]
    return Signature(name, *(tuple(re.findall(r"-?\w+(?:::)?|[*&]", part)) for part in parts))


def instance(kernel: Name) -> tuple[str, tuple[str, ...]]:
    """The function and its template arguments."""
    return kernel[0], signature(*kernel).unscoped_arguments


def family(kernel: Named) -> str:
    """The function, for a tuned kernel changes its arguments. But a launcher with another functor is another kernel."""
    return short_name(*full_name(kernel))


def match(before: Sequence[T], after: Sequence[T], renamed: Mapping[str, str]) -> Matching[T]:
    """Each match is of one kernel on each side. What could be either of two is left over."""
    paired = [_pair(before, after, *names) for names in renamed.items()]
    # A file that holds both versions has each on the other side too.
    crossed = {old: new for old, new in renamed.items() if _called(after, old) and _called(before, new)}
    rest = _without(before, [*renamed, *crossed.values()]), _without(after, [*renamed.values(), *crossed])
    return _combined([*paired, _match_by(_closest_first(), *rest)])


def _closest_first() -> list[Step[T]]:
    same: list[Step[T]] = [
        (lambda one: one.mangled_name, if_alone),
        (full_name, if_alone),
        (lambda one: signature(*full_name(one)), if_alone),
        (lambda one: signature(*full_name(one))[:3], if_alone),
        (lambda one: instance(full_name(one)), if_alone),
    ]
    return same + _changed(family)


def _changed(key: Callable[[T], Hashable]) -> list[Step[T]]:
    return [(key, partial(_if_extended, _starts)), (key, partial(_if_extended, _is_within)), (key, if_alone)]


def refined(found: Matching[T], steps: Sequence[Step[T]]) -> Matching[T]:
    """With each match split further."""
    return _combined([found._replace(matches=[]), *(_match_by(steps, *one) for one in found.matches)])


def _match_by(steps: Iterable[Step[T]], before: Sequence[T], after: Sequence[T]) -> Matching[T]:
    """Each step matches what the last one left."""
    matches: list[Match[T]] = []
    for key, pair in steps:
        old, new = grouped(before, key), grouped(after, key)
        matches += [found for same in old if same is not None and same in new for found in pair(old[same], new[same])]
        old_taken, new_taken = ({id(one) for one in side} for side in joined(matches))
        before = [one for one in before if id(one) not in old_taken]
        after = [one for one in after if id(one) not in new_taken]
    return Matching(matches, before, after)


def if_alone(before: Sequence[T], after: Sequence[T]) -> Iterator[Match[T]]:
    if len(kernels(before)) == len(kernels(after)) == 1:
        yield Match(before, after)


def _if_extended(
    extends: Callable[[Sequence[str], Sequence[str]], bool], before: Sequence[T], after: Sequence[T]
) -> Iterator[Match[T]]:
    """Where one name only adds template arguments or parameters to the other, and to no third."""

    def fits(*both: Sequence[T]) -> bool:
        old, new = (signature(*full_name(kernel[0])) for kernel in both)
        parts = [(old.unscoped_arguments, new.unscoped_arguments)]
        parts += [(old.parameters, new.parameters)] if old.arguments == new.arguments else []
        return all(extends(*sorted(part, key=len)) for part in parts)

    old, new = kernels(before), kernels(after)
    if len(old) * len(new) <= _MOST_COMPARISONS:
        found = [Match(one, other) for one in old for other in new if fits(one, other)]
        uses = Counter(id(kernel) for both in found for kernel in both)
        yield from (both for both in found if all(uses[id(kernel)] == 1 for kernel in both))


def _starts(shorter: Sequence[str], longer: Sequence[str]) -> bool:
    return longer[: len(shorter)] == shorter


def _is_within(shorter: Sequence[str], longer: Sequence[str]) -> bool:
    rest = iter(longer)
    return all(word in rest for word in shorter)


def _pair(before: Sequence[T], after: Sequence[T], old: str, new: str) -> Matching[T]:
    named = _called(before, old), _called(after, new)
    for name, side, which in zip((old, new), named, ("first", "second"), strict=True):
        if not side:
            raise UserError(f"--pair {old}={new}: the {which} report or build has no kernel {name}")
    same: Step[T] = (lambda one: instance(full_name(one))[1], if_alone)
    found = _match_by([same, *_changed(lambda _: True)], *named)
    if found.gone and found.new:
        several = short_names(map(full_name, max(found.gone, found.new, key=lambda side: len(kernels(side)))))
        raise UserError(f"--pair {old}={new}: name one instance on each side, such as one of {some(several.values())}")
    return found


def _called(side: Sequence[T], name: str) -> list[T]:
    return [one for one in side if is_called(full_name(one), name)]


def _without(side: Sequence[T], names: Collection[str]) -> list[T]:
    return [one for one in side if not any(is_called(full_name(one), name) for name in names)]


def joined(matches: Sequence[Match[T]]) -> Match[T]:
    return Match(*([one for found in matches for one in found[side]] for side in (0, 1)))


def _combined(parts: Sequence[Matching[T]]) -> Matching[T]:
    left = joined([Match(part.gone, part.new) for part in parts])
    return Matching([found for part in parts for found in part.matches], *left)


def kernels(side: Sequence[T]) -> list[list[T]]:
    return list(grouped(side, full_name).values())
