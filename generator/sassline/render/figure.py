"""A roofline as SVG, PNG or PDF for a paper: at its printed size, with real text."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from sassline.render.layout import Plot
from sassline.render.roofline import Chart, tick
from sassline.render.text import printable

# In points. The whole is 7 inches wide, the text width of a two-column paper.
_WIDTH, _HEIGHT, _FONT = 444, 250, 8
_LEFT, _RIGHT, _ABOVE, _BELOW, _LEGEND_ROW = 46, 14, 22, 42, 12
_STYLE: dict[Any, Any] = {
    "font.size": _FONT,
    "text.parse_math": False,  # a kernel's name may have dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "sassline",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0}
_LEADER = {"arrowstyle": "-", "color": "0.5", "lw": 0.4, "shrinkA": 0}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(chart: Chart, form: str) -> bytes:
    bottom = _BELOW + _LEGEND_ROW * ((len(chart.roofs) + 1) // 2)
    width, height = _LEFT + _WIDTH + _RIGHT, _ABOVE + _HEIGHT + bottom
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(width / 72, height / 72))
        _plot(figure.add_axes((_LEFT / width, bottom / height, _WIDTH / width, _HEIGHT / height)), chart)
        file = io.BytesIO()
        figure.savefig(file, format=form, dpi=300, metadata=_NO_DATE.get(form))
    return file.getvalue()


def _plot(axes: Axes, chart: Chart) -> None:
    plot = Plot(chart, _WIDTH, _HEIGHT, _FONT)
    across, up = ([10.0**power for power in span] for span in (chart.intensity_decades, chart.performance_decades))
    axes.set(xscale="log", yscale="log", xlim=(across[0], across[-1]), ylim=(up[0], up[-1]))
    axes.set(xlabel="Intensity [op/byte]", ylabel="Performance [op/s]")
    axes.set_title(printable(chart.title), loc="left", fontsize=_FONT + 1)
    axes.xaxis.set(major_locator=FixedLocator(across), major_formatter=lambda x, _: tick(x), minor_formatter="")
    axes.yaxis.set(major_locator=FixedLocator(up), major_formatter=lambda y, _: tick(y), minor_formatter="")
    axes.grid(color="0.9", linewidth=0.5)
    axes.set_axisbelow(True)
    lines = [
        axes.plot(*zip(*chart.outline(roof), strict=True), "--" if roof.dashed else "-", color=roof.colour, lw=1.1)[0]
        for roof in chart.roofs
    ]
    axes.scatter(
        [point.intensity for point in chart.points],
        [point.ops_per_second for point in chart.points],
        c=[point.colour for point in chart.points],
        s=[(2 * plot.radius(point)) ** 2 for point in chart.points],
        edgecolors="white",
        linewidths=0.5,
        zorder=4,
    )
    for label in plot.labels():
        at, align = (label.x, _HEIGHT - label.y), ("right", "center", "left")[label.side + 1]
        axes.annotate(printable(label.text), at, xycoords="axes points", ha=align, va="center", bbox=_BACKING)
        if label.has_leader:
            spot = (label.point.intensity, label.point.ops_per_second)
            axes.annotate("", spot, at, textcoords="axes points", arrowprops=_LEADER, zorder=2)
    if lines:
        names = [printable(roof.caption) for roof in chart.roofs]
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(0, -0.12), ncols=2, frameon=False)
