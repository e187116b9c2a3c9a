"""Reports without counts by instruction, against the time that an H100 saved and against the whole report."""

import functools

import pytest

from sassline.inputs.listed import ListedAction, Values
from sassline_core.hardware import metrics
from sassline_core.hardware.occupancy.counters import BLOCK_CYCLES
from sassline_core.host.registry import ROOFLINE, VERDICT
from sassline_core.launch import accesses
from sassline_core.launch.launch import Launch
from support import edited
from tools.recorded import launch, launches
from tools.score.exports import exported, replaced, score
from tools.score.verdict import SETS, changes, pairs


@functools.cache
def totals(found, opcodes=False):
    """What an export keeps of a launch."""
    kept = {name: Values(found.action.metric_by_name(name).value()) for name in found.action.metric_names()}
    for metric in (metrics.WARPS_BY_OPCODE, metrics.THREADS_BY_OPCODE) if opcodes else ():
        kept[metric.name] = Values.by_name(found.counts_by_name(metric))
    return Launch(ListedAction(found.origin, kept))


def verdict(found):
    return VERDICT.run(found).result


def causes(found):
    return [change.cause for change in changes(found)]


@pytest.mark.parametrize("opcodes", [False, True])
@pytest.mark.parametrize("name", ["transpose", "field", "rows", "spill", "branch", "literal"])
def test_a_flaw_comes_first_at_its_saving_and_goes_when_fixed(name, opcodes):
    pair = next(pair for pair in pairs("fixes") if pair.name == name)
    first = changes(totals(pair.before, opcodes))[0]
    assert first.cause in pair.flaws and first.source is None and not first.sites
    assert first.saves_pct == pytest.approx(pair.measured, abs=10)
    assert first.cause not in causes(totals(pair.after, opcodes))


@pytest.mark.parametrize(("name", "cause"), [("tile", "bank_conflicts"), ("quads", "uncoalesced")])
def test_a_flaw_behind_another_limit_is_harmless_and_the_rest_stays_open(name, cause):
    found = verdict(totals(launch("fixes", f"{name}_before")))
    assert not found.changes and cause in found.harmless
    assert {"narrow_accesses", "addressing"} <= set(found.unchecked)


def test_predicated_lanes_are_not_called_divergence():
    found = totals(launch("fixes-training", "ratios_after"))
    assert "divergence" not in causes(found) and "divergence" in verdict(found).unchecked


@pytest.mark.parametrize(
    ("report", "name", "cause"),
    [
        ("integer-advice", "bit_counts_before", "bit_counts"),
        ("fixes-training", "sines_before", "double_precision"),
    ],
)
def test_what_takes_opcodes_is_unchecked_without_them(report, name, cause):
    assert cause in verdict(totals(launch(report, name))).unchecked
    assert causes(totals(launch(report, name), True))[0] == cause


def test_shared_atomics_are_not_called_bank_conflicts():
    assert "bank_conflicts" not in causes(totals(launch("fixes-training", "weights_before"), True))


def test_tuned_products_are_promised_nothing():
    tuned = [found for found in launches("libraries") if found.name.startswith(("nvjet", "sm90_xmma"))]
    assert [causes(totals(found)) for found in tuned] == [[]] * 3


def test_the_hardwares_counters_show_conflicts_but_not_the_ideal_sectors():
    whole = totals(launch("fixes", "rows_before"))
    _, sectors, _, _, wavefronts, ideal = map(whole.need, accesses.METRICS)
    counters = {f"l1tex__t_sectors_pipe_lsu_mem_{s}_op_{op}.sum": 0 for s in ("global", "local") for op in ("ld", "st")}
    counters["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"] = sectors
    counters["l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"] = wavefronts
    counters["l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"] = wavefronts - ideal
    found = verdict(edited(whole, {metric.name: None for metric in accesses.METRICS} | counters))
    assert found.first.cause == "bank_conflicts"
    assert found.first.saves_pct == pytest.approx(changes(whole)[0].saves_pct, abs=1)
    assert "uncoalesced" in found.unchecked and "local_memory" not in found.unchecked


def test_uncounted_blocks_leave_uneven_warps_unchecked_only_where_they_could_matter():
    def unchecked(found):
        return verdict(edited(found, {BLOCK_CYCLES.name: None})).unchecked

    assert unchecked(launch("occupancy", "uneven_warps")) == ("uneven_warps",)
    assert not any(unchecked(launch("fixes", f"{name}_before")) for name in ("busy", "bucket", "tile", "quads"))


@pytest.mark.parametrize("report", ["fixes", "ladder-pairs", "mma-triton", "integer"])
def test_the_main_work_is_the_reports_or_unknown(report):
    for whole in launches(report):
        expected, found = (ROOFLINE.run(each).result for each in (whole, totals(whole, True)))
        if found:
            assert found.work == expected.work and found.roof_pct == pytest.approx(expected.roof_pct, rel=0.01)
        else:
            assert expected.work == "integer" or expected.roof_pct < 10


@pytest.mark.tools
@pytest.mark.parametrize("name", SETS)
def test_ncus_own_exports_meet_the_targets(name):
    found = score(replaced(pairs(name), exported(name)))
    assert found["first"] + found["unchecked"] >= 0.85 * found["costly"]
    assert found["median_error"] < 10
    assert found["promised_again"] == 0
