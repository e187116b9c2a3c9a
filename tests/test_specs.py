"""Specs and figure tables name values by key, and nothing else would notice one that no analysis produces."""

import functools
import re

import pytest

from sassline.pack.generate import pack_files
from sassline.pack.specs import SECTIONS
from sassline.pack.specs.model import Bars
from sassline.run.figures import FIGURES
from sassline.run.results import analyse_launch, record
from sassline_core.host.registry import ANALYSES
from tools.recorded import launches

REPORTS = ("integer", "occupancy", "mma")
every_section = pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.analysis.key)


@functools.cache
def recorded():
    return [launch for report in REPORTS for launch in launches(report)]


@every_section
def test_every_key_in_a_spec_is_produced_by_its_analysis(section):
    values, series, columns = set(), set(), set()
    for launch in recorded():
        outcome = section.analysis.run(launch)
        values |= {key for key, value in outcome.view.values.items() if value is not None}
        series |= {key for key, bars in outcome.view.series.items() if bars}
        if section.analysis.columns and outcome.result is not None:
            columns |= section.analysis.columns(launch).keys()
    assert not (values & series or values & columns or series & columns), "these would share one metric"
    assert {figure.header.metric for figure in section.header} - values == set()
    assert section.analysis.column_labels.keys() - columns == set()
    for chart in (chart for page in section.pages for chart in page.charts):
        if isinstance(chart, Bars):
            assert chart.key in series
        else:
            drawn = (*chart.roofs, *chart.points)
            assert {chart.clock, *(item.work for item in drawn), *(item.traffic for item in drawn)} - values == set()


def paths(value, path=""):
    """Of everything in a record, with `[]` for the items of a list."""
    items = value.items() if isinstance(value, dict) else ()
    for key, item in items:
        yield path + key
        for each in item if isinstance(item, list) else ():
            yield from paths(each, f"{path}{key}[].")
        yield from paths(item, f"{path}{key}.")


def test_the_figure_table_has_every_field_and_no_other():
    found = {path for launch in recorded() for path in paths(record(analyse_launch(launch)))}
    found |= {"hot_lines", "instructions"}
    for figure in FIGURES:
        pattern = re.compile(re.escape(figure.path).replace(r"\*", r"\w+"))
        assert any(map(pattern.fullmatch, found)), figure.path
    fields = {path for path in found if path.count(".") == (path.partition(".")[0] in ANALYSES)}
    described = {".".join(figure.path.replace("[]", "").split(".")[:n]) for figure in FIGURES for n in (1, 2)}
    assert fields - described == set(), "give each a row in its figures.py, and run `make generate`"


def test_no_two_sections_share_a_display_name():
    names = [line for file in pack_files() for line in file.text.splitlines() if line.startswith("DisplayName:")]
    assert len(names) == len(set(names)) >= len(SECTIONS)
