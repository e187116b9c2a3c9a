from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sassline.cli.options import TextOrJsonOption, percentage, reads_reports
from sassline.errors import UserError
from sassline.render.formats import FIGURES, named_by
from sassline_core.base.settings import Settings

if TYPE_CHECKING:
    from sassline.run.request import Request

_MOST_TOGETHER = 4
_SLOWDOWN_PCT = Settings().slowdown_pct


@reads_reports
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reports of the kernels, each run alone.")],
    protect: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Keep this kernel within --slowdown of its time on the whole GPU."),
    ] = None,
    slowdown: Annotated[
        float | None,
        typer.Option(metavar="PCT", parser=percentage, help=f"What --protect allows. Default: {_SLOWDOWN_PCT:g}."),
    ] = None,
    partners_for: Annotated[
        str | None, typer.Option(metavar="NAME", help="Rank the other kernels as partners for this one.")
    ] = None,
    together: Annotated[
        bool, typer.Option("--together", help=f"Split the GPU among all the kernels, even more than {_MOST_TOGETHER}.")
    ] = False,
    form: TextOrJsonOption = "text",
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the plan: .svg, .png or .pdf.")] = None,
    *,
    request: "Request",
) -> None:
    """Split a GPU's SMs between kernels, and predict how they slow each other.

    Up to four kernels share the GPU, for the most throughput. Of more, the longest is given its best partners.

    \b
    Examples:
      sassline plan decode.ncu-rep prefill.ncu-rep
      sassline plan app.ncu-rep -k attention -k embed --protect attention --slowdown 20
      sassline plan app.ncu-rep --partners-for attention --chart partners.svg
    """
    from sassline.cli import output
    from sassline.render import plan as shown
    from sassline.render.drawing.files import figure
    from sassline.render.progress import tracked
    from sassline.run.batch import analyse_files
    from sassline.sharing import candidates, plan

    if slowdown is not None and not 0 < slowdown < float("inf"):
        raise UserError(f"--slowdown {slowdown:g}: give a percentage above 0")
    if slowdown and not protect:
        raise UserError("--slowdown needs --protect, to name the kernel that it is for")
    if together and partners_for:
        raise UserError("give --together or --partners-for, not both")
    if chart:
        if not named_by(chart, FIGURES):
            raise UserError(f"--chart {chart}: name a .svg, .png or .pdf file")
        output.check_target(chart, [*files, *request.inputs])

    batches = [analyse_files([path], request, tracked) for path in files]
    problems = [problem for batch in batches for problem in batch.problems]
    problems += [line for term, line in batches[0].unmatched.items() if all(term in b.unmatched for b in batches)]
    output.finish(problems)  # a plan without a kernel that was asked for would be another plan
    by_id = bool(request.selection.launches)
    launches = [launch for batch in batches for launch in candidates.longest_launches(batch.launches, by_id)]
    kernels, left_out = candidates.candidates(launches)
    is_ranking = bool(partners_for) or (len(launches) > _MOST_TOGETHER and not together)
    if len(kernels) < 2 or not is_ranking:
        output.finish(left_out)
    if len(kernels) < 2:
        raise UserError("a plan needs two kernels or more; to pair a kernel with itself, name its report twice")

    named = {
        candidates.called(name, kernels, option)
        for option, name in (("--protect", protect), ("--partners-for", partners_for))
        if name
    }
    if len(named) > 1:
        raise UserError("--protect and --partners-for must name the same kernel")
    gpu, limit = candidates.gpu_of(launches), (slowdown or _SLOWDOWN_PCT) if protect else None
    longest = max(kernels, key=lambda kernel: kernel.placement.curve.seconds(gpu.sms))
    first = named.pop() if named else longest if is_ranking else kernels[0]
    others = [kernel for kernel in kernels if kernel is not first]
    plans = plan.partners(first, others, gpu, limit) if is_ranking else [plan.plan([first, *others], gpu, limit)]

    if chart:
        output.deliver(figure(shown.chart(plans, gpu, is_ranking), chart.suffix[1:].lower()), chart)
    if form == "json":
        output.show_json(device=gpu.device, gpu_sms=gpu.sms, doubts=gpu.doubts, plans=plans, problems=left_out)
    else:
        output.show(shown.parts(plans, gpu, is_ranking))
    output.finish(left_out)
