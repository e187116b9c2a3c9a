"""Predictions and plans against measured pairs: the figures and the plot of docs/measured.md."""

import random
from collections import defaultdict
from statistics import mean, median
from typing import NamedTuple

from sassline.render.drawing.chart import Axis, Chart, Key, Line, Point, Style
from sassline.render.drawing.files import figure
from sassline.sharing.candidates import Candidate, Gpu
from sassline.sharing.plan import plan
from sassline_core.hardware.chips import CHIPS
from sassline_core.model.sharing import Placement
from tools.recorded import ROOT
from tools.sweeps import UNSEEN, WHOLE, Pair, cases, pairs

CLOSE, GOOD_SPLIT, PROTECTED_PCT, PLOTTED = 0.25, 0.9, 25, 600


class Errors(NamedTuple):
    times: int
    median: float
    close: float

    def __str__(self):
        return f"{self.times} times, median error {self.median:.1%}, {self.close:.0%} within {CLOSE:.0%}"


def errors(found, predict=Pair.predicted):
    off = [abs(told / took - 1) for pair in found for told, took in zip(predict(pair), pair.seconds, strict=False)]
    return Errors(len(off), median(off), mean(each <= CLOSE for each in off))


def as_if_alone(pair):
    return [case.bound.curve.seconds(sms) for case, sms in zip(pair.cases, pair.sms, strict=True)]


def measured_speeds(found, alone):
    """For each ordered pair of cases and each split, their speeds against the whole GPU."""
    speeds = defaultdict[object, dict[object, object]](dict)
    for both, sms, seconds in found:
        each = tuple(alone[case] / time for case, time in zip(both, seconds, strict=True))
        speeds[both][sms], speeds[both[::-1]][sms[::-1]] = each, each[::-1]
    return speeds


def planned(both, by_split, slowdown_pct=None):
    """The plan, and the speeds that were measured on its split."""
    kernels = [
        Candidate(c.name, "", 0, Placement(c.bound.curve, c.bound.pressure, WHOLE), (c.name, None)) for c in both
    ]
    found = plan(kernels, Gpu(None, WHOLE, CHIPS[90].partition, ()), slowdown_pct)
    return found, by_split[tuple(kernel.sms for kernel in found.kernels)]


def shares_of_best(speeds):
    """For each pair, the throughput of the planned split and of an even one, over that of the best."""
    for both, by_split in speeds.items():
        if both[0].name < both[1].name:
            best = max(map(sum, by_split.values()))
            yield sum(planned(both, by_split)[1]) / best, sum(by_split[64, 68]) / best


def print_plans(speeds):
    ours, even = zip(*shares_of_best(speeds), strict=True)
    for label, shares in (("planned", ours), ("even", even)):
        good = sum(share >= GOOD_SPLIT for share in shares)
        print(f"  {label} split: {GOOD_SPLIT:.0%} of the best for {good} of {len(shares)}, at worst {min(shares):.0%}")
    plans = [planned(both, by_split) for both, by_split in speeds.items() if both[0].name < both[1].name]
    for advice, is_sharing in (("share", True), ("take turns", False)):
        gains = [sum(measured) for found, measured in plans if found.beats_taking_turns == is_sharing]
        spread = f"{min(gains):.2f} to {max(gains):.2f}, median {median(gains):.2f}"
        print(f"  told to {advice}: {len(gains)} pairs, {sum(gain > 1 for gain in gains)} gain; throughput {spread}")
    guarded = (planned(both, by_split, PROTECTED_PCT) for both, by_split in speeds.items())
    slowdowns = [100 / measured[0] - 100 for found, measured in guarded if found.protection.met]
    kept, nearly = (sum(pct <= PROTECTED_PCT + more for pct in slowdowns) for more in (0, 10))
    print(f"  of {len(slowdowns)} promises of {PROTECTED_PCT}%, {kept} hold, and {nearly} within 10 points more")


def chart(by_gpu):
    """Slowdowns, since times would mostly show how long the kernels are."""
    styles, points = {gpu: Style.nth(number) for number, gpu in enumerate(by_gpu)}, []
    for gpu, (found, alone) in by_gpu.items():
        for pair in random.Random(gpu).sample(found, PLOTTED):
            least = alone[pair.cases[0]]
            points.append(Point((pair.seconds[0] / least, pair.predicted()[0] / least), styles[gpu], size=0.4))
    random.Random(0).shuffle(points)
    low, high = 0.8 * min(min(point.spot) for point in points), 1.2 * max(max(point.spot) for point in points)
    edges = (
        [(low, low * (1 + CLOSE)), (high / (1 + CLOSE), high)],
        [(low / (1 - CLOSE), low), (high, high * (1 - CLOSE))],
    )
    return Chart(
        "Time beside a neighbour over time on the whole GPU, for kernels that the model was not fitted on",
        Axis.logarithmic("Measured", low, high),
        Axis.logarithmic("Predicted", low, high),
        [Line(edge, Style(dashes=(3, 3))) for edge in edges],
        points,
        keys=[Key(high, gpu, style) for gpu, style in styles.items()],
        caption=f"{PLOTTED} times drawn at random for each GPU. The dashed lines are {CLOSE:.0%} off.",
    )


def main():
    by_gpu = {gpu: pairs(name, cases(name)) for gpu, name in UNSEEN.items()}
    for gpu, (found, alone) in by_gpu.items():
        print(f"{gpu}, {len(alone)} unseen kernels: {errors(found)}")
        print(f"  as if alone: {errors(found, as_if_alone)}")
        print_plans(measured_speeds(found, alone))
    for report in ("scaling-h100", "scaling-quick"):
        print(f"{report}, fitted on: {errors(pairs('scaling-h100', cases('scaling-h100', report))[0])}")
    (ROOT / "docs" / "images" / "sharing.png").write_bytes(figure(chart(by_gpu), "png"))


if __name__ == "__main__":
    main()
