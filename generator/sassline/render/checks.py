"""`sassline check` as text, Markdown and JUnit XML."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from sassline.builds.wording import NOT_A_RUN
from sassline.compare.checks import WHOLE, Checked, Row
from sassline.compare.checks.requirements import Status
from sassline.render import markdown, private
from sassline.render.difference import conditions_line, with_total
from sassline.render.text import printable
from sassline_core.present.findings import Table

_WORST_FIRST = (Status.FAILED, Status.UNKNOWN, Status.PASSED)
_MOST_PASSING_KERNELS = 10
# An unknown ends the command with 3, so a test report must not show it as skipped, which is green.
_JUNIT_TAGS = {Status.FAILED: "failure", Status.UNKNOWN: "error"}


class _Line(NamedTuple):
    status: Status
    name: str
    where: str
    requirement: str
    evidence: str

    @property
    def subject(self) -> str:
        return f"{self.name} ({self.where})" if self.where else self.name


def as_text(found: Checked) -> str:
    lines = [*_conditions(found), *map(_as_text, _brief(_lines(found))), *_unpaired(found)]
    return "".join(f"{printable(line)}\n" for line in [*lines, *([_tally(found)] if found.checks else [])])


def as_markdown(found: Checked) -> str:
    found = _to_post(found)
    lines = sorted(_lines(found), key=lambda line: (_WORST_FIRST.index(line.status), line.name != WHOLE))
    rows = tuple((line.status.upper(), line.subject, line.requirement, line.evidence) for line in _brief(lines))
    title = markdown.Heading(3, f"sassline check: {found.ending.name.lower().replace('_', ' ')}")
    notes = [*_conditions(found), *found.complaints, *([_tally(found) + "."] if rows else []), *_unpaired(found)]
    table = [Table("", ("Result", "Kernel", "Requirement", "Evidence"), rows)] if rows else []
    return markdown.document([title, *notes, *table])


def as_junit(found: Checked) -> str:
    """A case is named by its kernel and requirement, so that a CI server can follow it from run to run."""
    found = _to_post(found)
    cases: dict[tuple[str, str], list[_Line]] = {}
    for line in [*_lines(found), *(_Line(Status.UNKNOWN, "input", "", "is usable", bad) for bad in found.complaints)]:
        cases.setdefault((line.name, line.requirement), []).append(line)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="sassline check", tests=str(len(cases)))
    for (name, requirement), lines in cases.items():
        case = ElementTree.SubElement(suite, "testcase", classname=_in_xml(name), name=requirement)
        worst = min(lines, key=lambda line: _WORST_FIRST.index(line.status))
        message = {"message": _in_xml(worst.evidence)} if worst.status in _JUNIT_TAGS else {}
        told = ElementTree.SubElement(case, _JUNIT_TAGS.get(worst.status, "system-out"), message)
        told.text = "\n".join(_in_xml(_as_text(line)) for line in lines)
    suite.attrib |= {f"{tag}s": str(len(suite.findall(f"*/{tag}"))) for tag in _JUNIT_TAGS.values()}
    if notes := [*_conditions(found), *_unpaired(found)]:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(_in_xml, notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _in_xml(words: str) -> str:
    return printable(private.without_folders(words))


def _to_post(found: Checked) -> Checked:
    names = private.file_names(row.file for row in found.checks)
    rows = [row._replace(file=row.file and names[row.file]) for row in found.checks]
    return found._replace(checks=rows, problems=list(map(private.problem, found.problems)))


def _lines(found: Checked) -> list[_Line]:
    """Launches of one kernel that pass a check share a line, and so do those that miss it in the same way."""
    groups: dict[Row, list[Row]] = {}
    for row in found.checks:
        way = "" if row.status == Status.PASSED else row.evidence
        groups.setdefault(row._replace(index_=None, evidence=way), []).append(row)
    several_files = len({row.file for row in found.checks} - {None}) > 1
    lines = []
    for first, *others in groups.values():
        where = [first.file] if several_files and first.file else []
        where += filter(None, [first.target])
        if first.index_ is not None:
            where.append(f"launch {first.index_}" + (f" and {len(others):,} more" if others else ""))
        evidence = first.evidence if all(row.evidence == first.evidence for row in others) else ""
        lines.append(_Line(first.status, first.short_name, ", ".join(where), first.requirement, evidence))
    return lines


def _brief(lines: list[_Line]) -> Iterator[_Line]:
    """Many kernels that have the same outcome against a baseline share a line, unless they failed."""

    def kind(line: _Line) -> _Line | None:
        if line.where or line.name == WHOLE or line.status == Status.FAILED:
            return None
        return line._replace(name="", evidence="" if line.status == Status.PASSED else line.evidence)

    counts = Counter(map(kind, lines))
    for line in lines:
        alike = kind(line)
        if alike is None or 0 < counts[alike] <= _MOST_PASSING_KERNELS:
            yield line
        elif count := counts.pop(alike, 0):
            yield alike._replace(name=f"{count:,} kernels")


def _as_text(line: _Line) -> str:
    return f"{line.status.upper():8}" + ": ".join(filter(None, [line.subject, line.requirement, line.evidence]))


def _conditions(found: Checked) -> list[str]:
    if any(row.target for row in found.checks):
        return [NOT_A_RUN]
    return [conditions_line(found.baseline.conditions)] if found.baseline and found.baseline.conditions else []


def _unpaired(found: Checked) -> list[str]:
    sides = {"New": found.baseline.new, "Gone": found.baseline.gone} if found.baseline else {}
    return [f"{title}: {', '.join(map(with_total, kernels))}" for title, kernels in sides.items() if kernels]


def _tally(found: Checked) -> str:
    counts = Counter(row.status for row in found.checks)
    return ", ".join(f"{counts[status]:,} {status}" for status in Status)
