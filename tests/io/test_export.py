"""ncu's CSV gives the results of the report that it came from, but for what needs the code."""

import csv
import io
import lzma
import math
import re

import pytest

from sassline import api
from sassline.errors import UserError
from sassline.inputs.binaries.symbols import function_name
from sassline.inputs.cpp_names import untagged
from sassline.inputs.export import cells, labels
from sassline.inputs.reader import holds_measurements, open_source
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


def as_the_gui_does(cell):
    return f"{int(cell):,} {{3}}" if cell.isdigit() else cell


LEADING = ROWS[0].index("CC") + 1
COLUMNS = list(enumerate(zip(*ROWS[:2], strict=True)))[LEADING:]
GUI = [
    [
        "ID",
        "Function Name",
        "Original Demangled Name",
        *(f"{name} [{unit}]" if unit else name for _, (name, unit) in COLUMNS),
    ],
    *([row[0], "f", row[4], *map(as_the_gui_does, row[LEADING:])] for row in ROWS[2:]),
]
LONG = [
    [*ROWS[0][:LEADING], "Section Name", "Metric Name", "Metric Unit", "Metric Value"],
    *(
        [*row[:LEADING], "Command line profiler metrics", name, unit, row[at]]
        for row in ROWS[2:]
        for at, (name, unit) in COLUMNS
    ),
]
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
    "with output among its lines": "".join(f'1,2,3\nsay "a\nstep 3, {line}7\n' for line in CLEAN.splitlines()),
    "after much output": "Kernel name: poi_fused__to_copy\nID,1\n" + "loss 0.25\n" * 200_000 + CLEAN,
    "by the GUI": written(GUI),
    "by the GUI, transposed": written([*zip(*GUI, strict=True), ["group:a", "x,\ngpu__time_duration.avg,y"]]),
    "a value to a line": written(LONG, quoting=csv.QUOTE_ALL),
    "a value to a line, sorted by metric": written([LONG[0], *sorted(LONG[1:], key=lambda row: row[-3])]),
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
        (written(LONG, quoting=csv.QUOTE_ALL)[:-4], f"left out line {len(LONG)}"),
        (written(LONG + LONG), "starts a second export"),
        (written([row[:-2] + row[-1:] for row in LONG]), "Metric Unit is missing"),
        (written(ROWS).replace("\n1,", "\nstep 3 ... 1,"), "left out line 4"),
        (written(ROWS, lambda cell: re.sub(r"^(\d+)\.(\d{3})(\d{3})$", r"\1.\2.\3", cell)), "a spreadsheet"),
        ("ID;Kernel Name;gpu__time_duration.sum\n;;us\n0;k;42.112.000\n", "line 3: 42.112.000 us is no time"),
        ("ID,Kernel Name,gpu__time_duration.sum\n,,ns\n0,k,-5\n", "cannot be -5 ns"),
        ("ID,Kernel Name,launch__registers_per_thread\n,,register/thread\n0,k,256\n", "cannot be 256"),
    ],
    ids=range(15),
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
        ("73.73", "Kbyte/block", ".", 72 * 1024),
        ("4,512 {257}", "", ".", 4512),
        ("1.98", "Ghz", ".", 1.98e9),
        ("1.72E+11", "byte/s", ".", 1.72e11),
        ("3", "sector/us", ".", 3e6),
        ("132", "SM", ".", 132),
        ("CachePreferNone", "", ".", "CachePreferNone"),
    ],
)
def test_a_cell_is_in_the_units_of_a_report(cell, unit, mark, expected):
    assert cells.values(cell, unit, mark).total == expected


@pytest.mark.parametrize("cell", ["", "n/a", "no data", "#VALUE!", "1,2,3", "0.000002", "0.02", "{449}"])
def test_a_cell_without_a_usable_number_is_unknown(cell):
    assert cells.values(cell, "s", ".") is None


@pytest.mark.parametrize(
    ("unit", "cell", "seconds"),
    [("nsecond", "2,368", 2368e-9), ("ns", "2.368", 2368e-9), ("us", "2,368", 2368e-6), ("us", "2,37", 2370e-9)],
)
def test_a_time_that_is_the_only_metric_is_read_in_any_locale(saved, unit, cell, seconds):
    table = [LONG[0], [*LONG[1][:-3], "gpu__time_duration.sum", unit, cell]]
    assert api.analyse(saved(written(table, quoting=csv.QUOTE_ALL)))[0]["seconds"] == pytest.approx(seconds)


def test_the_leading_columns_stand_in_for_metrics(saved):
    table = [[*row[:LEADING], row[ROWS[0].index("gpu__time_duration.sum")]] for row in ROWS]
    keys = ("name", "seconds", "grid", "block", "compute_capability")
    assert figures(api.analyse(saved(written(table))), keys) == figures(api.analyse(report_path("kinds-variety")), keys)


