"""Decides which launches of one report are which of another."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sassline.compare.diff.launches import Brief, Launches
from sassline.errors import UserError
from sassline.inputs.names import is_called, short_name

Key = Callable[[Brief], Hashable]

# A tuned kernel often changes its launch shape, and sometimes its parameters. But one function that only launches a
# functor, as most of PyTorch's do, is another kernel with another functor.
SAME_KERNEL: tuple[Key, ...] = (
    lambda launch: (launch.name, launch.demangled_name),
    lambda launch: short_name(launch.name, launch.demangled_name),
)
_CLOSEST_FIRST = (lambda launch: (launch.name, launch.demangled_name, launch.grid, launch.block), *SAME_KERNEL)


class Match(NamedTuple):
    before: Launches
    after: Launches


Matches = tuple[list[Match], Launches, Launches]
"""The matches, and the launches of each side that are left over."""


def joined(matches: Sequence[Match]) -> Match:
    return Match(*([launch for found in matches for launch in found[side]] for side in (0, 1)))


def match(before: Launches, after: Launches, renamed: Mapping[str, str]) -> Matches:
    """In `before`'s order. Two reports of one kernel each are of the same kernel, whatever it is called."""
    if not renamed and all(len(grouped(side, SAME_KERNEL[-1])) == 1 for side in (before, after)):
        matches, gone, new = match_by((*_CLOSEST_FIRST, lambda _: True), before, after)
    else:
        pairs = [_pair(before, after, *names) for names in renamed.items()]
        rest = [_without(before, renamed), _without(after, renamed.values())]
        matches, gone, new = match_by(_CLOSEST_FIRST, *rest)
        # A report that holds both versions has each on the other side too.
        matches, gone, new = pairs + matches, _without(gone, renamed.values()), _without(new, renamed)
    return sorted(matches, key=lambda found: found.before[0].index or 0), gone, new


def _pair(before: Launches, after: Launches, old: str, new: str) -> Match:
    found = Match(*([one for one in side if _is_named(one, name)] for side, name in ((before, old), (after, new))))
    for name, launches, which in zip((old, new), found, ("first", "second"), strict=True):
        if not launches:
            raise UserError(f"--pair {old}={new}: the {which} report has no kernel {name}")
    return found


def _without(launches: Launches, names: Collection[str]) -> Launches:
    return [launch for launch in launches if not any(_is_named(launch, name) for name in names)]


def _is_named(launch: Brief, name: str) -> bool:
    return is_called((launch.name, launch.demangled_name), name)


def match_by(keys: Iterable[Key], before: Launches, after: Launches) -> Matches:
    """Each key matches what the last one left."""
    matches = []
    for key in keys:
        old, new = grouped(before, key), grouped(after, key)
        matches += [Match(old[shared], new[shared]) for shared in old if shared in new]
        before = [launch for launch in before if key(launch) not in new]
        after = [launch for launch in after if key(launch) not in old]
    return matches, before, after


def grouped(launches: Launches, key: Key) -> dict[Hashable, list[Brief]]:
    groups: dict[Hashable, list[Brief]] = {}
    for launch in launches:
        groups.setdefault(key(launch), []).append(launch)
    return groups
