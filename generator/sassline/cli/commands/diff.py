import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from sassline.cli import builds
from sassline.cli.options import reads_reports
from sassline.errors import UserError
from sassline.render.formats import named_by

if TYPE_CHECKING:
    from rich.console import RenderableType

    from sassline.render.markdown import Part
    from sassline.run.request import Request


class Form(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


class _Shown(NamedTuple):
    """A difference in each form."""

    fields: dict[str, Any]
    text: Iterable["RenderableType"]
    markdown: Iterable["Part"]


@reads_reports
def command(
    before: Annotated[Path, typer.Argument(help="The first report, its JSON, or a build.")],
    after: Annotated[Path, typer.Argument(help="The second, which may be the same file.")],
    pair: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Compare kernels of different names. Repeatable.")
    ] = None,
    threshold: Annotated[
        float, typer.Option(metavar="PCT", min=0, help="The least change to show: percent, or points of a percentage.")
    ] = 2,
    gpu_targets: builds.TargetOption = None,
    form: Annotated[Form | None, typer.Option("--format", help="Default: by the suffix of -o; else text.")] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    *,
    request: "Request",
) -> None:
    """Match the kernels of two reports, show what moved, and set the predicted saving beside the measured one.

    \b
    Examples:
      sassline diff before.ncu-rep after.ncu-rep
      sassline diff main.json after.ncu-rep -k regex:gemm --threshold 5 -o comment.md
      sassline diff both.ncu-rep both.ncu-rep -k regex:^reduce --pair reduce_naive=reduce_tiled
      sassline diff main/libmine.so branch/libmine.so --target sm_90
    """
    from sassline.cli import output
    from sassline.render import markdown, private
    from sassline.render.terminal import console_for, lines
    from sassline.run.results import SCHEMA

    if not 0 <= threshold <= 1e6:
        raise UserError(f"--threshold {threshold}: give a percentage")
    if target:
        output.check_target(target, [before, after, *request.inputs])
        form = form or named_by(target, Form)
    renamed = dict(map(_names, pair or ()))
    if asked := request.selection.kernels:
        request = replace(request, selection=replace(request.selection, kernels=[*asked, *renamed, *renamed.values()]))
    if builds.are_builds([before, after], gpu_targets):
        shown, problems = _of_builds([before, after], request, threshold, renamed, gpu_targets)
    else:
        shown, problems = _of_runs([before, after], request, threshold, renamed)
    problems = list(dict.fromkeys(problems))
    if shown and form == Form.JSON:
        output.deliver(output.as_json({"schema": SCHEMA, **shown.fields, "problems": problems}), target)
    elif shown and form == Form.MARKDOWN:
        title = markdown.Heading(3, "sassline diff")
        output.deliver(markdown.document([title, *map(private.problem, problems), *shown.markdown]), target)
    elif shown:
        output.deliver(lines(console_for(io.StringIO() if target else sys.stdout), *shown.text), target)
    output.finish(problems)


def _of_runs(
    paths: Sequence[Path], request: "Request", threshold: float, renamed: Mapping[str, str]
) -> tuple[_Shown | None, list[str]]:
    from sassline.compare.diff import difference
    from sassline.compare.records import load, named_together
    from sassline.render.difference import as_markdown, as_text
    from sassline.render.progress import tracked
    from sassline.run.results import plain

    old, new = (load([path], request, tracked) for path in paths)
    problems = old.problems + new.problems
    problems += [line for term, line in old.unmatched.items() if term in new.unmatched or not old.launches]
    problems += [line for term, line in new.unmatched.items() if term not in old.unmatched and not new.launches]
    if not (old.launches and new.launches):
        return None, problems
    found = difference(*named_together(old, new), threshold, renamed)
    return _Shown(plain(found), as_text(found, threshold), as_markdown(found, threshold)), problems


def _of_builds(
    paths: Sequence[Path], request: "Request", threshold: float, renamed: Mapping[str, str], targets: list[str] | None
) -> tuple[_Shown | None, list[str]]:
    from sassline.compare.build_difference import difference
    from sassline.render.build_difference import as_text, parts
    from sassline.run.results import plain

    old, new = (builds.inspect([path], request, targets) for path in paths)
    problems = [*old.problems, *new.problems, *(line for term, line in old.unmatched.items() if term in new.unmatched)]
    if not (old.entries or new.entries) or any(side.problems and not side.entries for side in (old, new)):
        return None, problems
    found = difference(list(old.entries), list(new.entries), threshold, renamed)
    return _Shown({"evidence": "code", **plain(found)}, as_text(found), parts(found)), problems


def _names(pair: str) -> tuple[str, str]:
    old, _, new = map(str.strip, pair.partition("="))
    if not old or not new:
        raise UserError(f"--pair {pair}: write it as OLD=NEW")
    return old, new
