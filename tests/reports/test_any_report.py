"""Every recorded report, and a launch with any of its metrics lost, gives valid JSON and a page."""

import io
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sassline.render import html, terminal
from sassline.render.json import document
from sassline.render.overviews.program import Program
from sassline.render.overviews.rooflines import by_integer_ops
from sassline.render.screens.launch import screens
from sassline.render.screens.program import launch_table, overview
from sassline.run import code_rows
from sassline.run.packed import Packed, pack
from sassline.run.results import analyse_launch
from support import edited
from tools.recorded import FIXTURES, launch, launches

# The one with the most code has the benchmark.
REPORTS = sorted({path.name.partition(".")[0] for path in FIXTURES.glob("reports/*.ncu-rep.xz")} - {"long-code"})
_LAUNCHES_OF_EACH = 4


def leaves(value):
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def without_text(rows):
    """A Triton kernel's own source says `None` and `inf`."""
    return tuple(row._replace(text=row.text and "source") for row in rows)


def check(found):
    kernels = [replace(analyse_launch(one), hot_lines=without_text(code_rows.hot_lines(one))) for one in found]
    for kernel in kernels:
        for key, view in kernel.views.items():
            assert getattr(kernel, key) is not None or kernel.gaps(key)
            assert all(math.isfinite(leaf) for leaf in leaves([getattr(kernel, key), view]) if isinstance(leaf, float))
    console = terminal.console_for(io.StringIO())
    printed = [screens(console, kernels[:1], details) for details in (False, True)]
    printed += [overview(console, kernels), launch_table(console, kernels), document(kernels, [], summary=True)]
    for text in (html.page(kernels), *map("".join, printed)):
        assert not re.search(r"\b(nan|inf|None(?! of))\b", text)
    return kernels


@pytest.mark.parametrize("report", REPORTS)
def test_every_recorded_report(report):
    found = launches(report)
    kernels = check(found[:: math.ceil(len(found) / _LAUNCHES_OF_EACH)])
    for chart in by_integer_ops(Program.of(kernels)).values():
        if chart.lines:
            highest = max(rate for roof in chart.lines for _, rate in roof.spots)
            assert all(point.spot[1] <= 1.02 * highest for point in chart.points)


ORIGINAL = launch("triton", "product")
COLLECTED = sorted(name for name in ORIGINAL.action.metric_names() if not name.startswith(("sassline", "device__")))
FAMILIES = sorted({re.split(r"[._]+", name)[0] for name in COLLECTED})


@settings(max_examples=30)
@given(st.sets(st.sampled_from(COLLECTED), max_size=12), st.sets(st.sampled_from(FAMILIES), max_size=3), st.booleans())
def test_a_failed_collection(names, families, absent):
    """ncu leaves NaN where a counter failed. Counts by instruction or opcode are whole or absent."""
    lost = [name for name in COLLECTED if name in names or name.startswith(tuple(families))]
    instanced = {name for name in lost if ORIGINAL.action.metric_by_name(name).num_instances()}
    check([edited(ORIGINAL, {name: None if absent or name in instanced else math.nan for name in lost})])


def test_the_page_unpacks_a_launch_without_a_view_only_once(monkeypatch):
    monkeypatch.setattr("sassline.render.page.views.MOST_VIEWS", 1)
    one, unpacked = analyse_launch(launch("integer", "lcg32")), Counter()

    def counted(result):
        unpacked[result.index] += 1
        return result

    html.page(Packed([pack(replace(one, index=index)) for index in range(5)], counted))
    assert sorted(unpacked.values())[:4] == [1] * 4
