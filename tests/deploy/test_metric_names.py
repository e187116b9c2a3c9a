"""ncu checks no metric name when it loads a section, so these tests ask it about each chip."""

import csv
import functools
import re
import tempfile

import pytest

from sassline.lookup.metric_names.catalogue import catalogue
from sassline.pack.generate import pack_files
from sassline.pack.specs import SECTIONS
from sassline_core.hardware.chips import CHIPS
from sassline_core.launch import samples
from tools import toolchain

_METRIC = re.compile(r'Name: "([^"]+)"\s+Filter \{((?:\s+Items \{.*\})+)')
_RANGE = re.compile(r"MinArch: CC_(\d+)(?: MaxArch: CC_(\d+))?")
_NOT_COUNTERS = ("source", "launch", "device")
GROUPS = {metric.name for metric in samples.METRICS}
_NEWEST_NCU = tuple(map(int, toolchain.NCU_VERSIONS[-1].split(".")[:2]))
DIES = [(cc, die) for cc, chip in CHIPS.items() if chip.filter_since <= _NEWEST_NCU for die in chip.dies]


@functools.cache
def collected_on(cc):
    """The names that the filters of the generated files let through."""
    return {
        name
        for file in pack_files()
        for name, items in _METRIC.findall(file.text)
        if any(int(first) <= cc <= int(last or cc) for first, last in _RANGE.findall(items))
    }


@functools.cache
def ask(version, *words):
    with tempfile.TemporaryDirectory() as home:
        # Naming a folder saves loading the stock rules.
        return toolchain.run(
            toolchain.ncu(version), *words, "--section-folder", home, env=toolchain.scratch_environment(home)
        )


def dies_of(version):
    return re.findall(r"\b[a-z]{2}\d\w+", ask(version, "--list-chips"))


def names(version, *words):
    return {row[0] for row in csv.reader(ask(version, *words, "--csv").splitlines()) if row}


@pytest.mark.parametrize("cc", CHIPS)
def test_the_filters_collect_what_the_analyses_declare(cc):
    declared = {metric.name for section in SECTIONS for metric in section.analysis.metrics if cc in metric.chips}
    assert collected_on(cc) == declared != set()


@pytest.mark.parametrize("cc", CHIPS)
def test_the_bundled_list_has_every_metric_on_every_die_that_collects_it(cc):
    bases = {name.partition(".")[0] for name in collected_on(cc) - GROUPS}
    assert [base for base in bases if not catalogue()[base].dies >= set(CHIPS[cc].dies)] == []


@pytest.mark.tools
@pytest.mark.parametrize(("cc", "die"), DIES)
def test_every_metric_exists_on_every_die_that_collects_it(cc, die):
    versions = [version for version in toolchain.NCU_VERSIONS if die in dies_of(version)]
    if not versions:
        pytest.skip(f"only the reader knows {die}")
    # Only newer ncu lists what is not a hardware counter. That list is the same for every chip.
    software = [("--query-metrics-collection", kind, "--chips", "gh100") for kind in _NOT_COUNTERS]
    counters = collected_on(cc).difference(GROUPS, *(names(toolchain.NCU_VERSIONS[-1], *words) for words in software))
    bases = ",".join(sorted({name.partition(".")[0] for name in counters}))
    query = ("--query-metrics-mode", "suffix", "--metrics", bases, "--chips", die)
    unknown = {version: sorted(counters - names(version, *query)) for version in versions}
    assert unknown == {version: [] for version in versions}


@pytest.mark.tools
def test_every_die_that_ncu_profiles_is_a_known_chip():
    dies = {die for version in toolchain.NCU_VERSIONS for die in dies_of(version)}
    assert dies <= {die for _, die in DIES}


@pytest.mark.tools
@pytest.mark.parametrize("version", toolchain.NCU_VERSIONS)
def test_the_group_of_stall_samples_is_one_that_ncus_own_sections_collect(version):
    section = next(toolchain.ncu(version).parents[1].rglob("SourceCounters.section"))
    assert all(f'"{name}"' in section.read_text() for name in GROUPS)
