"""What differs between two builds. The fields of these records are the JSON of `sassline diff` on compiled code."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sassline.builds import wording
from sassline.builds.kernels import Entry
from sassline.builds.loops import Loop
from sassline.compare.diff.conditions import Change
from sassline.compare.matching import Match, Step, joined, match, refined
from sassline.inputs.binaries.targets import Target
from sassline_core.count.integer.roles import ROLES
from sassline_core.count.integer.work import WIDTHS

COUNT, BYTES, CYCLES, PERCENT, WORDS = "count", "B", "cycles", "%", "text"

_Figures = dict[str, tuple[str, float | str | None]]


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
    across = all(len({entry.label for entry in side}) == 1 for side in (before, after))
    steps: list[Step[Entry]] = [
        (lambda entry: (entry.label, tuple(_figures(entry, 0).items())), _in_order),
        (lambda entry: entry.label, _in_order),
        (lambda entry: across or Target.named(entry.gpu or entry.target).cc, _in_order),
    ]
    matches, gone, new = refined(match(before, after, renamed), steps)
    pairs = sorted(zip(*joined(matches), strict=True), key=lambda pair: (pair[0].name, Target.named(pair[0].target)))
    return Difference([_compare(*pair, threshold_pct) for pair in pairs], [*map(_side, gone)], [*map(_side, new)])


def _in_order(before: Sequence[Entry], after: Sequence[Entry]) -> Iterator[Match[Entry]]:
    """A cache can hold several builds of one kernel."""
    return (Match([old], [new]) for old, new in zip(before, after, strict=False))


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
    return change.moved(threshold_pct if change.figure.endswith("instructions") else 0)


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
