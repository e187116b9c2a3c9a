"""Roofs and points in ops and bytes per second, and the chart that they make."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sassline.pack.specs import model
from sassline.render.drawing.chart import Axis, Chart, Key, Line, Point, Style
from sassline_core.base.wording import scaled
from sassline_core.present.figures import significant
from sassline_core.present.findings import Table


class Rate(NamedTuple):
    label: str
    ops_per_second: float
    bytes_per_second: float
    style: Style
    slope: str = ""
    """Of a roof, the name of its slope; none for a ceiling."""
    size: float = 1
    tip: str = ""
    link: str = ""
    unit: str = "op"
    """`FLOP` for floating-point work."""

    @property
    def intensity(self) -> float:
        """Of a roof, its ridge point."""
        return self.ops_per_second / self.bytes_per_second

    def is_near(self, other: "Rate") -> bool:
        return all(math.isclose(a, b, rel_tol=0.03) for a, b in zip(self[1:3], other[1:3], strict=True))


class Roofline(NamedTuple):
    title: str
    roofs: Sequence[Rate]
    points: Sequence[Rate]
    floor: float = 0
    """Points under this rate sit on the bottom edge, so that they do not squeeze the rest."""

    def chart(self) -> Chart:
        across, up = zip(*((r.intensity, r.ops_per_second) for r in (*self.roofs, *self.points)), strict=True)
        units = sorted({rate.unit for rate in (*self.roofs, *self.points)})
        x = Axis.logarithmic(
            f"Intensity [{' or '.join(unit + '/byte' for unit in units)}]", min(across) / 4, max(across) * 4
        )
        lowest = min(max(min(up) / 3, self.floor), max(up) / 20, *(roof.ops_per_second / 3 for roof in self.roofs))
        y = Axis.logarithmic(f"Performance [{' or '.join(unit + '/s' for unit in units)}]", lowest, max(up) * 1.6)
        lines = list[Line]()
        slopes = {roof.slope: roof.bytes_per_second for roof in self.roofs if roof.slope}
        for slope, traffic in slopes.items():
            top, *lower = sorted((r for r in self.roofs if r.slope == slope), key=lambda r: -r.ops_per_second)
            start, note = max(x.start, y.start / traffic), f"{slope} {scaled(traffic, 'B/s')}"
            spots = [(start, start * traffic), (top.intensity, top.ops_per_second)]
            lines.append(Line(spots, Style() if lower else top.style, note))
        lines += [Line([(r.intensity, r.ops_per_second), (x.end, r.ops_per_second)], r.style) for r in self.roofs]
        keys = [
            Key(r.ops_per_second, f"{r.label}: {scaled(r.ops_per_second, f'{r.unit}/s')}", r.style) for r in self.roofs
        ]
        points = [
            Point((r.intensity, max(r.ops_per_second, lowest)), r.style, r.label, r.size, _tip(r), r.link)
            for r in self.points
        ]
        return Chart(self.title, x, y, lines, points, keys=keys)


def _tip(point: Rate) -> str:
    rate = scaled(point.ops_per_second, f"{point.unit}/s")
    return f"{point.tip or point.label}: {rate} at {significant(point.intensity)} {point.unit}/byte"


def of_spec(spec: model.Roofline, values: Mapping[str, float | str | None]) -> Roofline | None:
    """As ncu's GUI draws it. None without a point. A logarithmic axis has no place for 0, so that is left out."""
    known = {key: value for key, value in values.items() if isinstance(value, int | float) and 0 < value < math.inf}
    clock = known.get(spec.clock)
    # A level's roof and its points share a marker. Both are listed level by level.
    levels = ([roof.traffic for roof in spec.roofs if not roof.ceiling], [point.traffic for point in spec.points])
    markers = {traffic: number for keys in levels for number, traffic in enumerate(dict.fromkeys(keys))}

    def rates(items: Sequence[model.Roof | model.Point]) -> Iterator[Rate]:
        for item in items:
            if clock and item.work in known and item.traffic in known:
                is_ceiling, colour = isinstance(item, model.Roof) and item.ceiling, f"#{item.colour:06x}"
                style = Style(colour, None, (4, 2)) if is_ceiling else Style(colour, markers[item.traffic])
                slope = "" if is_ceiling else item.label
                yield Rate(item.label, known[item.work] * clock, known[item.traffic] * clock, style, slope)

    points = list(rates(spec.points))
    # A point that earlier ones would hide shows as a rim around them.
    points = [point._replace(size=1 + 0.7 * sum(map(point.is_near, points[:n]))) for n, point in enumerate(points)]
    return Roofline(spec.title, list(rates(spec.roofs)), points) if points else None


def as_table(roofline: Roofline) -> Table:
    rows = (
        (r.label, scaled(r.ops_per_second, "op/s"), scaled(r.bytes_per_second, "B/s"), significant(r.intensity))
        for r in (*roofline.points, *roofline.roofs)
    )
    return Table(roofline.title, ("Point or roof", "Performance", "Traffic", "Op/byte"), tuple(rows))
