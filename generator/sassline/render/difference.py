"""`sassline diff` in words and tables."""

from collections.abc import Callable, Iterator

from rich.console import RenderableType
from rich.text import Text

from sassline.compare.diff import Compared, Difference, Side
from sassline.compare.diff.conditions import CLOCK, DEVICE, SMS, Change
from sassline.compare.diff.saving import Saving
from sassline.render import markdown, terminal, text
from sassline.render.terminal import inert
from sassline_core.base.wording import listed, percent, scaled
from sassline_core.present.figures import COUNT, INTENSITY, PERCENT, SECONDS, significant
from sassline_core.present.findings import Table
from sassline_core.present.verdict.advice import LABELS

_FORMATS: dict[str, Callable[[float], str]] = {
    SECONDS: text.duration,
    PERCENT: "{:.1f}%".format,
    INTENSITY: lambda value: f"{significant(value)} op/byte",
    COUNT: text.figure,
}
_FATES = {True: ", now gone", False: ", still there", None: ""}
_CONDITIONS = {DEVICE: "the GPU", SMS: "the number of SMs", CLOCK: "the SM clock"}


def as_text(found: Difference, threshold_pct: float) -> Iterator[RenderableType]:
    if opening := list(_opening(found)):
        yield from (inert(line, "bold") for line in [*opening, ""])
    for kernel in filter(_is_shown, found.kernels):
        launches = f"  launch {kernel.before.median_index} against {kernel.after.median_index}"
        yield Text.assemble(inert(_name(kernel), "bold"), (launches, "dim"))
        for part in _parts(kernel, threshold_pct):
            yield terminal.table(part) if isinstance(part, Table) else inert(part)
        yield ""
    for title, names in _lists(found, threshold_pct).items():
        yield Text.assemble((f"{title}: ", "bold"), inert(", ".join(names)))
    if found.gone and found.new:
        yield Text("To compare kernels of different names, add --pair OLD=NEW.", "dim")


def as_markdown(found: Difference, threshold_pct: float) -> Iterator[markdown.Part]:
    """The kernels whose time moved most come first."""

    def moved_seconds(kernel: Compared) -> float:
        return abs((kernel.after.total_seconds or 0) - (kernel.before.total_seconds or 0))

    yield from _opening(found)
    yield from (f"{title}: {', '.join(names)}" for title, names in _lists(found, threshold_pct).items())
    for kernel in sorted(filter(_is_shown, found.kernels), key=moved_seconds, reverse=True):
        yield markdown.Heading(4, _name(kernel))
        yield from _parts(kernel, threshold_pct)


def conditions_line(conditions: list[Change]) -> str:
    changes = [f"{_CONDITIONS[figure]} went from {old} to {new}" for figure, old, new, _ in map(row, conditions)]
    return f"The runs differ: {listed(changes)}."


def row(change: Change) -> tuple[str, ...]:
    before, after = change.before, change.after
    if not (isinstance(before, int | float) and isinstance(after, int | float)):
        return (change.figure, str(before), str(after), "")
    shown = _FORMATS.get(change.unit, lambda value: scaled(value, change.unit))
    if change.unit == PERCENT:
        moved = f"{after - before:+.1f} points"
    elif not before or not after:
        moved = "gone" if before else "new"
    else:
        moved = f"{significant(after / before)}x" if after >= 2 * before else f"{after / before - 1:+.1%}"
    return (change.figure, shown(before), shown(after), moved)


def _opening(found: Difference) -> Iterator[str]:
    if found.conditions:
        yield conditions_line(found.conditions)
    if found.total:
        yield f"In all: {'; '.join('{} {} -> {} ({})'.format(*row(change)) for change in found.total)}."


def _is_shown(kernel: Compared) -> bool:
    return bool(kernel.changes or kernel.not_compared)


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


def _lists(found: Difference, threshold_pct: float) -> dict[str, list[str]]:
    moved = any([found.conditions, found.total, found.gone, found.new, *(kernel.changes for kernel in found.kernels)])
    lists: dict[str, list[str]] = {}
    for kernel in found.kernels:
        if not _is_shown(kernel):
            lists.setdefault(_stillness(kernel, threshold_pct, moved), []).append(_name(kernel))
    lists["Only in the first report"] = list(map(with_total, found.gone))
    lists["Only in the second report"] = list(map(with_total, found.new))
    return {title: list(dict.fromkeys(names)) for title, names in lists.items() if names}


def with_total(kernel: Side) -> str:
    facts = [f"{kernel.launches:,} launches"] if kernel.launches > 1 else []
    facts += [text.duration(kernel.total_seconds)] if kernel.total_seconds else []
    facts += ["profiling failed"] if kernel.failed else []
    return f"{kernel.short_name} ({', '.join(facts)})" if facts else kernel.short_name


def _name(kernel: Compared) -> str:
    return " -> ".join(dict.fromkeys((kernel.before.short_name, kernel.after.short_name)))


def _parts(kernel: Compared, threshold_pct: float) -> Iterator[str | Table]:
    before, after = kernel.before, kernel.after
    if kernel.saving:
        yield from _saving(kernel.saving, any(change.figure == "time" for change in kernel.changes))
    if before.launches > 1 or after.launches > 1:
        yield f"The medians of {before.launches:,} and {after.launches:,} launches, and their totals."
    if kernel.changes:
        yield Table("", ("Figure", "Before", "After", "Change"), tuple(map(row, kernel.changes)))
    if not kernel.changes or before.failed or after.failed:
        yield f"{_stillness(kernel, threshold_pct)}."
    for side, which in (("before", "first"), ("after", "second")):
        if names := [change.figure for change in kernel.not_compared if getattr(change, side) is None]:
            yield f"Unknown in the {which} report: {text.some(names)}."


def _saving(saving: Saving, time_moved: bool) -> Iterator[str]:
    """Each cause that is gone; or else, if the time moved, the first."""
    shown = [one for one in saving.predicted if one.gone] or saving.predicted[:time_moved]
    measured = percent(abs(saving.measured_pct)) + (" saved" if saving.measured_pct >= 0 else " slower")
    for one in shown:
        cause = LABELS.get(one.cause, one.cause) + _FATES[one.gone]
        predicted = "{} ({:.0f} to {:.0f}%)".format(percent(one.saves_pct), *one.saves_pct_range)
        yield f"{cause}: predicted to save {predicted}; measured {measured}."
