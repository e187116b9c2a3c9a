"""The `sassline` command. Each module of `sassline.cli.commands` is one subcommand, named like the module."""

import importlib
import signal
import sys
from typing import Annotated

import typer

from sassline.cli import commands, output
from sassline.cli.options import Command, Group
from sassline.errors import UserError
from sassline_core import __version__


def application() -> typer.Typer:
    app = typer.Typer(cls=Group, help=commands.__doc__, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for group, names in commands.GROUPS.items():
        for name in names:
            module = importlib.import_module(f"{commands.__name__}.{name}")
            app.command(name, rich_help_panel=group, cls=getattr(module, "PARSER", Command))(module.command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sassline {__version__}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", "-V", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Python's own handler does not always interrupt a wait. Elsewhere, temporary files need it to be removed.
    if sys.platform == "linux" and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    run()


def run() -> None:
    try:
        with output.checked_stdout():
            application()(prog_name="sassline")
    except (UserError, OSError) as error:
        output.complain([str(error)])
        sys.exit(output.BAD_INPUT)
