"""The fewest SMs against green-context sweeps: the figures and the plot of docs/measured.md."""

from statistics import mean, median
from typing import NamedTuple

from sassline.render.drawing.chart import Axis, Chart, Key, Line, Point, Style
from sassline.render.drawing.files import figure
from sassline_core.hardware.units import UNITS
from sassline_core.model import scaling
from tools.recorded import ROOT
from tools.sweeps import UNSEEN, WHOLE, cases, rungs, training

CLOSE_SMS, SCALABLE_SMS, TOO_SLOW = 16, 112, 1.15


class Score(NamedTuple):
    close: int
    """Estimates within 16 SMs, of the `scalable` kernels that need 112 or fewer."""
    scalable: int
    mean_error: float
    too_slow: int
    worst_slowdown: float


def by_model(case):
    return case.bound.fewest_sms


def by_throughput(case):
    """Takes SMs away until the busiest unit of an SM would be at 100%."""
    busiest = max(pct for key, pct in case.bound.loads_pct.items() if UNITS[key].per_sm)
    return next((size for size in scaling.grantable(90, WHOLE) if size >= WHOLE * busiest / 100), WHOLE)


def score(found, estimate=by_model):
    errors = [abs(estimate(case) - case.needs) for case in found if case.needs <= SCALABLE_SMS]
    slowdowns = [case.slowdown_on(estimate(case)) for case in found]
    close, too_slow = sum(error <= CLOSE_SMS for error in errors), sum(each > TOO_SLOW for each in slowdowns)
    return Score(close, len(errors), round(mean(errors), 1), too_slow, round(max(slowdowns), 2))


def covers(case):
    low, high = case.bound.fewest_sms_range
    return low <= max(8, case.needs) <= high


def chart(by_gpu):
    styles = {gpu: Style.nth(number) for number, gpu in enumerate(by_gpu)}
    edges = ([(0, CLOSE_SMS), (WHOLE - CLOSE_SMS, WHOLE)], [(CLOSE_SMS, 0), (WHOLE, WHOLE - CLOSE_SMS)])
    return Chart(
        "Fewest SMs within 10% of the whole GPU's time, for kernels that the model was not fitted on",
        Axis.linear("Measured", 136),
        Axis.linear("Estimated", 136),
        [Line([(0, 0), (WHOLE, WHOLE)]), *(Line(edge, Style(dashes=(3, 3))) for edge in edges)],
        [Point((case.needs, by_model(case)), styles[gpu]) for gpu, found in by_gpu.items() for case in found],
        keys=[Key(WHOLE, gpu, style) for gpu, style in styles.items()],
        caption=f"The dashed lines are {CLOSE_SMS} SMs off.",
    )


def main():
    unseen, name = {gpu: cases(name) for gpu, name in UNSEEN.items()}, "scaling-validation"
    for gpu, found in unseen.items():
        off = [abs(by / case.slowdown_on(sms) - 1) for case in found for sms, by in (case.bound.slowdown or {}).items()]
        print(f"{gpu}, {len(found)} unseen: {score(found)}")
        print(f"  by throughput: {score(found, by_throughput)}")
        print(f"  the range holds {sum(map(covers, found))}; the slowdown is {median(off):.1%} off at the median")
        for case in found:
            if abs(by_model(case) - case.needs) > CLOSE_SMS or case.slowdown_on(by_model(case)) > TOO_SLOW:
                print(
                    f"  {case.name} needs {case.needs}, gets {by_model(case)}: {case.slowdown_on(by_model(case)):.2f}x"
                )
    for label, found in {
        "unseen rungs": rungs(),
        "training": training()[0],
        name: cases(name),
        f"{name}, refined": cases(name, second=f"{name}-32sms"),
        f"{name}, one pass": cases(name, f"{name}-quick"),
        f"{name}, one pass, refined": cases(name, f"{name}-quick", f"{name}-32sms"),
    }.items():
        print(f"{label}, {len(found)} kernels: {score(found)}")
    (ROOT / "docs" / "images" / "fewest-sms.svg").write_bytes(figure(chart(unseen), "svg"))


if __name__ == "__main__":
    main()
