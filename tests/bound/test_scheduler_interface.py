import csv
import io
import json

import pytest
from typer.testing import CliRunner

from sassline import api
from sassline.cli.main import application
from sassline.render import csv as render_csv
from sassline.run.decoding import decode
from tools.recorded import report_path


def report(*words):
    done = CliRunner().invoke(application(), ["report", *map(str, words)])
    assert done.exit_code == 0, done.output
    return done.stdout


def table(records, summary=False):
    return list(csv.DictReader(render_csv.table(list(map(decode, records)), summary)))


@pytest.fixture(scope="module")
def records():
    return {record["name"]: record for record in api.analyse(report_path("scaling-quick"))}


def test_the_api_gives_the_records_of_the_json(records):
    assert list(records.values()) == json.loads(report(report_path("scaling-quick"), "--format", "json"))["kernels"]


def test_a_scheduler_gets_the_class_from_one_pass_as_csv():
    rows = {
        row["name"]: row for row in csv.DictReader(io.StringIO(report(report_path("scaling-quick"), "--format", "csv")))
    }
    assert len(rows) == 11
    assert [rows[name]["class"] for name in ("copy_wide", "few_blocks", "pointer_chase")] == ["memory", "small", ""]
    assert (rows["few_blocks"]["fewest_sms"], rows["few_blocks"]["grid"]) == ("24", "24x1x1")
    assert rows["few_blocks"]["tensor_cores"] == rows["few_blocks"]["integer_ops_per_second"] == ""
    assert "cannot tell" in rows["pointer_chase"]["missing"]


def test_the_time_on_any_number_of_sms(records):
    few_blocks = records["few_blocks"]  # 24 blocks, each of which fills an SM's issue slots
    assert api.seconds_on(few_blocks, 132) == pytest.approx(few_blocks["seconds"])
    assert api.seconds_on(few_blocks, 12) == pytest.approx(2 * few_blocks["seconds"], rel=0.05)
    assert api.seconds_on({"bound": None}, 12) is None
    with pytest.raises(api.UserError, match="from 1 to 132"):
        api.seconds_on(few_blocks, 0)


@pytest.mark.parametrize("pct", [0, -5, float("nan"), float("inf")])
def test_a_senseless_slowdown_is_refused(pct):
    with pytest.raises(api.UserError, match="slowdown must be above 0"):
        api.analyse(report_path("scaling-quick"), slowdown_pct=pct)


def test_a_second_report_refines_only_the_launches_that_it_has():
    found = api.analyse(
        report_path("integer-basic"), kernels=["lcg32", "saxpy"], refine_with=report_path("integer-32sms")
    )
    assert {record["name"]: record["bound"]["basis"] for record in found} == {
        "lcg32": "two_reports",
        "saxpy": "counters",
    }


@pytest.mark.parametrize("second", ["scaling-quick", "integer-32sms"])
def test_a_second_report_that_refines_nothing_is_an_error(second):
    with pytest.raises(api.UserError, match="refines nothing"):
        api.analyse(report_path("scaling-quick"), refine_with=report_path(second))


@pytest.mark.parametrize("name", ["=1+1", "+cmd", "-2", "@SUM(A1)", " =1", "\t=1"])
def test_a_name_is_never_a_formula(records, name):
    for summary in (False, True):
        (row,) = table([{**records["copy_wide"], "name": name, "demangled_name": name}], summary)
        assert row["name"][0] == row["demangled_name"][0] == "'"


def test_a_template_name_stays_in_one_cell(records):
    name = 'void f<int, "a;b">(float*)'
    assert table([{**records["copy_wide"], "demangled_name": name}])[0]["demangled_name"] == name


def test_the_summary_weighs_by_time_and_gives_the_sms_that_suit_every_launch(records):
    as_one = {"name": "k", "demangled_name": "k()"}
    long, short = (
        {**records["hot_atomic"], **as_one, "seconds": 3.0},
        {**records["few_blocks"], **as_one, "seconds": 0.5},
    )
    one, other = api.summarise([short, records["copy_wide"], long, short])
    assert (one["launches"], one["total_seconds"], other["name"]) == (3, 4.0, "copy_wide")
    assert (one["class"], one["class_share_pct"], one["unit"], one["fewest_sms"]) == ("memory", 75, "l2_slice", 24)


def test_the_summary_is_unknown_where_one_launch_is(records):
    (row,) = table([records["copy_wide"], {**records["copy_wide"], "bound": None, "seconds": None}], summary=True)
    assert row["launches"] == "2"
    assert row["fewest_sms"] == row["fewest_sms_high"] == row["total_seconds"] == ""
