"""The verdict's savings, against the time that an H100 saved when each change was made."""

from collections import defaultdict
from itertools import pairwise
from statistics import median

import pytest

from sassline_core.advice import verdict
from sassline_core.advice.kinds import KINDS
from sassline_core.host.registry import ROOFLINE, VERDICT
from sassline_core.sass.listing import Listing
from support import edited
from tools.recorded import WORKLOADS, launch, launches
from tools.score.verdict import SETS, Pair, changes, pairs, planted, predicted, promised, score

FIXES = {pair.name: pair for pair in pairs("fixes")}
FREE = ("busy", "bucket", "tile", "quads")


@pytest.mark.parametrize("name", [name for name in FIXES if name not in FREE])
def test_the_planted_flaw_comes_first_at_its_saving_and_goes_when_fixed(name):
    pair = FIXES[name]
    first = changes(pair.before)[0]
    assert first.cause in pair.flaws
    assert first.saves_pct == pytest.approx(pair.measured, abs=9)
    assert first.saves_pct_range[0] <= pair.measured <= first.saves_pct_range[1]
    assert predicted(pair, pair.after) < 5


@pytest.mark.parametrize("name", FREE)
def test_a_flaw_behind_another_limit_is_promised_nothing(name):
    outcome = VERDICT.run(FIXES[name].before)
    assert FIXES[name].measured < 3
    assert outcome.result.changes == ()
    assert ("Nothing is worth changing" in outcome.view.findings[0].text) == (name == "busy")
    assert name == "busy" or FIXES[name].flaws[0] in outcome.result.harmless


@pytest.mark.parametrize(("name", "first", "error"), [(SETS[0], 62, 3.4), (SETS[1], 14, 2.2), (SETS[2], 27, 2.5)])
def test_each_set_keeps_its_score(name, first, error):
    found = score(pairs(name))
    assert found["first"] >= first
    assert found["median_error"] <= error
    assert found["in_range"] >= 0.7 * found["costly"]


def test_each_cause_keeps_its_score():
    errors = defaultdict(list)
    for pair in (pair for name in SETS for pair in pairs(name) if pair.measured >= 10):
        errors[pair.flaws[0]].append(abs(predicted(pair) - pair.measured))
    assert len(errors) > 10
    assert {cause for cause, each in errors.items() if len(each) > 2 and median(each) > 8} <= {
        "division",
        "emulated_mma",
    }


@pytest.mark.parametrize(
    ("report", "name", "cause", "marked"),
    [
        ("fixes", "transpose", "uncoalesced", "out[x * SIDE + y]"),
        ("fixes", "rows", "bank_conflicts", "sum += rows[threadIdx.x][i]"),
        ("fixes", "total", "atomic_contention", "atomicAdd(total, in[TID])"),
        ("fixes", "modulus", "division", "% (m + i)"),
        ("fixes", "literal", "double_precision", "0.99 + 0.01"),
        ("integer-advice", "division", "division", "base"),
        ("integer-advice", "wide_index", "wide_indices", "at"),
        ("integer-advice", "bit_counts", "bit_counts", "__popc(w[i])"),
        ("integer-advice", "addresses", "addressing", "row"),
    ],
)
def test_the_source_line_is_the_flaws_own(report, name, cause, marked):
    pair = Pair(name, [cause], launch(report, f"{name}_before"), launch(report, f"{name}_after"))
    change = planted(pair, pair.before)
    assert change == changes(pair.before)[0]
    assert change.saves_pct_range[0] <= pair.measured <= change.saves_pct_range[1]
    lines = (WORKLOADS / change.source.file.rpartition("/")[2]).read_text().splitlines()
    assert marked in lines[change.source.line - 1]


def test_fp32_matrix_work_is_sent_to_the_tensor_cores_and_other_fp32_work_is_not():
    change = changes(launch("ladder-pairs", "similarities"))[0]
    assert (change.cause, change.alters_precision) == ("tensor_cores", True)
    assert "TF32" in change.advice
    assert "precision" in change.advice
    assert not changes(launch("fixes", "busy_after"))


def test_kernels_at_a_roof_are_promised_nothing_and_tuned_ones_little():
    tuned = [launches(f"ladder-{name}")[-1] for name in ("attention", "triton-attention", "convolution")]
    peaks = [found for found in launches("integer") if found.name in ("lcg32", "lcg64", "saxpy", "transpose")]
    assert len(peaks) == 4
    assert max(map(promised, peaks)) == 0 and max(map(promised, tuned)) < 10


@pytest.mark.parametrize(
    "report", [*SETS, "occupancy-random", "libraries", "triton", "mma", "scaling-quick", "integer-basic"]
)
def test_every_change_is_well_formed(report):
    for found in launches(report):
        for before, after in pairwise(changes(found)):
            yields = KINDS[after.cause].is_rewrite or after.alters_precision
            assert before.saves_pct >= after.saves_pct * (0.4 * 0.75 if yields else 1)
        for change in changes(found):
            assert 0 <= change.saves_pct_range[0] <= change.saves_pct <= change.saves_pct_range[1] < 100
            assert change.saves_pct >= 5
            assert len(change.advice) < 240


def test_a_tuned_fp32_product_is_estimated_as_the_librarys_tf32_one():
    """Ours is at half the FP32 roof, and cuBLAS's at three quarters. TF32 runs at half the rate of cuBLAS's FP16."""
    ours = launch("ladder-pairs", "similarities")
    seconds, ops = ours.seconds * 2 / 3, ROOFLINE.run(ours).result.ops_per_second * ours.seconds
    change = changes(edited(ours, {"gpu__time_duration.sum": seconds * 1e9}))[0]
    least, most = change.saves_pct_range
    assert (change.cause, change.form, change.alters_precision) == ("tensor_cores", "tf32_library", True)
    assert least <= 100 * (1 - 2 * launches("libraries")[1].seconds * ops / (2 * 2048**3) / seconds) <= most


def test_sites_with_an_equal_share_of_the_flaw_are_in_code_order():
    listing = Listing(90, range(0, 64, 16), ["NOP"] * 4)
    assert [site.pc for site in verdict._sites(listing, {3: 1.0, 2: 5.0, 0: 1.0, 1: 1.0})] == [32, 0, 16, 48]
