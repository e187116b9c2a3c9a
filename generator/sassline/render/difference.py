"""`sassline diff` on two reports, as the parts of a document."""

from collections.abc import Callable, Iterator
from itertools import chain

from sassline.compare.diff import LAUNCHES, TOTAL, Compared, Difference, Side
from sassline.compare.diff.conditions import CLOCK, CONDITIONS, DEVICE, SMS, Change
from sassline.compare.diff.launches import noise_seconds
from sassline.compare.diff.why import Cause, Fate, Saving, Why
from sassline.render import text
from sassline.render.document import Heading, Part, Tone, Toned
from sassline_core.advice.kinds import LABELS
from sassline_core.base.wording import counted, listed, located, percent, scaled, some
from sassline_core.present.figures import COUNT, INTENSITY, PERCENT, SECONDS, significant
from sassline_core.present.findings import Table

_FORMATS: dict[str, Callable[[float], str]] = {
    SECONDS: text.duration,
    PERCENT: "{:.1f}%".format,
    INTENSITY: lambda value: f"{significant(value)} op/byte",
    COUNT: text.figure,
}
_FATES = {
    Fate.NEW: "new",
    Fate.LARGER: "worse than before",
    Fate.FOUND: "which the first report does not rule out",
    Fate.GONE: "now gone",
    Fate.SMALLER: "less than before",
}
_MOST_IN_A_REASON, _MOST_ORIGINS, _MOST_NAMED = 4, 8, 12
_CONDITIONS = {DEVICE: "the GPU", SMS: "the number of SMs", CLOCK: "the SM clock"}


def parts(found: Difference, threshold_pct: float, details: bool = False) -> Iterator[Part]:
    """The kernels whose time moved most come first."""
    yield from (Toned(line, Tone.WARNING) for line in found.one_sided)
    if found.conditions:
        yield Toned(conditions_line(found.conditions), Tone.STRONG)
    if found.total:
        yield Toned(f"In all: {'; '.join('{} {} -> {} ({})'.format(*row(one)) for one in found.total)}.", Tone.STRONG)
    yield from origin_tables(found.operators, found.lines, details)
    for side, which in ((found.gone, "first"), (found.new, "second")):
        if side:
            yield f"Only in the {which} report: {longest_first(side)}"
    if found.gone and found.new:
        yield Toned("To compare kernels of different names, add --pair OLD=NEW.", Tone.FAINT)
    moved = any([found.conditions, found.total, found.gone, found.new, *(kernel.changes for kernel in found.kernels)])
    still: dict[str, list[str]] = {}
    for kernel in sorted(found.kernels, key=lambda kernel: -_moved_seconds(kernel) * bool(kernel.changes)):
        if kernel.changes:
            yield from _kernel(kernel, threshold_pct, details)
        else:
            still.setdefault(_stillness(kernel, threshold_pct, moved), []).append(_name(kernel))
    yield from (f"{title}: {', '.join(dict.fromkeys(names))}" for title, names in still.items())
    for when, which in (("before", "first"), ("after", "second")):
        unknown = [[one.figure for one in each.not_compared if getattr(one, when) is None] for each in found.kernels]
        if names := dict.fromkeys(chain(*unknown)):
            where = f", for {sum(map(bool, unknown)):,} of {len(unknown):,} kernels" * (len(unknown) > 1)
            yield f"Unknown in the {which} report{where}: {text.some(names)}."


def _moved_seconds(kernel: Compared) -> float:
    return abs((kernel.after.total_seconds or 0) - (kernel.before.total_seconds or 0))


def origin_tables(operators: list[Change], lines: list[Change], details: bool = False) -> Iterator[Part]:
    for title, moved in (("Operator", operators), ("Line", lines)):
        if shown := moved[: None if details else _MOST_ORIGINS]:
            yield Table("", (title, "Before", "After", "Change"), tuple(map(row, shown)))
        if moved[len(shown) :]:
            yield Toned(f"{counted(len(moved) - len(shown), f'other {title.lower()}')} moved less.", Tone.FAINT)


def reasons(why: Why) -> tuple[str, ...]:
    """For a slowdown: what is new or worse, and the first figures other than the time."""
    causes = [_cause(one) for one in why.causes if one.fate not in (Fate.GONE, Fate.SMALLER)]
    figures = ["{} {} -> {}".format(*row(one)) for one in why.figures if one.unit != SECONDS][:_MOST_IN_A_REASON]
    return (*causes, *([f"Launch {why.after_index}: {', '.join(figures)}."] if figures else []))


def conditions_line(conditions: list[Change]) -> str:
    changes = [f"{_CONDITIONS[figure]} went from {old} to {new}" for figure, old, new, _ in map(row, conditions)]
    return f"The runs differ: {listed(changes)}."


