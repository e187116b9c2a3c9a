"""One launch in a few lines: the verdict, then the answer of each analysis."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from sassline.render import relevance, text
from sassline.render.relevance import BOUND, VERDICT
from sassline.render.terminal import indented, inert
from sassline.run.results import LaunchResult
from sassline_core.base.errors import COLLECT
from sassline_core.base.wording import percent
from sassline_core.host.registry import ANALYSES
from sassline_core.present.findings import ADVICE, NOT_MEASURED, OK, WARNING, Finding, View
from sassline_core.present.verdict.view import is_debug_build

_STYLES = {OK: "bold green", ADVICE: "bold cyan", WARNING: "bold yellow"}
_CHANGES_IN_FULL = 2


def answers(kernel: LaunchResult, with_sms: bool) -> Iterator[RenderableType]:
    yield from _verdict(kernel)
    if is_debug_build(kernel.verdict):
        return
    yield ""
    yield from _analyses(kernel, with_sms)
    yield from _gaps(kernel)
    facts = ", ".join(text.configuration(kernel))
    yield inert(f"{facts[:1].upper()}{facts[1:]}. " * bool(facts) + "-d gives the reasons and source lines.", "dim")


def finding_text(finding: Finding) -> Text:
    return Text.assemble(inert(f"{finding.title}: ", _STYLES[finding.level]), text.paragraphs(finding.text))


def _verdict(kernel: LaunchResult) -> Iterator[RenderableType]:
    view = kernel.views[VERDICT]
    timed = [f"{text.duration(kernel.seconds)}."] * bool(kernel.seconds)
    *opening, limit = view.brief or (*timed, _no_answer(kernel, VERDICT))
    yield from map(inert, opening)
    yield Text.assemble((f"{ANALYSES[VERDICT].title}: ", "bold"), inert(limit))
    findings = _foreground(view)[1:]
    changes = [finding for finding in findings if finding.level == ADVICE]
    yield from (indented(finding_text(change)) for change in changes[:_CHANGES_IN_FULL])
    if rest := [f"{change.title} ({percent(change.time_saved_pct or 0)})" for change in changes[_CHANGES_IN_FULL:]]:
        yield indented(finding_text(Finding("Also", f"{text.some(rest)}.", ADVICE)))
    yield from (indented(finding_text(finding)) for finding in findings if finding.level != ADVICE)


def _analyses(kernel: LaunchResult, with_sms: bool) -> Iterator[RenderableType]:
    for rank, key in enumerate(relevance.in_order(kernel)[1:]):
        view = kernel.views[key]
        in_full = with_sms if key == BOUND else relevance.matters(kernel, key)
        brief = " ".join(view.brief[: None if in_full else 1]) or _no_answer(kernel, key)
        yield Text.assemble((f"{ANALYSES[key].title}: ", "bold"), inert(brief))
        # Without a verdict, as for a table of opcodes, the leading analysis has the room to explain itself.
        explains = rank == 0 and kernel.verdict is None
        for at, finding in enumerate(_foreground(view)):
            if explains or (at and finding.level == WARNING):  # the first is the answer again
                yield indented(finding_text(finding))


def _foreground(view: View) -> list[Finding]:
    return [finding for finding in view.findings if not finding.detail and finding.title != NOT_MEASURED]


def _no_answer(kernel: LaunchResult, key: str) -> str:
    headline = kernel.views[key].headline
    reasons = [gap.reason for gap in kernel.gaps(key)[:1] if kernel.verdict is None and gap.collect_with]
    return ": ".join([headline[0].upper() + headline[1:], *reasons]) + "."


def _gaps(kernel: LaunchResult) -> Iterator[RenderableType]:
    """Those that bear on what was said."""
    gaps = [gap for key in relevance.in_order(kernel) if not kernel.views[key].is_answered for gap in kernel.gaps(key)]
    commands = dict.fromkeys(filter(None, (gap.collect_with for gap in gaps)))
    new_profiles = [command for command in commands if command.endswith("./app")]
    # The verdict's gaps limit its advice, and one that no new profile closes needs explaining.
    limiting = kernel.gaps(VERDICT) if kernel.verdict else []
    if told := dict.fromkeys(gap.reason for gap in gaps if gap in limiting or gap.collect_with not in new_profiles):
        yield Text.assemble((f"{NOT_MEASURED}: ", "bold yellow"), inert("; ".join(told) + "."))
    for command in commands:
        if command == COLLECT or COLLECT not in commands or command not in new_profiles:
            yield inert(f"Collect what is missing with: {command}")
