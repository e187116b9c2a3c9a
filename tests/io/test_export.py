"""ncu's raw CSV gives the results of the report that it came from, but for what needs the code."""

import csv
import io
import lzma
import math
import re

import pytest

from sassline import api
from sassline.errors import UserError
from sassline.inputs import cells
from sassline.inputs.cpp_names import function_of_mangled
from sassline.inputs.reader import open_source
from sassline.run.results import analyse_launch, record
from sassline_core.hardware import metrics
from support import edited
from tools import toolchain
from tools.recorded import FIXTURES, launches, report_path

LIVE = FIXTURES / "reports" / "nvtx.csv.xz"
CLEAN = lzma.decompress((FIXTURES / "reports" / "kinds-variety.csv.xz").read_bytes()).decode()
ROWS = list(csv.reader(CLEAN.splitlines()))
FIGURES = ("name", "seconds", "grid", "device", "sms", "clock_hz", "occupancy", "bound", "mma", "integer")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "export.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}")
    else:
        yield path, value


def figures(records, keys=FIGURES):
    return dict(leaves([{key: found[key] for key in keys} for found in records]))


def without_code(report):
    hidden = {metric.name: None for metric in (metrics.WARPS_BY_PC, metrics.THREADS_BY_PC)}
    return [record(analyse_launch(edited(launch, hidden))) for launch in launches(report)]


def near(expected, rel):
    return {path: pytest.approx(v, rel=rel) if isinstance(v, float) else v for path, v in expected.items()}


def test_an_export_gives_the_figures_of_its_report(saved):
    assert figures(api.analyse(saved(CLEAN))) == near(figures(without_code("kinds-variety")), 0.01)


def written(rows, change=lambda cell: cell, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([list(map(change, row)) for row in rows])
    return text.getvalue()


def as_number(spell):
    return lambda cell: spell(float(cell)) if re.fullmatch(r"\d+(\.\d+)?", cell) and len(cell) < 16 else cell


SAVED = {
    "by a spreadsheet": written(ROWS, as_number(lambda number: f"{number:.15g}")).encode("utf-8-sig"),
    "in German": written(ROWS, as_number(lambda number: f"{number:.15g}".replace(".", ",")), delimiter=";"),
    "with thousands": written(ROWS, as_number(lambda number: f"{number:,.15g}")),
    "by pandas": written(
        [[at - 1 if at else "", *row] for at, row in enumerate(ROWS)], lambda c: as_number(str)(str(c))
    ),
    "by PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "with tabs, sorted and reordered": written([row[::-1] for row in ROWS[:2] + ROWS[:1:-1]], delimiter="\t"),
    "amid a program's output": f'==PROF== Connected\n"a, b\n1,2,3\nno line end{CLEAN}1,2,3\n"done\n',
}


@pytest.mark.parametrize("way", SAVED)
def test_it_reads_alike_however_it_was_saved(saved, way):
    assert figures(api.analyse(saved(SAVED[way]))) == figures(api.analyse(saved(CLEAN)))


def test_a_live_export_has_the_ranges_of_a_report():
    exported, recorded = (open_source(path).origins for path in (LIVE, report_path("nvtx")))
    assert [(one.name, one.nvtx) for one in exported] == [(one.name, one.nvtx) for one in recorded]
    assert api.analyse(LIVE)[0]["seconds"] == 2368e-9


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (written(ROWS[:1] + ROWS[2:]), "the row of units"),
        (written(ROWS[:2]), "no profiled launches"),
        (CLEAN + CLEAN, "line 6 starts a second export"),
        (written(ROWS + ROWS[-1:]), "line 6 repeats the ID 2"),
        (CLEAN[:-3], "left out line 5"),
        (CLEAN[:-5000], "left out line 5"),
        ('ID,Kernel Name,gpu__time_duration.sum\n,,us\n0,k,"1,024"\n', "line 3: 1,024 may have decimals or thousands"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named(saved, content, cause):
    with pytest.raises(UserError, match=cause):
        api.analyse(saved(content))


@pytest.mark.parametrize(
    ("cell", "unit", "mark", "expected"),
    [
        ("6.304000", "usecond", ",", 6304),  # ncu keeps the point of a scaled value in any locale
        ("6.304", "ns", ",", 6304),
        ("6.304", "us", ".", 6304),
        ("2", "second", ".", 2 * 10**9),
        ("172.020.304.568,53", "byte/s", ",", 172020304568.53),
        ("172\u202f020\u202f304,5", "byte/s", ",", 172020304.5),
        ("1,98,000", "", ".", 198000),
        ("68.608000", "Kbyte/block", ".", 68608),
        ("1.98", "cycle/nsecond", ".", 1.98e9),
        ("32.77 (0: 32.77)", "Kbyte", ".", 32768),
        ("1.98", "Ghz", ".", 1.98e9),
        ("1.72E+11", "byte/s", ".", 1.72e11),
        ("3", "sector/us", ".", 3e6),
        ("132", "SM", ".", 132),
        ("CachePreferNone", "", ".", "CachePreferNone"),
    ],
)
def test_a_cell_is_in_the_units_of_a_report(cell, unit, mark, expected):
    assert cells.values(cell, unit, mark).total == expected


@pytest.mark.parametrize("cell", ["", "n/a", "no data", "#VALUE!", "1,2,3", "0.000002"])
def test_a_cell_without_a_usable_number_is_unknown(cell):
    assert cells.values(cell, "s", ".") is None


def test_a_failed_collection_stays_nan():
    assert math.isnan(cells.values("nan", "us", ".").as_double())


def test_the_function_of_a_mangled_name():
    for launch in launches("kinds-variety") + launches("integer-basic"):
        assert function_of_mangled(launch.origin.mangled_name) == launch.name


@pytest.mark.tools
@pytest.mark.parametrize("version", toolchain.NCU_VERSIONS)
@pytest.mark.parametrize("report", ["kinds-variety", "kinds-graph"])
@pytest.mark.parametrize(
    "options",
    [
        "--print-units auto",
        "--print-units base --print-fp --print-metric-instances values",
        "--print-kernel-base mangled",
    ],
)
def test_every_ncus_export(saved, tmp_path, version, report, options):
    words = (toolchain.ncu(version), "--import", report_path(report), "--page", "raw", "--csv", *options.split())
    exported = api.analyse(saved(toolchain.run(*words, env=toolchain.scratch_environment(tmp_path))))
    recorded = api.analyse(report_path(report))
    keys = ("name", "index", "process", "workload", "seconds", "device", "sms", "clock_hz")
    assert figures(exported, keys) == near(figures(recorded, keys), 1e-5)
    for ours, theirs in zip(exported, recorded, strict=True):
        assert ours["bound"]["loads_pct"] == pytest.approx(theirs["bound"]["loads_pct"], abs=1)
        assert ours["grid"] == theirs["grid"]
