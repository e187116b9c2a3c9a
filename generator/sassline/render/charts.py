"""The charts of one launch's sections."""

from collections.abc import Iterator

from sassline.pack.specs.model import Bars, Section
from sassline.render.drawing.chart import COLOURS, Axis, Bar, Chart, Key
from sassline.render.roofline import Rate, Roofline, of_spec
from sassline.render.text import figure
from sassline_core.base.wording import percent
from sassline_core.present.findings import View


def pages(section: Section, view: View) -> dict[str, list[Bars | Roofline]]:
    """By the titles of the section's pages, less what is empty, and less a roofline that repeats an earlier one."""
    found: dict[str, list[Bars | Roofline]] = {}
    earlier: list[Roofline] = []
    for page in section.pages:
        for spec in page.charts:
            if isinstance(spec, Bars):
                if view.series.get(spec.key):
                    found.setdefault(page.title, []).append(spec)
            elif (roofline := of_spec(spec, view.values)) and not any(_alike(roofline, other) for other in earlier):
                earlier.append(roofline)
                found.setdefault(page.title, []).append(roofline)
    return found


def _alike(one: Roofline, other: Roofline) -> bool:
    return len(one.points) == len(other.points) and all(map(Rate.is_near, one.points, other.points))


def spans(spec: Bars, view: View) -> Iterator[tuple[str, float, float, float]]:
    """Each bar's label and size, and its start and length as shares of the axis.

    A negative value is a step of a waterfall, and hangs from where the last bar left off.
    """
    full, level = _full(spec, view), 0.0
    for label, value in view.series[spec.key].items():
        level = max(level + value, 0) if value < 0 else value
        yield label, abs(value), level / full if value < 0 else 0, abs(value) / full


def _full(spec: Bars, view: View) -> float:
    return max(spec.maximum or 0, *view.series[spec.key].values()) or 1


def chart_of(content: Bars | Roofline, view: View) -> Chart:
    if isinstance(content, Roofline):
        return content.chart()
    full, values = _full(content, view), view.series[content.key]
    bars = [
        Bar(row, full * start, full * (start + length), COLOURS[4 if values[label] < 0 else 0])
        for row, (label, _, start, length) in enumerate(spans(content, view))
    ]
    written = percent if "[%]" in content.axis else figure
    keys = [Key(row, written(abs(value))) for row, value in enumerate(values.values())]
    return Chart(content.title, Axis.linear(content.axis, full), Axis.rows(list(values)), bars=bars, keys=keys)
