"""A document's results as JUnit XML, which names no folder."""

from xml.etree import ElementTree

from sassline.render import private
from sassline.render.document import FAILED, UNKNOWN, Document, Result, Results, worst_first
from sassline.render.text import printable
from sassline.run.summary import grouped

# An unknown ends the command with 3, so a test report must not show it as skipped, which is green.
_TAGS = {FAILED: "failure", UNKNOWN: "error"}


def written(document: Document) -> str:
    """A case is named by its kernel and requirement, so that a CI server can follow it from run to run."""
    results = [result for part in document.parts if isinstance(part, Results) for result in part.results]
    results += [Result(UNKNOWN, "input", "", "is usable", private.problem(bad)) for bad in document.problems]
    cases = grouped(results, lambda result: (result.name, result.requirement))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=document.title.partition(":")[0], tests=str(len(cases)))
    for (name, requirement), alike in cases.items():
        case = ElementTree.SubElement(suite, "testcase", classname=_inert(name), name=requirement)
        worst = min(alike, key=worst_first)
        message = {"message": _inert(worst.message)}
        told = ElementTree.SubElement(
            case, _TAGS.get(worst.status, "system-out"), message if worst.status in _TAGS else {}
        )
        told.text = "\n".join(_inert(line) for result in alike for line in result.lines)
    suite.attrib |= {f"{tag}s": str(len(suite.findall(f"*/{tag}"))) for tag in _TAGS.values()}
    if notes := [part for part in document.parts if isinstance(part, str)]:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(_inert, notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _inert(words: str) -> str:
    return printable(private.without_folders(words))
