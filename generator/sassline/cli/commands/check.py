from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sassline.cli import builds
from sassline.cli.options import reads_reports
from sassline.errors import UserError
from sassline.render.formats import named_by

if TYPE_CHECKING:
    from sassline.compare.checks import Checked
    from sassline.run.request import Request


class Form(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    JUNIT = "junit"


def _requirement(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Requirements", **more)


@reads_reports
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reports, their JSON, or compiled code.")],
    baseline: Annotated[
        Path | None, _requirement(metavar="OLD", help="A report or its JSON, for --max-slowdown.")
    ] = None,
    max_slowdown: Annotated[
        float | None, _requirement(metavar="PCT", help="No kernel's total time, nor the whole, has grown by more.")
    ] = None,
    max_time: Annotated[
        str | None, _requirement(metavar="TIME", help="A launch takes at most this long, such as 250us or 1.5ms.")
    ] = None,
    min_roof: Annotated[
        float | None, _requirement(metavar="PCT", help="Its main work reaches this share of that work's roof.")
    ] = None,
    no_cause: Annotated[
        list[str] | None,
        _requirement(metavar="CAUSE", help="The verdict advises no change for this cause, or for `any`. Repeatable."),
    ] = None,
    tensor_cores: Annotated[
        list[str] | None,
        _requirement(
            metavar="TYPE[:ACCUMULATOR]", help="Tensor cores ran on this input type, or on `any`. Repeatable."
        ),
    ] = None,
    no_emulation: Annotated[bool, _requirement("--no-emulation", help="No emulated MMA ran.")] = False,
    no_spills: Annotated[bool, _requirement("--no-spills", help="Compiled code spills no registers.")] = False,
    min_occupancy: Annotated[
        float | None, _requirement(metavar="PCT", help="Achieved occupancy is at least this.")
    ] = None,
    gpu_targets: builds.TargetOption = None,
    form: Annotated[Form | None, typer.Option("--format", help="Default: by the suffix of -o; else text.")] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write this file, and print the text too.")
    ] = None,
    *,
    request: "Request",
) -> None:
    """Require things of every chosen launch, or hold the times against a baseline, for CI.

    Ends with 0 if all passed, 1 if a check failed, 2 on bad input, 3 if a report cannot tell, and 4 if a -k matches
    no kernel.

    \b
    Examples:
      sassline check new.ncu-rep --baseline main.json --max-slowdown 5 -o comment.md
      sassline check report.ncu-rep -k regex:attention --tensor-cores fp8 --no-emulation
      sassline check report.ncu-rep -k gemm --min-roof 70 --max-time 2ms --no-cause local_memory
      sassline check libmine.so --target sm_90 --no-emulation --no-spills
    """
    from sassline.cli import output
    from sassline.compare import build_checks as of_code
    from sassline.compare.checks import check, requirements
    from sassline.compare.checks.slowdown import Limit
    from sassline.compare.records import Loaded, load
    from sassline.render import checks
    from sassline.render.progress import tracked

    if (baseline is None) != (max_slowdown is None):
        raise UserError("--baseline OLD and --max-slowdown PCT go together")
    limit = None if max_slowdown is None else Limit(max_slowdown)
    required = [*map(requirements.tensor_cores, tensor_cores or ()), *map(requirements.no_cause, no_cause or ())]
    required += [requirements.no_emulation()] if no_emulation else []
    required += [] if min_occupancy is None else [requirements.least_occupancy(min_occupancy)]
    required += [] if min_roof is None else [requirements.least_roof(min_roof)]
    required += [] if max_time is None else [requirements.most_time(max_time)]
    required += [of_code.NO_SPILLS] if no_spills else []
    is_code = builds.are_builds(files, gpu_targets)
    if is_code and (no_cause or any(given is not None for given in (limit, min_occupancy, min_roof, max_time))):
        raise UserError("compiled code can be checked only for --tensor-cores, --no-emulation and --no-spills")
    if no_spills and not is_code and any(path.exists() for path in files):
        raise UserError("--no-spills reads compiled code; for a report, use --no-cause local_memory")
    if not required and not limit:
        raise UserError("nothing to check: give a requirement, such as --tensor-cores, --max-time or --baseline")
    if target:
        output.check_target(target, [*files, *filter(None, [baseline]), *request.inputs])
    form = form or named_by(target, Form) or Form.TEXT

    if is_code:
        found = of_code.check(builds.inspect(files, request, gpu_targets), required)
    else:
        new = load(files, request, tracked)
        found = check(new, required, load([baseline], request, tracked) if baseline else Loaded(), limit)
    if target or form == Form.TEXT:
        print(checks.as_text(found), end="")
    if target or form != Form.TEXT:
        output.deliver(_written(found, form), target)
    output.complain(found.complaints)
    raise typer.Exit(found.ending)


def _written(found: "Checked", form: Form) -> str:
    from sassline.cli import output
    from sassline.render import checks
    from sassline.run.results import SCHEMA, plain

    if form == Form.JSON:
        fields = {"result": found.ending.name.lower(), **plain(found), "unmatched": list(found.unmatched)}
        return output.as_json({"schema": SCHEMA, **fields})
    return {Form.TEXT: checks.as_text, Form.MARKDOWN: checks.as_markdown, Form.JUNIT: checks.as_junit}[form](found)
