from typing import Annotated

import typer

from sassline.cli.options import Installs, Weights
from sassline.errors import UserError


def command(
    ncu: Installs = None,
    system: Annotated[
        bool, typer.Option("--system", help="Also install into ncu's own folder, for containers and shared machines.")
    ] = False,
    weights: Weights = None,
) -> None:
    """Add sassline's sections to ncu and its GUI, and check that they load.

    \b
    Examples:
      sassline install
      sassline install --ncu /opt/nvidia/nsight-compute/2025.3.1 --weights my-weights.toml
    """
    from sassline.ncu.find import NO_DEPLOYMENT, find_all
    from sassline.ncu.install import install, targets
    from sassline.settings.user_settings import load_settings
    from sassline_core import __version__

    settings, done, failures = load_settings(weights), set(), []
    for found in find_all(ncu or ()):
        try:
            for folder, own in targets(found, system).items():
                if folder not in done:
                    install(found, folder, own, settings)
                    done.add(folder)
                    typer.echo(f"{found} loads every section and rule of sassline {__version__} from {folder}")
                    if own:
                        typer.echo(f"  for users who set {NO_DEPLOYMENT}=1 or have no writable home")
        except UserError as error:
            failures.append(str(error))
    if failures:
        raise UserError("; ".join(dict.fromkeys(failures)))
    typer.echo(
        f"Weights: {weights or settings.preset}. Restart the GUI if it is open, or run: ncu --set sassline ./app"
    )
