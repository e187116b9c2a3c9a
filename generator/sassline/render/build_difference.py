"""`sassline diff` on two builds, as the parts of a document."""

from collections.abc import Iterator

from sassline.builds import wording
from sassline.compare.build_difference import BYTES, PERCENT, Difference, Side
from sassline.compare.diff.conditions import Change
from sassline.inputs.names import short_names
from sassline.render import text
from sassline.render.document import Heading, Part
from sassline_core.present.findings import Table

_MOST_NAMES = 20


def parts(found: Difference) -> Iterator[Part]:
    sides = [*(side for kernel in found.kernels for side in kernel[:2]), *found.only_before, *found.only_after]
    short = short_names((side.name, side.demangled_name) for side in sides)

    def title(*both: Side) -> str:
        name = " -> ".join(dict.fromkeys(short[side.name, side.demangled_name] for side in both))
        return f"{name} ({' -> '.join(dict.fromkeys(side.target for side in both))})"

    lists: dict[str, list[str]] = {}
    for before, after, changes, not_compared in found.kernels:
        if changes:
            yield Heading(title(before, after))
            yield Table("", ("Figure", "Before", "After"), tuple(map(_row, changes)))
        if reason := before.unread or after.unread:
            lists.setdefault(f"Code not compared ({reason})", []).append(title(before, after))
        elif not_compared:
            figures = text.some(change.figure for change in not_compared)
            lists.setdefault(f"Known in one build only ({figures})", []).append(title(before, after))
        elif not changes:
            lists.setdefault("Unchanged", []).append(title(before, after))
    lists["Only in the first build"] = list(map(title, found.only_before))
    lists["Only in the second build"] = list(map(title, found.only_after))
    yield from (f"{heading}: {text.some(titles, _MOST_NAMES)}" for heading, titles in lists.items() if titles)
    yield wording.NOT_A_RUN


def _row(change: Change) -> tuple[str, ...]:
    unit = {BYTES: " B", PERCENT: "%"}.get(change.unit, "")
    values = (wording.number(value) + unit if isinstance(value, int | float) else str(value) for value in change[2:])
    return change.figure, *values
