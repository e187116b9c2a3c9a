"""How much slower kernels run on fewer SMs."""

from sassline.render.drawing.chart import Axis, Chart, Entry, Key, Line, Point, Style
from sassline.render.overviews.program import Program

_DASHES = ((), (5, 1.5), (1, 1.2), (5, 1.5, 1, 1.5), (2.5, 2.5), (9, 2))
"""One for each kernel that is drawn."""


def curves(program: Program) -> Chart | None:
    lines, points, legend, allowed = list[Line](), list[Point](), list[Entry](), 1.0
    for group, launch in program.representatives():
        if len(lines) == len(_DASHES):
            break
        if (bound := launch.bound) and bound.curve and bound.fewest_sms and bound.gpu_sms:
            style, fewest = Style.nth(len(lines))._replace(dashes=_DASHES[len(lines)]), bound.fewest_sms
            sizes = sorted({*(bound.slowdown or ()), fewest, bound.gpu_sms})
            slowdown = {sms: bound.curve.seconds(sms) / bound.curve.seconds(bound.gpu_sms) for sms in sizes}
            lines.append(Line(list(slowdown.items()), style))
            size = 1 + 0.6 * sum(point.spot[0] == fewest for point in points)  # or it would hide an earlier one
            points.append(Point((fewest, slowdown[fewest]), style, size=size, tip=group.label, link=group.link))
            legend.append(Entry(group.label, style, f"{fewest} SMs", group.link))
            allowed = 1 + bound.allowed_slowdown_pct / 100
    if not lines:
        return None
    counts, factors = zip(*(spot for line in lines for spot in line.spots), strict=True)
    x = Axis.linear("SMs", max(counts))
    y = Axis.logarithmic("Time over that on all SMs", 0.9 * min(factors), 1.1 * max(*factors, allowed, 2))
    caption = program.which(len(lines)) + "Predicted, for each kernel alone. A marker is at the fewest SMs."
    lines.insert(0, Line([(0, allowed), (x.end, allowed)], Style("#b5bcc4")))
    keys = [Key(allowed, f"{allowed:g} allowed")]
    return Chart(f"Slowdown with fewer SMs{program.on_device}", x, y, lines, points, (), keys, legend, caption)
