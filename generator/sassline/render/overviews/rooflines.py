"""Many kernels on one roofline: by their main work, or by their integer ops."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from sassline.render.drawing.chart import Chart, Entry, Style
from sassline.render.formats import Level
from sassline.render.overviews.program import Group, Measures, Program
from sassline.render.roofline import Rate, Roofline
from sassline.render.text import duration
from sassline_core.analyses.integer.limits import LEVEL_LABELS
from sassline_core.analyses.mma.work import INTEGER
from sassline_core.base.wording import ops_unit, percent
from sassline_core.present.roofline import work_label

_LEAST_SHARE = 0.01
"""Of some launch's ops, for a width to have its roof on the chart."""
_SIZES = (0.85, 3.4)
_MOST_NAMES, _LONGEST_NAME, _MOST_NUMBERS = 24, 18, 14
"""With more or longer names, the longest kernels' points get numbers, and the names stand below."""
_IN_VIEW = 0.99
"""The axis reaches down to the kernels that make up this share of the time."""


class _Placed(NamedTuple):
    point: Rate
    group: Group
    roofs: Mapping[str, float]
    """By name. The point has the marker of the first."""
    peak_bytes_per_second: float
    seconds: float = 0
    note: str = ""


class _Rates(NamedTuple):
    seconds: float
    ops: float
    traffic: float
    roof: float
    peak_traffic: float
    pct: float


def by_main_work(program: Program) -> dict[str, Chart]:
    """For each level that has a point, from the farthest."""
    placed: dict[str, list[_Placed]] = {level: [] for level in Level}
    for group in program.groups:
        for level, by_work in _main_rates(program.measures_of(group)).items():
            placed[level] += _main_points(group, by_work)
    return {level: _main_chart(program, level, found) for level, found in placed.items() if found}


def _main_chart(program: Program, level: str, placed: Sequence[_Placed]) -> Chart:
    longest, shown = max(each.seconds for each in placed), sum(each.seconds for each in placed)
    placed = [
        each._replace(point=each.point._replace(size=max(_SIZES[0], _SIZES[1] * math.sqrt(each.seconds / longest))))
        for each in placed
    ]
    fastest = sorted(placed, key=lambda each: -each.point.ops_per_second)
    so_far = accumulate(each.seconds for each in fastest)
    floor = next(each.point for each, time in zip(fastest, so_far, strict=True) if time >= _IN_VIEW * shown)
    chart = _chart(f"Roofline{program.on_device}", level, placed, floor.ops_per_second / 30)
    caption = (
        "Each kernel stands by its main work, with the marker of that work's roof. "
        f"Its area shows its time, and its percentage how near it is to the {LEVEL_LABELS[level]} roofline above it."
    )
    if len({id(each.group) for each in placed}) < len(placed):
        caption += " A kernel whose launches differ in their main work has a point for each."
    if fastest[-1].point.ops_per_second < chart.y.start:
        caption += " Points on the bottom edge lie lower still."
    if (rest := 100 * (1 - shown / sum(group.timed_seconds for group in program.groups))) > 1e-6:
        caption += f" Not shown, for want of ops or traffic: {percent(rest)} of the time."
    return chart._replace(caption=caption)


def _main_rates(launches: Iterable[Measures]) -> Mapping[str, Mapping[str, list[_Rates]]]:
    """By level and kind of work."""
    found = defaultdict[str, defaultdict[str, list[_Rates]]](lambda: defaultdict(list))
    for launch in launches:
        if not ((main := launch.roofline) and main.ops_per_second and launch.seconds):
            continue
        name, roof = f"{work_label(main.work)} {main.variant or ''}".strip(), main.roof_ops_per_second or 0
        # The roof of integer work is a blend of widths, which no line could name.
        if main.work == INTEGER and main.variant and launch.integer_widths:
            name, roof = main.variant.upper(), launch.integer_widths[main.variant].roof_ops_per_second
        for level, use in main.memory.items():
            if use and use.bytes:
                pct = max(main.roof_pct, use.busy_pct) if main.roof_pct and use.busy_pct else math.nan
                traffic, peak = use.bytes_per_second, use.peak_bytes_per_second or 0
                found[level][name].append(_Rates(launch.seconds, main.ops_per_second, traffic, roof, peak, pct))
    return found


