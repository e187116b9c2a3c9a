import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from sassline.cli.options import Weights
from sassline.errors import UserError


def command(
    folder: Annotated[Path, typer.Argument(help="Created if need be. No file that you added or edited is replaced.")],
    ncu_version: Annotated[
        str | None, typer.Option(metavar="YEAR.N", help="Fit the pack to this ncu. GR100 needs 2026.3.")
    ] = None,
    weights: Weights = None,
) -> None:
    """Write sassline's sections as one folder, for a machine without Python.

    \b
    Examples:
      sassline pack sassline-pack && scp -r sassline-pack gpu-box:
      sassline pack old-pack --ncu-version 2023.2
    """
    from sassline.ncu import pack
    from sassline.ncu.folder import write
    from sassline.settings.user_settings import load_settings

    version = _parse(ncu_version) if ncu_version else None
    write(folder, pack.contents(version, load_settings(weights)))
    typer.echo(f"Wrote the pack to {folder}. To use it:")
    typer.echo(f"  ncu --section-folder {shlex.quote(str(folder.absolute()))} --set sassline ./app")


def _parse(text: str) -> tuple[int, ...]:
    from sassline.pack.generate import OLDEST_NCU

    if not re.fullmatch(r"\d{4}(\.\d{1,4})+", text) or (version := tuple(map(int, text.split(".")))) < OLDEST_NCU:
        raise UserError(f"--ncu-version takes a version such as 2024.3, from {OLDEST_NCU[0]}.{OLDEST_NCU[1]} on")
    return version
