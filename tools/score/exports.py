"""Scores the verdict on ncu's CSV exports of the recorded pairs, which hold totals and no counts by instruction."""

import statistics
import tempfile
from pathlib import Path

from sassline.inputs.reader import open_source
from sassline_core.host.registry import VERDICT
from tools import toolchain
from tools.recorded import report_path
from tools.score.verdict import COSTLY_PCT, FREE_PCT, SETS, changes, pairs, planted, predicted, promised

IN_TOTALS = ("uncoalesced", "bank_conflicts", "local_memory", "divergence", "double_precision", "bit_counts")
FORMS = {"plain": (), "with opcodes": ("--print-metric-instances", "details")}


def exported(report, options=()):
    """The launches of ncu's export."""
    with tempfile.TemporaryDirectory() as home:
        words = ("--import", str(report_path(report)), "--page", "raw", "--csv", *options)
        text = toolchain.run(toolchain.ncu("2025.3"), *words, env=toolchain.scratch_environment(Path(home)))
        (path := Path(home, "export.csv")).write_text(text)
        source = open_source(path)
        return [launch for part in source.parts(source.origins) for launch in part.launches(None)]


def replaced(found, launches):
    by_name = {launch.name: launch for launch in launches}
    return [pair._replace(before=by_name[pair.before.name], after=by_name[pair.after.name]) for pair in found]


def score(found):
    costly = [pair for pair in found if pair.measured >= COSTLY_PCT and pair.flaws[0] in IN_TOTALS]
    named = [pair for pair in costly if planted(pair, pair.before)]
    unnamed = [pair for pair in costly if not planted(pair, pair.before)]
    free = [pair for pair in found if pair.measured < FREE_PCT]
    return {
        "costly": len(costly),
        "first": sum(planted(pair, pair.before) == changes(pair.before)[0] for pair in named),
        "unchecked": sum(pair.flaws[0] in VERDICT.measure(pair.before)[0].unchecked for pair in unnamed),
        "missed": sum(pair.flaws[0] not in VERDICT.measure(pair.before)[0].unchecked for pair in unnamed),
        "median_error": statistics.median(abs(predicted(pair) - pair.measured) for pair in named),
        "promised_again": sum(predicted(pair, pair.after) >= COSTLY_PCT for pair in costly),
        "free": len(free),
        "free_promised": sum(promised(pair.before) >= COSTLY_PCT for pair in free),
    }


def main():
    for name in SETS:
        found = pairs(name)
        print(f"{name}, report", score(found))
        for form, options in FORMS.items():
            print(f"{name}, {form}", score(replaced(found, exported(name, options))))


if __name__ == "__main__":
    main()