def row(change: Change) -> tuple[str, ...]:
    before, after = change.before, change.after
    number = _FORMATS.get(change.unit, lambda value: scaled(value, change.unit))
    shown = ["-" if value is None else value if isinstance(value, str) else number(value) for value in (before, after)]
    if not (isinstance(before, int | float) and isinstance(after, int | float)):
        moved = ""
    elif change.unit == PERCENT:
        moved = f"{after - before:+.1f} points"
    elif not before or not after:
        moved = "gone" if before else "new"
    else:
        moved = f"{significant(after / before)}x" if after >= 2 * before else f"{after / before - 1:+.1%}"
    return (change.figure, *shown, moved)


def _stillness(kernel: Compared, threshold_pct: float, anything_moved: bool = True) -> str:
    if failed := [which for side, which in zip(kernel[:2], ("first", "second"), strict=True) if side.failed]:
        where = "both reports" if failed[1:] else f"the {failed[0]} report"
        return f"Profiling failed in {where}, so time could not be compared"
    if not kernel.compared:
        return "Nothing could be compared, for want of times and counts"
    if None in (kernel.before.total_seconds, kernel.after.total_seconds):
        return f"Time could not be compared, and the known figures are within {threshold_pct:g}%"
    return (
        f"Unchanged within {threshold_pct:g}%" if anything_moved else f"Nothing moved by more than {threshold_pct:g}%"
    )


def longest_first(kernels: list[Side]) -> str:
    return some(map(_with_total, sorted(kernels, key=lambda kernel: -(kernel.total_seconds or 0))), _MOST_NAMED)


def _with_total(kernel: Side) -> str:
    facts = [f"{kernel.launches:,} launches"] if kernel.launches > 1 else []
    facts += [text.duration(kernel.total_seconds)] if kernel.total_seconds else []
    facts += ["profiling failed"] if kernel.failed else []
    return f"{kernel.short_name} ({', '.join(facts)})" if facts else kernel.short_name


def _name(kernel: Compared) -> str:
    return " -> ".join(dict.fromkeys((kernel.before.short_name, kernel.after.short_name)))


def _kernel(kernel: Compared, threshold_pct: float, details: bool) -> Iterator[Part]:
    before, after, why = kernel.before, kernel.after, kernel.why
    launches = why[:2] if why and not details else (before.median_index, after.median_index)
    yield Heading(_name(kernel), "launch {} against {}".format(*launches))
    if why:
        yield from _causes(why, kernel.saving)
    if before.launches > 1 or after.launches > 1:
        which = "medians of" if launches == (before.median_index, after.median_index) else "largest change among"
        yield f"The {which} {before.launches:,} and {after.launches:,} launches, and their totals."
    shown = kernel.changes
    if why and not details:
        shown = [*(one for one in shown if one.figure in (*CONDITIONS, TOTAL, LAUNCHES)), *why.figures]
    if shown:
        yield Table("", ("Figure", "Before", "After", "Change"), tuple(map(row, shown)))
    if others := {one.figure for one in kernel.changes} - {one.figure for one in shown}:
        yield Toned(f"{counted(len(others), 'other figure')} moved: add --details.", Tone.FAINT)
    if before.failed or after.failed:
        yield f"{_stillness(kernel, threshold_pct)}."
    elif why and before.launches == after.launches and _moved_seconds(kernel) <= noise_seconds(after.launches):
        yield "The timer's noise could explain the change in time."


def _causes(why: Why, saving: Saving | None) -> Iterator[str]:
    """A measured saving stands beside that predicted for each cause that is gone. With none, the first stands there."""
    is_saved = saving and saving.measured_pct > 0
    yield from (_cause(one, _prediction(saving, one.cause) if saving and is_saved else "") for one in why.causes)
    if saving and all(one.fate == Fate.NEW for one in why.causes) and (is_saved or not why.causes):
        first = saving.predicted[0]
        if (is_saved or first.gone is not None) and (prediction := _prediction(saving, first.cause)):
            yield f"{LABELS.get(first.cause, first.cause)}{', still there' * (first.gone is False)}: {prediction}."


def _prediction(saving: Saving, cause: str) -> str:
    measured = percent(abs(saving.measured_pct)) + (" saved" if saving.measured_pct >= 0 else " slower")
    for one in saving.predicted:
        if one.cause == cause and one.saves_pct and one.saves_pct_range:
            least, most = one.saves_pct_range
            return f"predicted to save {percent(one.saves_pct)} ({least:.0f} to {most:.0f}%); measured {measured}"
    return ""


def _cause(one: Cause, prediction: str = "") -> str:
    label = f"{LABELS.get(one.cause, one.cause)}, {_FATES[one.fate]}"
    place = one.source and located(*one.source)
    if one.fate == Fate.GONE:
        return ": ".join(filter(None, [label, prediction])) + (f". It was at {place}." if place else ".")
    label += f", at {place}" if place else ""
    cost = f": a fix saves {percent(one.saves_pct)} of the time" if one.saves_pct else ""
    cost += f", if {one.condition}" if one.condition else ""
    return f"{label}{cost}. {one.advice or ''}".rstrip()
