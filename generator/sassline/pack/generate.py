"""Renders the sections, the rules' entry points and the reference pages. `make generate` writes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import jinja2

from sassline.pack.specs import SECTIONS
from sassline.pack.specs.model import Roofline, Section
from sassline.run import figures
from sassline_core.advice.kinds import KINDS
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.metrics import THREADS_BY_PC, WARPS_BY_PC
from sassline_core.host.output import header_key
from sassline_core.host.registry import ANALYSES

OLDEST_NCU = (2023, 2)
SOURCE_COLUMNS_SINCE = DEFAULT_PAGE_SINCE = (2024, 3)
_TOP_FOLDER_UNTIL = (2025, 3)
"""A file for a later ncu has a folder of its own, so that this one loads a clone's sections without a warning."""
CORE_ARCHIVE = "sassline_core.zip"

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("sassline.pack"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.globals["header_key"] = header_key
# The Source page has a column for every per-PC counter that is collected.
_templates.globals["column_labels"] = {
    WARPS_BY_PC.name: "Instructions Executed",
    THREADS_BY_PC.name: "Thread Instructions",
}
_templates.tests["roofline"] = lambda chart: isinstance(chart, Roofline)


@dataclass(frozen=True)
class PackFile:
    path: str
    """Relative to the root of a clone."""
    identifier: str
    text: str
    since: tuple[int, int] = OLDEST_NCU
    """The oldest ncu that can load it."""


@dataclass(frozen=True)
class Collected:
    """A metric with the filter that a section file gives it. None leaves that end of a range open."""

    name: str
    ranges: tuple[tuple[int, int | None], ...]
    per_kernel: bool


def _runs(chips: frozenset[int]) -> Iterator[tuple[int, int | None]]:
    for wanted, run in groupby(CHIPS, chips.__contains__):
        if wanted:
            members = list(run)
            yield members[0], None if members[-1] == max(CHIPS) else members[-1]


def collected_by_version(section: Section) -> dict[tuple[int, int], list[Collected]]:
    """Splits each metric's chips between files, so that a filter that an old ncu rejects is not in its file."""
    files: dict[tuple[int, int], list[Collected]] = {OLDEST_NCU: []}
    for metric in dict.fromkeys(section.analysis.metrics):
        ranges: dict[tuple[int, int], list[tuple[int, int | None]]] = {}
        for first, last in _runs(metric.chips):
            if last is None and CHIPS[first].filter_since == OLDEST_NCU:
                ranges.setdefault(OLDEST_NCU, []).append((first, None))
                continue
            members = [cc for cc in CHIPS if first <= cc <= (last or cc)]
            for since, group in groupby(members, lambda cc: CHIPS[cc].filter_since):
                run = list(group)
                ranges.setdefault(since, []).append((run[0], run[-1]))
        for since, found in ranges.items():
            files.setdefault(since, []).append(Collected(metric.name, tuple(found), metric.per_kernel))
    return files


def section_files(section: Section, with_counters: bool = True, default_page: bool = False) -> Iterator[PackFile]:
    """Without counters, the files only draw: that is how `annotate` saves them in a report.

    Without a default page the GUI shows all pages at once, but an older ncu drops a file that names one.
    """
    identifier = section.analysis.identifier
    by_version = collected_by_version(section) if with_counters else {OLDEST_NCU: []}
    for since, collected in sorted(by_version.items()):
        family = next(chip.family for chip in CHIPS.values() if chip.filter_since == since)
        name = identifier if since == OLDEST_NCU else f"{identifier}_{family}_{since[0]}_{since[1]}"
        folder = f"sections/ncu-{since[0]}.{since[1]}" if since > _TOP_FOLDER_UNTIL else "sections"
        template = _templates.get_template("section.j2" if since == OLDEST_NCU else "counters.section.j2")
        text = template.render(
            section=section, identifier=name, collected=collected, since=since, default_page=default_page
        )
        yield PackFile(f"{folder}/{name}.section", name, text, since)
    if section.analysis.column_labels:
        name = f"{identifier}_Source"
        text = _templates.get_template("source.section.j2").render(section=section, identifier=name)
        yield PackFile(f"sections/{name}.section", name, text, SOURCE_COLUMNS_SINCE)


def pack_files(archived_core: bool = False, default_page: bool = False) -> list[PackFile]:
    """With `archived_core`, the rules import the core from an archive beside them."""
    files: list[PackFile] = []
    for section in SECTIONS:
        files += section_files(section, default_page=default_page)
        rule = _templates.get_template("rule.py.j2").render(
            section=section, core_archive=archived_core and CORE_ARCHIVE
        )
        files.append(PackFile(f"rules/sassline_{section.analysis.key}.py", section.analysis.identifier, rule))
    return files


def json_reference() -> str:
    """Each command but `report` has its own part in templates/json."""
    parts = _templates.list_templates(filter_func=lambda name: name.startswith("json/"))
    return _templates.get_template("json.md.j2").render(
        launch=figures.LAUNCH, analyses=ANALYSES.values(), parts=parts, columns=figures.columns_of
    )


def generated() -> dict[str, str]:
    """By path in a clone."""
    causes = _templates.get_template("causes.md.j2").render(kinds=KINDS.values())
    return {
        "docs/json.md": json_reference(),
        "docs/causes.md": causes,
        **{file.path: file.text for file in pack_files()},
    }


def generated_in(clone: Path) -> list[Path]:
    return [
        *clone.glob("docs/json.md"),
        *clone.glob("docs/causes.md"),
        *clone.glob("sections/**/*.section"),
        *clone.glob("rules/sassline_*.py"),
    ]


if __name__ == "__main__":
    fresh = generated()
    for stale in generated_in(Path()):
        stale.unlink()
    for path, text in fresh.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(text.encode())
