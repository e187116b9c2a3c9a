"""What compiled code holds, on a terminal: each kernel with its targets side by side."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath

from sassline.builds import wording
from sassline.builds.kernels import CODE, OCCUPANCY, Entry
from sassline.builds.loops import Loop
from sassline.inputs import names
from sassline.inputs.binaries.targets import Target
from sassline.render import text
from sassline.render.document import Heading, Part, Tone, Toned
from sassline.run.results import SCHEMA, plain
from sassline_core.base.errors import describe
from sassline_core.base.wording import counted, listed, some
from sassline_core.count.integer.roles import ROLES
from sassline_core.present.findings import Table

_MOST_SCREENS = 8
_MOST_COLUMNS = 4
_MOST_LOOPS = 4
_ROWS: dict[str, Callable[[Entry], str]] = {
    "MMA": wording.mma,
    "Registers": lambda entry: text.figure(entry.registers),
    "Shared memory": lambda entry: wording.size(entry.shared_bytes),
    "Local memory": wording.local_memory,
    "Occupancy": wording.occupancy,
}


def as_json(entries: Iterable[Entry], problems: Sequence[str]) -> Iterator[str]:
    """An entry to a line, so that a large library is never in memory whole."""
    yield f'{{"schema": {SCHEMA}, "evidence": "{CODE}", "problems": {json.dumps(problems)}, "kernels": ['
    for number, entry in enumerate(entries):
        yield f"{',' if number else ''}\n{json.dumps(plain(entry))}"
    yield "\n]}\n"


def parts(entries: Sequence[Entry], as_table: bool | None, details: bool) -> Iterator[Part]:
    """A screen for each of a few kernels, and else a table, unless `as_table` says which."""
    kernels: dict[names.Name, list[tuple[list[Target], int]]] = {}
    notes: dict[tuple[str, str], dict[str, None]] = {}
    unloadable: dict[str, dict[str, None]] = {}
    for index, entry in enumerate(entries):
        if not entry.loadable:
            unloadable.setdefault(entry.gpu or "", {})[entry.name] = None
            continue
        kernels.setdefault(entry.full_name, []).append((_order(entry.label), index))
        for note in _notes(entry):
            notes.setdefault(note, {})[entry.label] = None
    short = names.short_names(kernels)
    named = (
        (short[key], [entries[index] for _, index in sorted(kernels[key])])
        for key in sorted(kernels, key=short.__getitem__)
    )
    if as_table := len(kernels) > _MOST_SCREENS and not details if as_table is None else as_table:
        yield _table(named)
        hint = "For loops and MMA instructions, choose kernels with -k NAME, or add --format screen."
    else:
        for name, group in named:
            yield Heading(name)
            yield from _screen(group, details)
        hint = "Ops are a thread's in one iteration, and cycles the least for a warp."
    for (what, reason), targets in notes.items():
        if not as_table or what != OCCUPANCY:
            yield Toned(f"{listed(sorted(targets, key=_order))}: {reason}", Tone.WARNING)
    for gpu, left_out in unloadable.items():
        yield Toned(f"{gpu} can load no code of {counted(len(left_out), 'kernel')}: {some(left_out)}", Tone.WARNING)
    yield Toned(f"{wording.NOT_A_RUN} {hint}", Tone.FAINT)


def _order(label: str) -> list[Target]:
    """By the GPU, and then by the code's target."""
    return [Target.named(name) for name in reversed(label.split(" on "))]


def _table(kernels: Iterable[tuple[str, list[Entry]]]) -> Table:
    cells: dict[str, dict[str, dict[str, None]]] = {}
    for name, entries in kernels:
        for entry in entries:
            cells.setdefault(name, {}).setdefault(entry.label, {})[wording.headline(entry)] = None
    targets = sorted({target for row in cells.values() for target in row}, key=_order)
    rows = tuple((name, *(" | ".join(row.get(target, "-")) for target in targets)) for name, row in cells.items())
    return Table("", ("Kernel", *targets), rows)


def _screen(entries: list[Entry], details: bool) -> Iterator[Part]:
    if others := dict.fromkeys(entry.label for entry in entries if entry.is_ptx):
        yield Toned(f" {listed(list(others))}: {wording.PTX_ALONE}", Tone.WARNING)
    compiled = [entry for entry in entries if not entry.is_ptx]
    columns = list(zip(_labels(compiled), compiled, strict=True))
    for start in range(0, len(columns), _MOST_COLUMNS):
        labels, shown = zip(*columns[start : start + _MOST_COLUMNS], strict=True)
        yield Table("", ("", *labels), tuple((row, *map(cell, shown)) for row, cell in _ROWS.items()))
    yield from _loops(columns, details)


def _loops(columns: list[tuple[str, Entry]], details: bool) -> Iterator[Part]:
    loops, hidden = [], 0
    for label, entry in columns:
        longest = sorted(entry.loops or (), key=lambda loop: -loop.cycles)[: None if details else _MOST_LOOPS]
        loops += [(label, loop) for loop in entry.loops or () if loop in longest]
        hidden += len(entry.loops or ()) - len(longest)
    if loops:
        if all(loop.source for _, loop in loops):
            loops.sort(key=lambda pair: pair[1].source or ())
        header = ("Loop", "Target", "Instructions", "Data ops", "Address", "Control", "Cycles", "Set by")
        yield Table("", header, tuple(_loop(*pair) for pair in loops))
    if hidden:
        yield Toned(f"  {counted(hidden, 'shorter loop')} with --details", Tone.FAINT)


def _labels(entries: Sequence[Entry]) -> list[str]:
    """The target, and where that is not enough, the file's name or else its folder, as in Triton's cache."""
    repeats = Counter(entry.label for entry in entries)
    paths = [PurePath(entry.file) for entry in entries]
    by_name = len({path.name for path in paths}) == len(set(paths))
    return [
        entry.label + (f" ({path.name if by_name else path.parent.name[:16]})" * (repeats[entry.label] > 1))
        for entry, path in zip(entries, paths, strict=True)
    ]


def _loop(label: str, loop: Loop) -> tuple[str, ...]:
    ops = loop.integer.ops
    remarks = {"spills": loop.spill_instructions, "has other paths": loop.other_instructions}
    remarks["without what it calls"] = not loop.complete
    said = ", ".join(remark for remark, applies in remarks.items() if applies)
    return (
        "  " * loop.depth + wording.place(loop) + (f" ({said})" if said else ""),
        label,
        text.figure(loop.instructions),
        *(wording.ops(ops[role]) for role in ROLES),
        wording.number(loop.cycles),
        wording.UNITS[loop.unit],
    )


def _notes(entry: Entry) -> Iterator[tuple[str, str]]:
    yield from ((gap.analysis, describe(gap)) for gap in entry.missing)
    yield from ((CODE, f"The unknown opcode {opcode} counts no ops.") for opcode in entry.unknown_opcodes or ())
