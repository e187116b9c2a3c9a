"""The results of `sassline.api`: a verdict in IPython, and plain data everywhere else."""

import copy
import io
import json
import pickle
from types import SimpleNamespace

import pytest

from sassline import api
from tools.recorded import report_path


def shown(result):
    """IPython's printer has these two methods."""
    out = io.StringIO()
    result._repr_pretty_(SimpleNamespace(text=out.write, pretty=lambda data: out.write(repr(data))), False)
    return out.getvalue()


def test_results_show_a_verdict_and_stay_plain_data():
    before, after = report_path("demo-before"), report_path("demo-after")
    launches = api.analyse(before)
    for result, said in (
        (launches, "demo.cu:9"),
        (launches[0], "demo.cu:9"),
        (api.brief(launches), "Go on"),
        (api.application(launches), "demo.cu:9"),
        (api.diff(before, after), "now gone"),
        (api.check(before, baseline=after, max_slowdown=5), "check: failed"),
    ):
        assert said in shown(result) and len(shown(result).splitlines()) <= 31
        data = json.loads(json.dumps(result))
        assert result == data == copy.deepcopy(result) and repr(result) == repr(data)
        assert pickle.loads(pickle.dumps(result)) == data and b"sassline." not in pickle.dumps(result)


def test_jupyter_gets_no_colour_and_no_output_on_the_side(monkeypatch):
    result = api.diff(report_path("demo-before"), report_path("demo-after"))
    elsewhere = shown(result)
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert shown(result) == elsewhere and "\x1b" not in elsewhere


def test_a_name_stays_text_and_an_edited_result_still_shows():
    (launch,) = api.analyse(report_path("demo-before"))
    launch["name"] = launch["short_name"] = "[red]<b>\x1b[2J"
    assert shown(launch).startswith(r"[red]<b>\x1b[2J: 311 us")
    launch.clear()
    assert shown(launch) == "{}"


@pytest.mark.parametrize("report", ["torch-graph", "top-first"])
def test_the_program_view_is_that_of_the_command(sassline, report):
    whole = sassline("report", report_path(report), "--format", "json").json["application"]
    assert api.application(api.analyse(report_path(report))) == whole


@pytest.mark.parametrize("function", [api.brief, api.application, api.summarise])
def test_what_is_no_launch_is_named(function):
    with pytest.raises(api.UserError, match=r"api\.analyse\('a\.ncu-rep'\)"):
        function("a.ncu-rep")
    with pytest.raises(api.UserError, match="one of the records"):
        function([{"name": "a"}])
