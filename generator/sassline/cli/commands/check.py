import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from sassline.cli.options import TargetOption, percentage, reads_reports
from sassline.render.formats import named_by

if TYPE_CHECKING:
    from sassline.run.request import Request

Form = Literal["text", "json", "markdown", "junit"]


def _requirement(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Requirements", **more)


@reads_reports
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reports, their JSON, or compiled code.")],
    baseline: Annotated[
        Path | None, _requirement(metavar="OLD", help="A report or its JSON, for --max-slowdown.")
    ] = None,
    max_slowdown: Annotated[
        float | None,
        _requirement(
            metavar="PCT", parser=percentage, help="No kernel's total time, nor the whole, has grown by more."
        ),
    ] = None,
    pair: Annotated[
        list[str] | None, _requirement(metavar="OLD=NEW", help="A kernel of the baseline has a new name. Repeatable.")
    ] = None,
    allow_gone: Annotated[
        list[str] | None,
        _requirement(metavar="NAME", help="This kernel, named as for -k, may be gone or run less often. Repeatable."),
    ] = None,
    allow_noise: Annotated[
        bool, _requirement("--allow-noise", help="Pass a kernel whose slowdown the timer's noise could explain.")
    ] = False,
    max_time: Annotated[
        str | None, _requirement(metavar="TIME", help="A launch takes at most this long, such as 250us or 1.5ms.")
    ] = None,
    min_roof: Annotated[
        float | None,
        _requirement(metavar="PCT", parser=percentage, help="Its main work reaches this share of that work's roof."),
    ] = None,
    no_cause: Annotated[
        list[str] | None,
        _requirement(metavar="CAUSE", help="No change is advised for this cause, or for `any`. Repeatable."),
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
        float | None, _requirement(metavar="PCT", parser=percentage, help="Achieved occupancy is at least this.")
    ] = None,
    gpu_targets: TargetOption = None,
    form: Annotated[Form | None, typer.Option("--format", help="Default: by the suffix of -o; else text.")] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write this file, and print the text too.")
    ] = None,
    *,
    request: "Request",
) -> None:
    """Fail a CI job if a kernel got slower, spills or misses the tensor cores.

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
    from sassline.compare.of_files import Reading, Required, check, pairs
    from sassline.render import checks, junit, markdown, terminal
    from sassline.render.progress import tracked

    if target:
        output.check_target(target, [*files, *filter(None, [baseline]), *request.inputs])
    form = form or named_by(target, get_args(Form)) or "text"
    required = Required(
        baseline=baseline,
        max_slowdown=max_slowdown,
        allow_gone=allow_gone or (),
        allow_noise=allow_noise,
        max_time=max_time,
        min_roof=min_roof,
        no_cause=no_cause or (),
        tensor_cores=tensor_cores or (),
        no_emulation=no_emulation,
        no_spills=no_spills,
        min_occupancy=min_occupancy,
    )
    found = check(files, Reading(request, gpu_targets or (), pairs(pair or ()), tracked), required)
    text = "".join(terminal.written(terminal.console_for(io.StringIO()), checks.document(found)))
    if target or form == "text":
        print(text, end="")
    if form == "json":
        output.deliver(output.as_json(found.json()), target)
    elif form != "text":
        writer = markdown.written if form == "markdown" else junit.written
        output.deliver(writer(checks.document(found, to_post=True)), target)
    elif target:
        output.deliver(text, target)
    output.complain(found.complaints)
    raise typer.Exit(found.ending)