def _main_points(group: Group, by_work: Mapping[str, Sequence[_Rates]]) -> Iterator[_Placed]:
    """One for each kind of work, the longest first, from the ops, bytes and time of the launches that did it."""
    measured = sum(row.seconds for rows in by_work.values() for row in rows)
    for name, rows in sorted(by_work.items(), key=lambda item: -sum(row.seconds for row in item[1])):
        times, *columns = zip(*rows, strict=True)
        # All the kernel's time counts, though `profile --top` measures one launch of many.
        mean = _Rates(group.timed_seconds * sum(times) / measured, *(fmean(column, times) for column in columns))
        part = f"{duration(mean.seconds)} of " * (len(by_work) > 1)
        tip, note = (
            f"{group.label}, {part}{duration(group.kernel.seconds)}, {name}",
            percent(mean.pct) if mean.pct > 0 else "",
        )
        point = Rate("", mean.ops, mean.traffic, Style(), tip=tip, link=group.link, unit=ops_unit(name.lower()))
        yield _Placed(point, group, {name: mean.roof}, mean.peak_traffic, mean.seconds, note)


def by_integer_ops(program: Program) -> dict[str, Chart]:
    """For each level that has a point, from the farthest."""
    placed: dict[str, list[_Placed]] = {level: [] for level in Level}
    for group in program.groups:
        for launch in program.measures_of(group):
            widths = sorted(launch.integer_widths.items(), key=lambda item: -item[1].ops_per_second)
            rate = sum(width.ops_per_second for _, width in widths)
            roofs = {n.upper(): w.roof_ops_per_second for n, w in widths if w.ops_per_second >= _LEAST_SHARE * rate}
            for level, use in launch.memory.items():
                if rate and use and use.bytes:
                    point = Rate("", rate, use.bytes_per_second, Style(), tip=group.label, link=group.link)
                    placed[level].append(_Placed(point, group, roofs, use.peak_bytes_per_second or 0))
    return {level: _integer_chart(program, level, found) for level, found in placed.items() if found}


def _integer_chart(program: Program, level: str, placed: Sequence[_Placed]) -> Chart:
    caption = "A point stands for all the integer ops of a launch, with the marker of its main width."
    if rest := sum(len(group.positions) for group in program.groups) - len(placed):
        caption += f" Not shown, for want of ops or traffic: {rest:,} of the launches."
    return _chart(f"Integer roofline{program.on_device}", level, placed)._replace(caption=caption)


def _chart(title: str, level: str, placed: Sequence[_Placed], floor: float = 0) -> Chart:
    """With the highest of each device's roofs of one name, since clocks differ from launch to launch."""
    peak_ops, peak_bytes = defaultdict[tuple[str | None, str], float](float), defaultdict[str | None, float](float)
    for each in placed:
        peak_bytes[each.group.kernel.device] = max(peak_bytes[each.group.kernel.device], each.peak_bytes_per_second)
        for name, roof in each.roofs.items():
            peak_ops[each.group.kernel.device, name] = max(peak_ops[each.group.kernel.device, name], roof)
    styles = {key: Style.nth(number) for number, key in enumerate(peak_ops)}
    of = {device: f"{device} ".removeprefix("NVIDIA ") * (len(peak_bytes) > 1) for device in peak_bytes}
    roofs = [
        Rate(
            of[device] + name,
            roof,
            peak_bytes[device],
            styles[device, name],
            slope=of[device] + LEVEL_LABELS[level],
            unit=ops_unit(name.lower()),
        )
        for (device, name), roof in peak_ops.items()
        if roof and peak_bytes[device]
    ]
    names = {id(each.group): each.group.label for each in placed}
    is_numbered = len(names) > _MOST_NAMES or max(map(len, names.values())) > _LONGEST_NAME
    points, legend = list[Rate](), list[Entry]()
    for point, group, own_roofs, _, _, note in placed:
        style, label = styles[group.kernel.device, next(iter(own_roofs))], ""
        if (name := names.pop(id(group), "")) and not is_numbered:
            label = f"{name} {note}".strip()
        elif name and len(legend) < _MOST_NUMBERS:
            label = str(len(legend) + 1)
            legend.append(
                Entry(f"{label}: {name}", style, note and f"{duration(group.kernel.seconds)}, {note}", group.link)
            )
        points.append(point._replace(style=style, label=label))
    points.sort(key=lambda point: -point.size)
    chart = Roofline(f"{title}, {LEVEL_LABELS[level]} traffic", roofs, points, floor).chart()
    return chart._replace(legend=legend)
