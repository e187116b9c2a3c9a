"""Scores the verdict on pairs of kernels with and without a flaw, beside stock ncu, and draws the docs' charts."""

import argparse
import json
import statistics
from pathlib import Path
from typing import NamedTuple

from sassline.inputs.reader import read_launches
from sassline.render.drawing import files
from sassline.render.drawing.chart import COLOURS, QUIET, Axis, Bar, Chart, Key, Line, Point, Style
from sassline_core.host.registry import VERDICT
from sassline_core.launch.launch import Launch
from tools.recorded import FIXTURES, ROOT, WORKLOADS, launches

SETS = ("fixes-training", "fixes", "fixes-held-out")
COSTLY_PCT, FREE_PCT = 10, 5
STOCK = FIXTURES / "stock-estimates.json"
IMAGES = ROOT / "docs" / "images"


class Pair(NamedTuple):
    name: str
    flaws: list[str]
    before: Launch
    after: Launch

    @property
    def measured(self):
        return 100 * (1 - self.after.seconds / self.before.seconds)


def pairs(name):
    by_name = {launch.name: launch for launch in launches(name)}
    rows = json.loads((WORKLOADS / f"{name.replace('-', '_')}.json").read_text())
    return [
        Pair(row["before"].removesuffix("_before"), row["flaw"], by_name[row["before"]], by_name[row["after"]])
        for row in rows
    ]


def changes(launch):
    return launch.once(VERDICT.measure)[0].changes


def planted(pair, launch):
    """The verdict's change for the pair's flaw."""
    return next((change for change in changes(launch) if change.cause in pair.flaws), None)


def predicted(pair, launch=None):
    change = planted(pair, launch or pair.before)
    return change.saves_pct if change else 0.0


def promised(launch):
    return max((change.saves_pct for change in changes(launch)), default=0.0)


def score(found):
    costly = [pair for pair in found if pair.measured >= COSTLY_PCT]
    free = [pair for pair in found if pair.measured < FREE_PCT]
    named = [(pair, change) for pair in costly if (change := planted(pair, pair.before))]
    return {
        "pairs": len(found),
        "costly": len(costly),
        "first": sum(change == changes(pair.before)[0] for pair, change in named),
        "median_error": statistics.median(abs(predicted(pair) - pair.measured) for pair in costly),
        "in_range": sum(c.saves_pct_range[0] <= pair.measured <= c.saves_pct_range[1] for pair, c in named),
        "promised_again": sum(predicted(pair, pair.after) >= COSTLY_PCT for pair in costly),
        "free": len(free),
        "free_promised": sum(promised(pair.before) >= COSTLY_PCT for pair in free),
    }


def stock_score(found, stock):
    return {
        "median_error": statistics.median(abs(stock[p.name] - p.measured) for p in found if p.measured >= COSTLY_PCT),
        "free_promised": sum(stock[pair.name] >= COSTLY_PCT for pair in found if pair.measured < FREE_PCT),
    }


def stock_estimate(launch):
    """The largest estimate that a stock rule makes for the whole kernel, whichever flaw it is for."""
    rules = (rule for rule in launch.action.rule_results_as_dicts() if "Sassline" not in rule["rule_identifier"])
    estimates = (rule.get("speedup_estimation") for rule in rules)
    return max((found["speedup"] for found in estimates if found and int(found["type"]) == 2), default=0.0)


def keep_stock_estimates(reports):
    found = (launch for path in reports for launch in read_launches(path) if launch.name.endswith("_before"))
    estimates = {launch.name.removesuffix("_before"): round(stock_estimate(launch), 1) for launch in found}
    STOCK.write_text(json.dumps(estimates, indent=0) + "\n")


def draw(found, stock):
    ours, theirs = Style.nth(0), Style.nth(1)
    points = [Point((max(0, pair.measured), stock[pair.name]), theirs) for pair in found]
    points += [Point((max(0, pair.measured), promised(pair.before)), ours) for pair in found]
    chart = Chart(
        f"The largest saving promised, on {len(found)} pairs of kernels",
        Axis.linear("Measured saving [% of the time]", 100),
        Axis.linear("Predicted saving [%]", 100),
        [Line([(0, 0), (100, 100)], Style(marker=None))],
        points,
        keys=[Key(34, "sassline", ours), Key(28, "stock ncu", theirs)],
        caption="H100 80GB HBM3, ncu 2025.3.1. On the line, a prediction came true.",
    )
    (IMAGES / "verdict-validation.png").write_bytes(files.figure(chart, "png"))


def draw_demo():
    before, after = (launches(f"demo-{when}")[0] for when in ("before", "after"))
    change, took = changes(before)[0], 1e6 * before.seconds
    bars = {
        "Before": (took, QUIET, ""),
        "Predicted": (took * (1 - change.saves_pct / 100), COLOURS[5], f", {change.saves_pct:.0f}% saved"),
        "Measured": (1e6 * after.seconds, COLOURS[0], f", {Pair('', [], before, after).measured:.0f}% saved"),
    }
    view = VERDICT.run(before).view
    chart = Chart(
        f"Verdict: {view.brief[-1]} {view.findings[1].title}: {view.findings[1].text}",
        Axis.linear("Time of a 4096 x 4096 transpose on an H100 [us]", 350),
        Axis.rows(list(bars)),
        bars=[Bar(row, 0, time, colour) for row, (time, colour, _) in enumerate(bars.values())],
        keys=[Key(row, f"{time:.0f} us{note}") for row, (time, _, note) in enumerate(bars.values())],
    )
    (IMAGES / "verdict-demo.png").write_bytes(files.figure(chart, "png"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stock", nargs="+", type=Path, help="first take stock ncu's estimates from these reports")
    if reports := parser.parse_args().stock:
        keep_stock_estimates(reports)
    stock = json.loads(STOCK.read_text())
    for name in SETS:
        found = pairs(name)
        print(f"\n{name}: measured, predicted, stock; the first change")
        for pair in found:
            first = next((change.cause for change in changes(pair.before)), "-")
            theirs = f"{stock[pair.name]:4.0f}" if name != SETS[0] else "   -"
            print(f"  {pair.name:16}{pair.flaws[0]:18}{pair.measured:4.0f}{predicted(pair):4.0f}{theirs}  {first}")
        print("sassline", score(found))
        if name != SETS[0]:
            print("stock   ", stock_score(found, stock))
    draw([pair for name in SETS[1:] for pair in pairs(name)], stock)
    draw_demo()


if __name__ == "__main__":
    main()
