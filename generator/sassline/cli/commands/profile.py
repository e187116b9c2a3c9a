import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sassline.cli.options import Command, Weights, percentage
from sassline.ncu import arguments
from sassline_core.base.settings import Settings


class _PassThrough(Command):
    """Takes only its own options, and only before the program, which may well have a `--weights` too."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options, program = arguments.split(args)
        names = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        own = arguments.as_words(option for option in options if option[0] in names)
        for_ncu = arguments.as_words(option for option in options if option[0] not in names)
        return super().parse_args(ctx, [*own, "--", *for_ncu, "--", *program])


PARSER = _PassThrough


def command(
    words: Annotated[list[str], typer.Argument(metavar="[NCU OPTIONS] -- PROGRAM [ARGUMENTS]", show_default=False)],
    top: Annotated[
        float | None,
        typer.Option(
            metavar="PCT",
            parser=percentage,
            help="Run the program twice: time every launch, then profile one of each kernel and shape that make up "
            "this share of the time.",
        ),
    ] = None,
    ncu: Annotated[
        Path | None, typer.Option(metavar="PATH", help="An ncu program or its folder. Default: the one on PATH.")
    ] = None,
    no_origins: Annotated[
        bool,
        typer.Option(
            "--no-origins",
            help="Run a Python program as ncu alone would. By default its launches get their PyTorch operator and "
            "line, and autotuning, NCCL and all local ranks but the first are left out.",
        ),
    ] = False,
    weights: Weights = None,
) -> None:
    """Run a program under Nsight Compute (ncu), and collect what the verdict needs.

    Collects `--set sassline` unless you give --set, --section or --metrics.
    Other options go to ncu, and its exit code is the command's.

    \b
    Examples:
      sassline profile -- ./app
      sassline profile --top 90 -o model -- python model.py
      sassline profile -o report -k regex:gemm -c 3 -- python train.py
      sassline profile --set full -o report -- ./app
    """
    from sassline.cli import output
    from sassline.ncu.job import profiled
    from sassline.ncu.profile import ncu_command
    from sassline.settings.user_settings import load_settings

    asked, settings = ncu_command(words), load_settings(weights)
    with profiled(asked, top, ncu, settings, lambda line: output.complain([line]), not no_origins) as outcome:
        if report := outcome.report:
            _show(report, settings)
            is_kept = "--export" in asked.given
            output.complain([f"saved as {report}" if is_kept else "nothing was saved: -o REPORT would keep the report"])
    output.complain([outcome.advice] if outcome.advice else [])
    raise typer.Exit(outcome.code)


def _show(report: Path, settings: Settings) -> None:
    from sassline.cli import output
    from sassline.render.progress import tracked
    from sassline.render.screens.program import overview
    from sassline.render.terminal import console_for
    from sassline.run.batch import Request, analyse_files

    batch = analyse_files([report], Request(settings, owns_process=True), tracked)
    sys.stdout.writelines(overview(console_for(sys.stdout), batch.launches) if batch.launches else ())
    output.complain(batch.problems)
