"""`sassline plan` in a terminal, and as a chart."""

from collections.abc import Iterator, Sequence

from sassline.render import text
from sassline.render.document import Heading, Part, Tone, Toned
from sassline.render.drawing.chart import COLOURS, INK, Axis, Bar, Chart, Key, Line, Point, Style
from sassline.sharing.candidates import Gpu
from sassline.sharing.plan import WORTH_SHARING, Plan
from sassline_core.base.wording import listed
from sassline_core.model import sharing
from sassline_core.present.bound.view import CAVEATS
from sassline_core.present.findings import Table

_MOST_PARTNERS = 15
_UNITS = {
    sharing.DRAM: "DRAM",
    sharing.L2: "L2",
    sharing.L2_SLICE: "one L2 slice",
    sharing.L2_CAPACITY: "room in L2",
    None: "-",
}
_TURNS = Style(marker=None, dashes=(3, 3))
_CAPTION = (
    "Predicted, not measured. A kernel's speed is 1 on the whole GPU, and the throughput is the sum of the speeds."
)


def parts(plans: Sequence[Plan], gpu: Gpu, is_ranking: bool) -> Iterator[Part]:
    if is_ranking:
        yield from _ranking(plans)
    yield from _plan(plans[0], gpu)
    yield from (Toned(CAVEATS[doubt], Tone.WARNING) for doubt in gpu.doubts)


def _plan(plan: Plan, gpu: Gpu) -> Iterator[Part]:
    yield Heading(_answer(plan))
    rows = tuple(
        (
            kernel.name,
            str(kernel.sms),
            *map(text.duration, (kernel.whole_gpu_seconds, kernel.alone_seconds, kernel.seconds)),
            f"{kernel.slowdown:.2f}x",
        )
        for kernel in plan.kernels
    )
    yield ""
    yield Table("", ("Kernel", "SMs", f"On all {gpu.sms}", "Alone on its SMs", "Together", "Slowdown"), rows)
    yield _why_slower(plan)


def _why_slower(plan: Plan) -> str:
    """The table's slowdown is against the whole GPU, so it has two parts."""
    fewer = listed([f"{kernel.alone_seconds / kernel.whole_gpu_seconds:.2f}" for kernel in plan.kernels])
    beside = listed([f"{kernel.seconds / kernel.alone_seconds:.2f}" for kernel in plan.kernels])
    slower = f"Fewer SMs make them {fewer} times as slow"
    if plan.contended:
        return f"{slower}, and fighting over {_UNITS[plan.contended]} a further {beside}."
    return f"{slower}. Beyond that they hardly slow each other."


def _answer(plan: Plan) -> str:
    first, gain = plan.kernels[0], f"{plan.throughput:.2f} times the throughput of taking turns"
    split = listed([f"{kernel.sms} SMs for {kernel.name}" for kernel in plan.kernels])
    if plan.protection and not plan.protection.met:
        return (
            f"No split keeps {first.name} within {plan.protection.slowdown_pct:g}%. The nearest, {split}, "
            f"slows it by {first.slowdown - 1:.0%}."
        )
    kept = f" keeps {first.name} within {plan.protection.slowdown_pct:g}% and" if plan.protection else ""
    if plan.beats_taking_turns:
        return f"Share: a split of {split}{kept} gives {gain}."
    doubt = ", a gain within the model's error" * (1.005 <= plan.throughput < WORTH_SHARING)
    return f"Take turns: the best split, {split},{kept} gives {gain}{doubt}."


def _ranking(plans: Sequence[Plan]) -> Iterator[Part]:
    yield Heading(f"Partners for {plans[0].kernels[0].name}, the best first")
    rows = tuple(
        (
            plan.kernels[1].name,
            f"{plan.throughput:.2f}x",
            " + ".join(str(kernel.sms) for kernel in plan.kernels),
            *(f"{kernel.slowdown:.2f}x" for kernel in plan.kernels),
            _UNITS[plan.contended],
            _advice(plan),
        )
        for plan in plans[:_MOST_PARTNERS]
    )
    header = ("Partner", "Throughput", "SMs", "Slowdown", "Partner's", "Fight over", "Advice")
    yield ""
    yield Table("", header, rows)
    if len(plans) > _MOST_PARTNERS:
        yield Toned(f"--format json has {len(plans) - _MOST_PARTNERS:,} more.", Tone.FAINT)


def _advice(plan: Plan) -> str:
    if plan.protection and not plan.protection.met:
        return "not protected"
    return "share" if plan.beats_taking_turns else "take turns"


def chart(plans: Sequence[Plan], gpu: Gpu, is_ranking: bool) -> Chart:
    if is_ranking:
        shown = plans[:_MOST_PARTNERS]
        rows = {plan.kernels[1].name: [1 / kernel.slowdown for kernel in plan.kernels] for plan in shown}
        first = plans[0].kernels[0].name
        return _bars(f"Partners for {first} on {gpu.device}", "Throughput", rows, (first, "its partner"))
    if plans[0].splits:
        return _splits(plans[0], gpu)
    rows = {f"{kernel.name}, {kernel.sms} SMs": [1 / kernel.slowdown] for kernel in plans[0].kernels}
    return _bars(_answer(plans[0]), "Speed", rows, ())


def _splits(plan: Plan, gpu: Gpu) -> Chart:
    first, second = plan.kernels
    chosen = next(split for split in plan.splits if split.sms[0] == first.sms)
    series = (
        ("throughput", Style(INK, None), [split.throughput for split in plan.splits]),
        (first.name, Style(COLOURS[0], None), [1 / split.slowdowns[0] for split in plan.splits]),
        (second.name, Style(COLOURS[1], None, (5, 2)), [1 / split.slowdowns[1] for split in plan.splits]),
    )
    sizes = [split.sms[0] for split in plan.splits]
    return Chart(
        _answer(plan),
        Axis.linear(f"SMs for {first.name}; {second.name} has the rest", gpu.sms),
        Axis.linear("Speed", 1.1 * max(1, *(split.throughput for split in plan.splits))),
        [
            Line([(0, 1), (gpu.sms, 1)], _TURNS),
            *(Line([*zip(sizes, values, strict=True)], style) for _, style, values in series),
        ],
        [Point((first.sms, chosen.throughput), Style(INK), f"{first.sms} + {second.sms}")],
        keys=[
            Key(1, "taking turns", _TURNS),
            *(Key(values[-1], name, style) for name, style, values in series),
        ],
        caption=_CAPTION,
    )


def _bars(title: str, measure: str, rows: dict[str, list[float]], names: Sequence[str]) -> Chart:
    bars = [
        Bar(row, sum(speeds[:at]), sum(speeds[: at + 1]), COLOURS[at])
        for row, speeds in enumerate(rows.values())
        for at in range(len(speeds))
    ]
    return Chart(
        title,
        Axis.linear(measure, 1.05 * max(1, *(bar.end for bar in bars))),
        Axis.rows(list(rows)),
        [Line([(1, -0.5), (1, len(rows) - 0.5)], _TURNS)],
        bars=bars,
        keys=[Key(0, name, Style(COLOURS[at])) for at, name in enumerate(names)],
        caption=f"{_CAPTION} Taking turns gives 1.",
    )
