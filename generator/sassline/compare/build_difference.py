"""What differs between two builds. The fields of these records are the JSON of `sassline diff` on compiled code."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sassline.builds import wording
from sassline.builds.kernels import Entry
from sassline.builds.loops import Loop
from sassline.compare.diff.conditions import Change
from sassline.errors import UserError
from sassline.inputs.binaries.catalogue import Target
from sassline_core.count.integer.roles import ROLES
from sassline_core.count.integer.work import WIDTHS

COUNT, BYTES, CYCLES, PERCENT, WORDS = "count", "B", "cycles", "%", "text"

_Figures = dict[str, tuple[str, float | str | None]]
_Pair = tuple[Entry, Entry]


class Side(NamedTuple):
    name: str
    demangled_name: str
    target: str
    file: str
    unread: str | None
    """Why its code was not read."""


class Compared(NamedTuple):
    before: Side
    after: Side
    changes: list[Change]
    not_compared: list[Change]
    """Unknown on one side, or on both where the code was not read."""


class Difference(NamedTuple):
    kernels: list[Compared]
    only_before: list[Side]
    only_after: list[Side]


def difference(
    before: Sequence[Entry], after: Sequence[Entry], threshold_pct: float, renamed: Mapping[str, str]
) -> Difference:
    """Kernels are matched within a target. Two builds for one target each are compared whichever those are."""
    for pair in renamed.items():
        for name, side, which in zip(pair, (before, after), ("first", "second"), strict=True):
            if all(entry.name != name for entry in side):
                raise UserError(f"--pair {'='.join(pair)}: the {which} build has no kernel {name}")
    across = all(len({entry.label for entry in side}) == 1 for side in (before, after))

    def chip(entry: Entry) -> object:
        return across or Target.named(entry.gpu or entry.target).cc

    old = [entry for entry in before if entry.name not in renamed.values() or entry.name in renamed]
    new = [entry for entry in after if entry.name not in renamed or entry.name in renamed.values()]
    pairs: list[_Pair] = []
    keys: tuple[Callable[[Entry, str], Hashable], ...] = (
        lambda entry, name: (name, entry.mangled_name, entry.label, tuple(_figures(entry, 0).items())),
        lambda entry, name: (name, entry.full_name[1], entry.label),
        lambda entry, name: (name, entry.full_name[1], chip(entry)),
        lambda entry, name: (name, _template(entry), chip(entry)),
    )
    for key in keys:
        waiting: dict[Hashable, list[Entry]] = {}
        for entry in new:
            waiting.setdefault(key(entry, entry.name), []).append(entry)
        left = []
        for entry in old:
            if same := waiting.get(key(entry, renamed.get(entry.name, entry.name))):
                pairs.append((entry, same.pop(0)))
            else:
                left.append(entry)
        old, new = left, [entry for same in waiting.values() for entry in same]
    pairs.sort(key=lambda pair: (pair[0].name, Target.named(pair[0].target)))
    return Difference([_compare(*pair, threshold_pct) for pair in pairs], [*map(_side, old)], [*map(_side, new)])


def _template(entry: Entry) -> str:
    """Its template arguments: a kernel whose parameters changed is still the same, and another instance is not."""
    return (entry.demangled_name or "").partition(f"{entry.name}<")[2].rpartition(">(")[0]


def _side(entry: Entry) -> Side:
    return Side(*entry.full_name, entry.label, entry.file, entry.unread)


def _compare(before: Entry, after: Entry, threshold_pct: float) -> Compared:
    counts = {len(entry.loops or ()) for entry in (before, after)}
    loops = max(counts) if len(counts) == 1 else -min(1, *counts)
    old, new = _figures(before, loops), _figures(after, loops)
    both = [Change(name, unit, value, new[name][1]) for name, (unit, value) in old.items()]
    unread = bool(before.unread or after.unread)
    return Compared(
        _side(before),
        _side(after),
        [change for change in both if _moved(change, threshold_pct)],
        [change for change in both if change[2:].count(None) in ((1, 2) if unread else (1,))],
    )


def _moved(change: Change, threshold_pct: float) -> bool:
    """Resources are exact, and one register can cost a block, so the threshold is only for the amount of code."""
    _, _, before, after = change
    if isinstance(before, int) and isinstance(after, int) and change.figure.endswith("instructions"):
        return abs(after - before) > threshold_pct * before / 100
    return before != after and None not in (before, after)


def _figures(entry: Entry, loops: int) -> _Figures:
    """With so many of its loops in order, or for -1 with the longest, since loops then cannot be told apart."""
    figures: _Figures = {
        "MMA": (WORDS, entry.mma and wording.mma(entry, with_place=False)),
        "registers": (COUNT, entry.registers),
        "shared memory": (BYTES, entry.shared_bytes),
        "local memory": (BYTES, entry.local_bytes),
        "spill stores": (BYTES, entry.spills and entry.spills.store_bytes),
        "spill loads": (BYTES, entry.spills and entry.spills.load_bytes),
        "theoretical occupancy": (PERCENT, entry.occupancy and entry.occupancy.theoretical_pct),
        "instructions": (COUNT, entry.instructions),
        "loops": (COUNT, None if entry.loops is None else len(entry.loops)),
    }
    if loops < 0:
        figures.update(_of_loop("longest loop", max(entry.loops or (), key=lambda loop: loop.cycles)))
    for number, loop in enumerate((entry.loops or [])[: max(loops, 0)], 1):
        figures.update(_of_loop(f"loop {number}", loop))
    return figures


def _of_loop(name: str, loop: Loop) -> Iterator[tuple[str, tuple[str, float | str]]]:
    yield f"{name}: cycles", (CYCLES, loop.cycles)
    yield f"{name}: set by", (WORDS, wording.UNITS[loop.unit])
    yield f"{name}: instructions", (COUNT, loop.instructions)
    for role in ROLES:
        for width in WIDTHS.values():
            yield f"{name}: {width.upper()} {role} ops", (COUNT, loop.integer.ops[role][width])
