from typing import Annotated

import typer

from sassline.cli.options import TextOrJsonOption


def command(
    gpus: Annotated[
        list[str], typer.Argument(metavar="GPU...", help="A product (H100), a die (gb202) or a capability (9.0).")
    ],
    form: TextOrJsonOption = "text",
) -> None:
    """Print a GPU's integer rates by operation, each with its source, or set GPUs side by side.

    \b
    Examples:
      sassline rates H100
      sassline rates "RTX 4090" "RTX 5090"
    """
    from sassline.cli import output
    from sassline.lookup import rates
    from sassline.render.document import Heading, Tone, Toned

    found = [rates.gpu_named(name) for name in gpus]
    if form == "json":
        output.show_json(gpus=found)
    else:
        table, notes = rates.table(found), (Toned(line, Tone.FAINT) for line in rates.sources(found))
        output.show([Heading(table.title), table, *notes])
