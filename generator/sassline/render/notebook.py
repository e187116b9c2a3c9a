"""Dicts and lists that IPython shows as a short verdict. It is plain text, so no name or path acts as markup."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from rich.console import Console

from sassline.compare.checks import Checked
from sassline.compare.diff import Difference
from sassline.compare.of_files import Diffed
from sassline.errors import UserError
from sassline.inputs.callers import LIBRARIES
from sassline.program.advice import KINDS
from sassline.program.application import Application
from sassline.program.next_step import COLLECT_MORE, GO_ON, STOP
from sassline.render import application as words
from sassline.render import build_difference, checks, difference, terminal
from sassline.render.document import FAILED, PASSED, Document, Heading, Part
from sassline.render.text import duration
from sassline_core.advice.kinds import LABELS
from sassline_core.base.wording import counted, located, ops_unit, percent, scaled
from sassline_core.present.roofline import work_label
from sassline_core.present.verdict.view import LIMITS

_MOST_LINES, _MOST_ROWS, _MOST_IN_A_TABLE = 30, 3, 6
_WIDTH = 160
_ACTIONS = {GO_ON: "Go on", STOP: "Stop", COLLECT_MORE: "Collect more"}
_TITLES = {**LABELS, **{key: kind.title for key, kind in KINDS.items()}}


class _Shown:
    def __init__(self, content: Any, parts: Callable[[Any], Iterable[Part]]) -> None:
        """`parts` is given the content as it is when shown."""
        super().__init__(content)  # type: ignore[call-arg]
        self._parts = parts

    def _plain(self) -> Any:
        return self.copy()  # type: ignore[attr-defined]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy is a plain dict or list, which loads without sassline."""
        return type(self._plain()), (self._plain(),)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        try:
            document = Document(list(self._parts(self)))
        except (UserError, LookupError, TypeError):  # its owner has made something else of it
            printer.pretty(self._plain())
            return
        # In Jupyter, rich would display by itself, and in colour.
        console = Console(file=io.StringIO(), width=_WIDTH, force_terminal=False, force_jupyter=False)
        lines = terminal.written(console, document)
        printer.text("".join(islice(lines, _MOST_LINES)).rstrip())
        if left := sum(1 for _ in lines):
            printer.text(f"\n... and {counted(left, 'more line')}. The result holds everything.")


class ShownDict(_Shown, dict[str, Any]):
    pass


class ShownList(_Shown, list[dict[str, Any]]):
    pass


def of_brief(answer: Mapping[str, Any]) -> Iterator[Part]:
    whole, kernels, step = answer["application"], answer["kernels"], answer["next"]
    changes = whole["changes"]
    if whole["launches"] > 1:
        count = len(kernels) + answer["left_out"].get("kernels", 0)
        yield f"{words.launches(whole['launches'])} of {counted(count, 'kernel')}: {duration(whole['seconds'])}."
    elif kernels and kernels[0]["verdict"] and kernels[0].get("origin", {}).get("library") not in LIBRARIES:
        changes = [*changes, *kernels[0]["verdict"]["changes"]]
    yield from map(_kernel, kernels[:_MOST_ROWS])
    yield from (f"  {rank}. {_change(change)}" for rank, change in enumerate(changes[:_MOST_ROWS], 1))
    command = f" Collect it with: {step['collect_with']}" * bool(step["collect_with"])
    yield f"{_ACTIONS[step['action']]}. {step['reason']}{command}"


def _kernel(kernel: Mapping[str, Any]) -> str:
    facts = [duration(kernel["seconds"]) if kernel["seconds"] else "time unknown"]
    main, verdict = kernel["roofline"] or {}, kernel["verdict"] or {}
    if main.get("ops_per_second"):
        roof = f" ({percent(main['roof_pct'])} of the {work_label(main['work'])} roof)" if main["roof_pct"] else ""
        facts.append(scaled(main["ops_per_second"], f"{ops_unit(main['work'])}/s") + roof)
    if dram := main.get("memory", {}).get("dram"):
        facts.append(f"DRAM {scaled(dram['bytes_per_second'], 'B/s')}")
    if verdict.get("floor_seconds"):
        facts.append(f"floor {duration(verdict['floor_seconds'])}")
    share = f" ({percent(kernel['time_pct'])} of the time), launch {kernel['index']}" if kernel.get("time_pct") else ""
    limit = f" Limited by {LIMITS[verdict['limit']]}." if verdict.get("limit") else ""
    return f"{kernel.get('short_name', kernel['name'])}{share}: {', '.join(facts)}.{limit}"


def _change(change: Mapping[str, Any]) -> str:
    name = change.get("short_name", change.get("name"))
    clauses = (
        _TITLES[change["cause"]] + f" in {name}" * bool(name and not change.get("by_caller")),
        change["source"] and f"at {located(**change['source'])}",
        change["saves_pct"] and f"saves about {percent(change['saves_pct'])}" + " of the whole" * bool(name),
        change["condition"] and f"if {change['condition']}",
    )
    return f"{', '.join(filter(None, clauses))}. {change.get('advice') or ''}".rstrip()


def of_application(whole: Application) -> Iterator[Part]:
    if not whole.launches:
        yield "There is no launch."
        return
    yield words.sentences(whole)[0]
    kernels, changes = (
        words.kernel_table(whole.kernels[:_MOST_IN_A_TABLE]),
        words.change_table(whole.changes[:_MOST_IN_A_TABLE]),
    )
    for table, count in ((kernels, len(whole.kernels)), (changes, len(whole.changes))):
        if count:
            yield from (Heading(table.title, f"{len(table.rows)} of {count:,}"), table)
    yield from filter(None, [*whole.notes, words.on_changes(whole)])


def of_diff(result: Diffed, threshold_pct: float) -> Iterable[Part]:
    if isinstance(result.found, Difference):
        return difference.parts(result.found, threshold_pct)
    return build_difference.parts(result.found) if result.found else ()


def of_check(found: Checked) -> Iterable[Part]:
    """The worst first, since the end may be cut."""
    rows = sorted(found.checks, key=lambda row: (row.status != FAILED, row.status == PASSED))
    document = checks.document(found._replace(checks=rows))
    return document.title, *document.problems, *document.parts
