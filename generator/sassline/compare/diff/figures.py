"""The figures that the table marks for `diff`, read from the JSON records of two launches."""

import re
from collections.abc import Iterator
from typing import Any

from sassline.compare.diff.conditions import CONDITIONS, Change, Value
from sassline.run.figures import FIGURES, named
from sassline.run.summary import Record
from sassline_core.present.figures import OPS, value_at

_COMPARED = [figure for figure in FIGURES if figure.diff and figure.diff not in CONDITIONS]
# Where these are null and their neighbour is known, null is an answer.
_NONE_GIVEN = {"occupancy.main_cause": "occupancy.losses_pct"}


def side_by_side(old: Record, new: Record) -> Iterator[Change]:
    """Every figure, moved or not. None stands for unknown."""
    for figure in _COMPARED:
        before, after = (named(record, figure.path, figure.diff) for record in (old, new))
        for name in {**before, **after}:
            values = (_value(side.get(name), record, figure.path) for side, record in ((before, old), (after, new)))
            yield Change(name, figure.unit, *values)
    (before, none_before), (after, none_after) = _ops_by_type(old), _ops_by_type(new)
    for name in sorted({*before, *after}):
        yield Change(f"MMA {name}", OPS, before.get(name, none_before), after.get(name, none_after))


def _value(value: Any, record: Record, path: str) -> Value:
    if isinstance(value, bool):
        return "used" if value else "not used"
    if isinstance(value, list):
        return re.sub(r"(x1)+$", "", "x".join(map(str, value)))
    if value is None and path in _NONE_GIVEN and value_at(record, _NONE_GIVEN[path]):
        return "none"
    return value if isinstance(value, int | float | str) else None


def _ops_by_type(record: Record) -> tuple[dict[str, float | None], float | None]:
    """And the ops of any other type: 0 if all that ran are known."""
    found: dict[str, float | None] = {}
    for form in value_at(record, "mma.forms") or ():
        name = f"{form['input'] or 'unknown'} to {form['accumulator'] or 'unknown'}"
        name += ", sparse" if form["sparse"] else ""
        name += f", emulating {source}" if (source := form.get("source_input")) else ""
        so_far = found.get(name, 0)
        found[name] = None if so_far is None or form["ops"] is None else so_far + form["ops"]
    return found, 0 if found or value_at(record, "mma.tensor_cores") is False else None