@pytest.mark.parametrize(("grid", "waves", "sms"), [(16384, "15.52", 132), (264, "0.25", None), (1, "0.00", None)])
def test_the_sm_count_follows_from_the_waves_only_if_one_fits(saved, grid, waves, sms):
    values = [("Launch Statistics", "Waves Per SM", waves), ("Occupancy", "Block Limit Warps", 8)]
    values += [("Occupancy", f"Block Limit {limit}", 32) for limit in ("SM", "Registers", "Shared Mem")]
    table = [[0, "k", f"({grid}, 1, 1)", section, label, "", value] for section, label, value in values]
    assert api.analyse(saved(written([["ID", "Kernel Name", "Grid Size", *LONG[0][-4:]], *table])))[0]["sms"] == sms


def test_numbas_kernel_has_its_name_and_not_its_tag(saved):
    demangled = "cudapy::__main__::blur_241[abi:v1][abi:cw51cXT_3d](Array<float, 2, C, mutable, aligned>)"
    assert untagged("cw51cXT_3d]", demangled) == "blur_241"
    for printed in demangled, "_ZN6cudapy8__main__8blur_241B2v1B10cw51cXT_3dE5ArrayIfLi2E1C7mutable7alignedE":
        launch = api.analyse(saved(written([["Kernel Name", "gpu__time_duration.sum"], ["", "ns"], [printed, "9"]])))[0]
        assert launch["name"] == launch["short_name"] == "blur_241"


def test_a_report_names_a_tagged_kernel_so_too(tmp_path):
    tagged = report_path("markup").read_bytes().replace(b"\x32\x06markup", b"\x32\x06cw51c]")
    tagged = tagged.replace(b"void markup<b>(", b"blur[abi:cw51](")
    (report := tmp_path / "tagged.ncu-rep").write_bytes(tagged)
    assert api.analyse(report, kernels=["blur"])[0]["name"] == "blur"


def test_an_export_after_much_output_is_not_written_over(saved):
    assert holds_measurements(saved(SAVED["after much output"]))


def test_a_failed_collection_stays_nan():
    assert math.isnan(cells.values("nan", "us", ".").as_double())


def test_the_function_of_a_mangled_name():
    for launch in launches("kinds-variety") + launches("integer-basic"):
        assert function_name(launch.origin.mangled_name) == launch.name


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


def exported_by(version, report, options, folder):
    words = (toolchain.ncu(version), "--import", report, "--csv", *options.split())
    return toolchain.run(*words, env=toolchain.scratch_environment(folder))


@pytest.mark.tools
@pytest.mark.parametrize("version", ["2023.2", "2026.1"])
@pytest.mark.parametrize("options", ["", "--print-details all", "--print-details all --print-metric-name name"])
def test_the_details_page_gives_the_times_classes_and_occupancy_of_its_report(saved, tmp_path, version, options):
    report = report_path("occupancy-basic")
    exported, recorded = api.analyse(saved(exported_by(version, report, options, tmp_path))), api.analyse(report)
    keys = ("name", "index", "process", "grid", "block", "compute_capability", "sms")
    assert figures(exported, keys) == figures(recorded, keys)
    for ours, theirs in zip(exported, recorded, strict=True):
        assert ours["seconds"] == pytest.approx(theirs["seconds"], rel=0.005)
        # The headers alone do not say which unit is busy in that one.
        assert ours["bound"]["class"] == theirs["bound"]["class"] or (
            ours["name"] == "full" and "all --" not in options
        )
        for key in ("theoretical_pct", "achieved_pct"):
            assert ours["occupancy"][key] == pytest.approx(theirs["occupancy"][key], abs=0.01)


@pytest.mark.tools
def test_a_details_page_of_the_packs_own_results_says_what_to_export(saved, tmp_path):
    with pytest.raises(UserError, match="--page raw"):
        api.analyse(saved(exported_by("2025.3", report_path("markup"), "", tmp_path)))


@pytest.mark.tools
def test_each_label_is_that_of_its_metric_in_every_ncus_sections():
    found = {}
    for version in toolchain.NCU_VERSIONS:
        for path in (toolchain.ncu_root(version) / "sections").glob("*.section"):
            section = re.search(r'DisplayName: "(.*)"', text := path.read_text())[1]
            for header in re.findall(r"(?ms)^Header \{.*?^\}", text):
                for label, name in re.findall(r'Label: "(.*)"\s+Name: "(.*)"', header):
                    found[section, label, name] = labels.metric_of(section, label)
    assert {key: metric for key, metric in found.items() if metric not in (None, key[2])} == {}
    assert set(found.values()) >= {metric for section in labels.BY_SECTION.values() for metric in section.values()}


@pytest.mark.tools
@pytest.mark.parametrize("page", ["raw", "details"])
@pytest.mark.parametrize("name", ["a:none:b:none", 'say "hi"', 'a" "b,"', '{"a":"b","c":1}', "x:none:none:none"])
def test_a_range_may_have_any_name(saved, tmp_path, page, name):
    old = b"aten::mm, seq = 1"
    new = name.rjust(len(old), "_")
    (report := tmp_path / "r.ncu-rep").write_bytes(report_path("nvtx").read_bytes().replace(old, new.encode()))
    exported = open_source(saved(exported_by("2025.3", report, f"--page {page}", tmp_path)))
    assert not exported.problems and exported.origins[15].nvtx[0].name == new
    assert [one.nvtx for one in exported.origins] == [one.nvtx for one in open_source(report).origins]
