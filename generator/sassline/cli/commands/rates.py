import sys
from typing import Annotated

import typer

from sassline.cli.options import TextOrJson, TextOrJsonOption


def command(
    gpus: Annotated[
        list[str], typer.Argument(metavar="GPU...", help="A product (H100), a die (gb202) or a capability (9.0).")
    ],
    form: TextOrJsonOption = TextOrJson.TEXT,
) -> None:
    """Print a GPU's integer rates by operation, each with its source, or set GPUs side by side.

    \b
    Examples:
      sassline rates H100
      sassline rates "RTX 4090" "RTX 5090"
    """
    from sassline.cli import output
    from sassline.lookup import rates
    from sassline.render import terminal
    from sassline.run.results import SCHEMA, plain

    found = [rates.gpu_named(name) for name in gpus]
    if form is TextOrJson.JSON:
        output.deliver(output.as_json({"schema": SCHEMA, "gpus": plain(found)}), None)
        return
    table = rates.table(found)
    notes = (terminal.inert(line, "dim") for line in rates.sources(found))
    terminal.show(
        terminal.console_for(sys.stdout), terminal.inert(table.title, "bold"), terminal.table(table), "", *notes
    )
