"""The occupancy waterfalls of many kernels, each laid into one bar."""

from itertools import islice

from sassline.render.drawing.chart import Axis, Bar, Chart, Key
from sassline.render.drawing.shapes import fitted
from sassline.render.overviews.program import Program
from sassline_core.base.wording import percent
from sassline_core.present.occupancy.steps import levels

_MOST_KERNELS, _NAME_WIDTH = 24, 200
_KEPT = "#0072b2"
_LOST = ("#eef0f2", "#f0c674", "#86abc9")
"""By level. Each piece also has its cause in words, where they fit."""


def waterfalls(program: Program) -> Chart | None:
    known = ((group, launch.occupancy) for group, launch in program.representatives() if launch.occupancy)
    rows = list(islice(known, _MOST_KERNELS))
    bars, keys = list[Bar](), list[Key]()
    for row, (group, result) in enumerate(rows):
        left, waterfall = 100.0, levels(result)
        for level, colour in zip(waterfall, _LOST, strict=False):
            for cause, points in level.losses.items():
                bars.append(Bar(row, left - points, left, colour, cause, group.link))
                left -= points
        bars.append(Bar(row, 0, left, _KEPT, link=group.link))
        keys.append(Key(row, f"{percent(waterfall[-1].pct)} {waterfall[-1].name}"))
    caption = program.which(len(rows)) + (
        "From the right, the slots lost to the SM's limits (lightest), at run time, and on idle SMs. "
        "The dark bar is what remains."
    )
    x, y = Axis.linear("Warp slots [%]", 100), Axis.rows([fitted(group.label, _NAME_WIDTH) for group, _ in rows])
    return Chart(f"Occupancy{program.on_device}", x, y, bars=bars, keys=keys, caption=caption) if rows else None
