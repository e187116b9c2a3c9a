"""A launch's JSON reads back into the records that it was written from."""

import json
import lzma
from dataclasses import replace
from pathlib import Path

import pytest

from sassline.errors import UserError
from sassline.run import code_rows
from sassline.run.decoding import decode
from sassline.run.packed import PackedLaunch
from sassline.run.results import LaunchResult, analyse_launch, record
from sassline_core.present.figures import value_at
from tools.recorded import launch, launches


def saved_launches(name):
    return json.loads(lzma.decompress((Path(__file__).parents[2] / "fixtures" / name).read_bytes()))["kernels"]


@pytest.mark.parametrize("report", ["application", "mma-mixed", "mma", "kinds-range", "integer-basic", "occupancy"])
def test_what_is_written_reads_back_the_same(report):
    for each in launches(report):
        result = replace(analyse_launch(each), hot_lines=code_rows.hot_lines(each) or None)
        saved = json.loads(json.dumps(record(result)))
        read = decode(saved)
        assert record(read) == saved
        assert (read.occupancy, read.bound, read.grid, read.nvtx) == (
            result.occupancy,
            result.bound,
            result.grid,
            result.nvtx,
        )


def test_the_first_releases_json_has_its_figures_and_the_later_ones_are_unknown():
    first, _ = map(decode, saved_launches("first-report.json.xz"))
    assert (first.name, first.grid, first.seconds) == ("mix", (1056, 1, 1), 4.448e-06)
    assert (first.bound.class_, first.integer.ops["data"]["int32"]) == ("small", 34603008)
    assert first.bound.slowdown[8] == pytest.approx(9.54, abs=0.01)
    assert first.verdict is first.roofline is first.sms is first.bound.pressure is None
    assert first.integer.memory["dram"].ops_per_byte is None and first.integer.ops_by_role == {}


def test_a_verdict_that_an_earlier_release_saved_keeps_its_changes():
    transpose, *others = map(decode, saved_launches("report-0.2.json.xz"))
    change = transpose.verdict.changes[0]
    assert (change.cause, round(change.saves_pct), change.source.line) == ("uncoalesced", 84, 9)
    assert transpose.origin is None and others[0].mma.forms[0].possible_inputs


def test_a_name_and_a_time_suffice_and_a_later_releases_fields_are_passed_over():
    assert decode({"name": "k", "seconds": 1, "of_tomorrow": [1], "views": 1}) == LaunchResult("k", seconds=1)


@pytest.mark.parametrize(
    ("saved", "path"),
    [
        ({"seconds": "1"}, "seconds"),
        ({"seconds": -1}, "seconds"),
        ({"seconds": float("nan")}, "seconds"),
        ({"sms": True}, "sms"),
        ({"grid": [1, None]}, "grid"),
        ({"bound": []}, "bound"),
        ({"bound": {"class": 1}}, "bound.class"),
        ({"bound": {"fewest_sms_range": [1]}}, "bound.fewest_sms_range"),
        ({"bound": {"slowdown": {"x": 1}}}, "bound.slowdown"),
        ({"integer": {"ops": {"data": {"int32": "7"}}}}, "integer.ops.data.int32"),
        ({"verdict": {"changes": [], "harmless": []}}, "verdict.unchecked"),
    ],
)
def test_damage_is_named(saved, path):
    with pytest.raises(UserError, match=f"bad `{path}`"):
        decode(saved)


def test_a_packed_launch_unpacks_with_its_edited_identity():
    result = analyse_launch(launch("integer", "lcg32"))
    packed = replace(PackedLaunch.of(result), short_name="other")
    assert packed.analyses == 6 and packed.unpack() == replace(result, short_name="other", views={})


def test_a_misspelt_path_of_a_figure_is_an_error():
    result = analyse_launch(launch("integer", "lcg32"))
    assert value_at(result, "bound.class") == "compute" and value_at(LaunchResult(), "bound.class") is None
    with pytest.raises(AttributeError):
        value_at(result, "bound.clas")
