"""A document as Markdown for a pull request, in which no name or path acts as markup, and no folder is named."""

import re

from sassline.render.document import Document, Heading, Items, Part, Results, Toned, worst_first
from sassline.render.private import problem, without_folders
from sassline.render.text import numeric_columns, printable
from sassline_core.present.findings import Table

MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of over 65,536."""

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"}  # the last would mention a person
# An underscore within a word is no emphasis, and looks better bare.
_MARKUP = re.compile(r"(?P<bare>(?<=[^\W_])_+(?=[^\W_]))|[&<>@\\`*_\[\]|~$#]|:(?=//)")


def written(document: Document) -> str:
    """Cut at the end of a line where it is too long."""
    title = [f"### {_inert(document.title)}"] if document.title else []
    text = "\n\n".join([*title, *map(_block, [*map(problem, document.problems), *document.parts])]) + "\n"
    if len(text) <= MOST_CHARACTERS:
        return text
    return text[:MOST_CHARACTERS].rpartition("\n")[0] + "\n\nThe rest is left out. `--format text` has it all.\n"


def _block(part: Part) -> str:
    match part:
        case str(words) | Toned(words):
            return _inert(words)
        case Heading(words, note):
            return f"#### {_inert(words)}" + (f"\n\n{_inert(note)}" if note else "")
        case Items(items):
            return "\n".join(f"- {_inert(item)}" for item in items)
        case Results():
            return _block(_table(part))
    rule = ["--:" if numeric else "---" for numeric in numeric_columns(part)]
    rows = [map(_inert, part.header), rule, *(map(_inert, row) for row in part.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _table(results: Results) -> Table:
    rows = (
        (one.status.upper(), one.subject, one.requirement, one.message)
        for one in sorted(results.folded(), key=worst_first)
    )
    return Table("", ("Result", "Kernel", "Requirement", "Evidence"), tuple(rows))


def _inert(words: str) -> str:
    shown = printable(without_folders(words))
    escaped = _MARKUP.sub(lambda mark: mark["bare"] or _ENTITIES.get(mark[0], f"\\{mark[0]}"), shown)
    return escaped.replace("-&gt;", "→")
