"""One launch in a few lines: the verdict, then the answer of each analysis."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console, RenderableType
from rich.text import Text

from sassline.render import text
from sassline.render.terminal import indented, inert, lines
from sassline.run.results import LaunchResult
from sassline_core.base.errors import COLLECT
from sassline_core.base.wording import percent
from sassline_core.host.registry import ANALYSES
from sassline_core.present.findings import ADVICE, NOT_MEASURED, OK, WARNING, Finding, View

_VERDICT = "verdict"
_STYLES = {OK: "bold green", ADVICE: "bold cyan", WARNING: "bold yellow"}
_USUAL_ORDER = ("bound", "occupancy", "mma", "integer")
_EXPLAINED_BY = {
    **dict.fromkeys(("occupancy", "small_grid", "tail", "partial_warps"), "occupancy"),
    **dict.fromkeys(("emulated_mma", "tensor_cores"), "mma"),
    **dict.fromkeys(("division", "bit_counts"), "integer"),
}
"""The analysis that says most about a cause."""


class _Room(NamedTuple):
    findings: int
    """Of the verdict's changes, in full. The others are only named."""
    reasons: bool
    """Why something was not measured, and the text of a warning."""
    sentences: int
    """Of each analysis but the leading one."""


_ROOMS = (
    _Room(3, True, 2),
    _Room(3, False, 2),
    *(_Room(findings, False, 1) for findings in (3, 2, 1)),
)


def answers(console: Console, kernel: LaunchResult, most_lines: int) -> list[str]:
    """The fullest that fit."""
    for room in _ROOMS:
        found = list(lines(console, *_verdict(kernel, room), *_analyses(kernel, room)))
        if len(found) <= most_lines:
            break
    return found


def in_order(kernel: LaunchResult) -> list[str]:
    """The verdict, then the analysis that matters for this launch, then the others."""
    return list(dict.fromkeys((_VERDICT, _leading(kernel), *_USUAL_ORDER)))


def _leading(kernel: LaunchResult) -> str:
    if kernel.mma and kernel.mma.tensor_cores:
        return "mma"
    if kernel.verdict and kernel.verdict.first and (key := _EXPLAINED_BY.get(kernel.verdict.first.cause)):
        return key
    work = kernel.mma.work_ops if kernel.mma else {}
    on_data = kernel.integer.ops_by_role.get("data") if kernel.integer else None
    is_integer = 2 * (on_data or 0) > sum(filter(None, work.values()))
    return "integer" if is_integer and kernel.bound and kernel.bound.class_ == "compute" else "bound"


def finding_text(finding: Finding) -> Text:
    return Text.assemble(inert(f"{finding.title}: ", _STYLES[finding.level]), text.paragraphs(finding.text))


def _title(finding: Finding) -> str:
    return f"{finding.title} ({percent(finding.time_saved_pct)})" if finding.time_saved_pct else finding.title


def _verdict(kernel: LaunchResult, room: _Room) -> Iterator[RenderableType]:
    findings = _foreground(kernel.views[_VERDICT])
    answer = findings.pop(0).text if findings else _no_answer(kernel, _VERDICT, room)
    yield from ("", Text.assemble((f"{ANALYSES[_VERDICT].title}: ", "bold"), inert(answer)))
    yield from (indented(finding_text(finding)) for finding in findings[: room.findings])
    if rest := findings[room.findings :]:
        yield indented(inert(f"Also: {text.some(map(_title, rest), 3)}."))


def _analyses(kernel: LaunchResult, room: _Room) -> Iterator[RenderableType]:
    yield ""
    keys = [key for key in in_order(kernel) if key != _VERDICT]
    for key in keys:
        view = kernel.views[key]
        brief = " ".join(view.brief[: None if key == keys[0] else room.sentences]) or _no_answer(kernel, key, room)
        yield Text.assemble((f"{ANALYSES[key].title}: ", "bold"), inert(brief))
        # Without a verdict, as for a table of opcodes, the leading analysis has the room to explain itself.
        explains = key == keys[0] and room.reasons and kernel.verdict is None
        for at, finding in enumerate(_foreground(view)):
            if explains or (at and finding.level == WARNING):  # the first is the answer again
                yield indented(finding_text(finding) if room.reasons else inert(f"{finding.title}.", _STYLES[WARNING]))
    yield ""
    yield from _gaps(kernel)
    yield Text("-d gives the reasons, formulas and source lines.", "dim")


def _foreground(view: View) -> list[Finding]:
    return [finding for finding in view.findings if not finding.detail and finding.title != NOT_MEASURED]


def _no_answer(kernel: LaunchResult, key: str, room: _Room) -> str:
    headline = kernel.views[key].headline
    reasons = [gap.reason for gap in kernel.gaps(key)[:1] if room.reasons and gap.collect_with]
    return ": ".join([headline[0].upper() + headline[1:], *reasons]) + "."


def _gaps(kernel: LaunchResult) -> Iterator[RenderableType]:
    """Those that bear on what was said."""
    gaps = [gap for key in in_order(kernel) if not kernel.views[key].is_answered for gap in kernel.gaps(key)]
    commands = dict.fromkeys(filter(None, (gap.collect_with for gap in gaps)))
    new_profiles = [command for command in commands if command.endswith("./app")]
    # The verdict's gaps limit its advice, and one that no new profile closes needs explaining.
    limiting = kernel.gaps(_VERDICT) if kernel.verdict else []
    if told := dict.fromkeys(gap.reason for gap in gaps if gap in limiting or gap.collect_with not in new_profiles):
        yield Text.assemble((f"{NOT_MEASURED}: ", "bold yellow"), inert("; ".join(told) + "."))
    for command in commands:
        if command == COLLECT or COLLECT not in commands or command not in new_profiles:
            yield inert(f"Collect what is missing with: {command}")
