"""A whole program in sentences and tables, for a terminal or a page."""

from collections.abc import Callable, Mapping, Sequence

from sassline.inputs.callers import Caller, place
from sassline.program.advice import KINDS
from sassline.program.advice.kind import sized
from sassline.program.application import (
    LEAST_SAVING_PCT,
    Application,
    KernelTime,
    LineTime,
    OperatorTime,
    RangeTime,
    Saving,
)
from sassline.render.text import duration, some
from sassline_core.advice.kinds import LABELS
from sassline_core.base.errors import COLLECT
from sassline_core.base.wording import UNKNOWN, counted, percent
from sassline_core.hardware.units import UNITS
from sassline_core.present.findings import Table

_WORTH_NAMING_PCT = 0.05
_MOST_SHAPES = 3
_TOTALS = ("Time", "Share", "Launches")


def sentences(whole: Application) -> list[str]:
    devices = some(filter(None, (kernel.device for kernel in whole.kernels)), 2)
    opening = f"{launches(whole.launches)} of {counted(len(whole.kernels), 'kernel')}{devices and f' on {devices}'}"
    if whole.timed_seconds is None:
        return [f"{opening}, with no time in the report."]
    untimed = f", without the {launches(whole.untimed_launches)} of unknown time" * bool(whole.untimed_launches)
    found = [
        f"{opening}: {duration(whole.timed_seconds)}{untimed}.",
        "These are kernel times under ncu, by default with cold caches, and without the gaps between launches.",
        f"Time by class: {_shares(whole.classes_pct, str)}.",
        f"Time in launches that use the tensor cores: {_tensor(whole)}.",
    ]
    if whole.borrowed_pct:
        found.append(f"{percent(whole.borrowed_pct)} of the time is judged by other launches of the same shape.")
    return found


def on_changes(whole: Application) -> str:
    """What to say in place of an empty table of changes, or beside one that leaves out some of the time."""
    unjudged = 100 - (whole.judged_pct or 0)
    if whole.judged_pct and unjudged >= LEAST_SAVING_PCT > unjudged - (whole.only_timed_pct or 0):
        none = (
            "" if whole.changes else f"No known change to the launches that were profiled saves {LEAST_SAVING_PCT:g}%. "
        )
        return (
            f"{none}{percent(unjudged)} of the time is in launches that were only timed. A higher --top profiles more."
        )
    if unjudged >= LEAST_SAVING_PCT:
        part = f" in {percent(unjudged)} of the time" * bool(whole.judged_pct)
        return f"Too few counters to look for every cause{part}. Collect them with: {COLLECT}"
    known = "the time that is known" if whole.untimed_launches else "the whole"
    return "" if whole.changes else f"No known change saves {LEAST_SAVING_PCT:g}% of {known}."


def kernel_table(kernels: Sequence[KernelTime]) -> Table:
    by_device = len({kernel.device for kernel in kernels}) > 1
    rows = (
        (
            kernel.short_name,
            *_totals(kernel),
            limit(kernel.class_, kernel.limit),
            _type(kernel.tensor_type or ""),
            *[kernel.device or UNKNOWN] * by_device,
        )
        for kernel in kernels
    )
    return Table("Kernels", ("Kernel", *_TOTALS, "Limit", "Tensor", *["GPU"] * by_device), (*rows,))


def change_table(changes: Sequence[Saving], by_device: bool = False) -> Table:
    rows = (
        (
            change.short_name + f" on {change.device}" * by_device,
            duration(change.saves_seconds),
            _share(change.saves_pct),
            title(change),
            place(change.source, change.via),
        )
        for change in changes
    )
    return Table("What to change first", ("Kernel", "Saves", "Share", "Cause", "Source"), (*rows,))


def title(change: Saving) -> str:
    return KINDS[change.cause].title if change.by_caller else LABELS[change.cause]


def advice(change: Saving) -> str:
    return (change.advice or "") + f" This assumes that {change.condition}." * bool(
        change.by_caller and change.condition
    )


def origin(caller: Caller | None) -> list[str]:
    """Where one launch came from, and whose kernel it is."""
    if not caller:
        return []
    op = f"Fuses {', '.join(caller.fused)}" if caller.fused else caller.op and f"From {caller.op}"
    sizes = [] if caller.fused else list(map(sized, caller.shapes or ()))
    shapes = ", ".join(sizes[:_MOST_SHAPES]) + ", ..." * (len(sizes) > _MOST_SHAPES)
    where = place(caller.source, caller.via)
    where = where and f"{'in the backward pass of' if caller.backward else 'at' if op else 'Launched at'} {where}"
    said = " ".join(filter(None, (op, shapes and f"({shapes})", where)))
    owned = f"The kernel is {caller.owner}'s, so the verdict's changes are to that library's source."
    return [f"{said}."] * bool(said) + [owned] * bool(caller.owner)


def operator_table(operators: Sequence[OperatorTime]) -> Table:
    has_backward = any(row.backward_pct for row in operators)
    rows = (
        (row.op, *_totals(row), *[percent(row.backward_pct) if row.backward_pct else ""] * has_backward)
        for row in operators
    )
    return Table("Operators", ("Operator", *_TOTALS, *["In backward"] * has_backward), (*rows,))


def line_table(lines: Sequence[LineTime]) -> Table:
    rows = ((place(row.source, row.via) or UNKNOWN, *_totals(row), row.op) for row in lines)
    return Table("Lines of Python", ("Line", *_TOTALS, "Mostly"), (*rows,))


def range_table(ranges: Sequence[RangeTime]) -> Table:
    rows = (("· " * (len(row.path) - 1) + row.path[-1], *_totals(row)) for row in ranges)
    return Table("NVTX ranges", ("Range", *_TOTALS), (*rows,))


def _totals(row: KernelTime | OperatorTime | LineTime | RangeTime) -> tuple[str, str, str]:
    return duration(row.seconds), _share(row.time_pct), f"{row.launches:,}"


def launches(count: int) -> str:
    return f"{count:,} launch{'es' * (count != 1)}"


def limit(class_: str | None, key: str | None) -> str:
    """`memory: DRAM`, or `latency`."""
    if key not in UNITS:
        return spoken(key or UNKNOWN)
    return f"{class_}: {UNITS[key].name}" if class_ == UNITS[key].side else UNITS[key].name


def spoken(key: str) -> str:
    """Shorter than its label."""
    return key.replace("_", " ").replace("sms", "SMs").replace("mma", "MMA")


def _tensor(whole: Application) -> str:
    if whole.tensor_time_pct is None:
        known = 100 - (whole.tensor_unknown_pct or 0)
        return f"none in the {percent(known)} that was measured" if known >= _WORTH_NAMING_PCT else "not measured"
    if not whole.tensor_time_pct:
        return "none"
    rest = f", and {percent(whole.tensor_unknown_pct)} not measured" if whole.tensor_unknown_pct else ""
    return f"{percent(whole.tensor_time_pct)} ({_shares(whole.tensor_types_pct, _type)}){rest}"


def _shares(shares: Mapping[str, float], label: Callable[[str], str]) -> str:
    return ", ".join(f"{label(name)} {percent(pct)}" for name, pct in shares.items())


def _type(name: str) -> str:
    return "type unknown" if name == UNKNOWN else name.upper()


def _share(pct: float | None) -> str:
    return UNKNOWN if pct is None else percent(pct)
