"""Keeps the pack in a sub-folder of the stock sections, which ncu and its GUI search with no options."""

from collections.abc import Sequence
from pathlib import Path

from sassline.errors import UserError
from sassline.files import scratch_folder
from sassline.ncu import folder as pack_folder
from sassline.ncu import pack
from sassline.ncu.find import Ncu, find_all
from sassline.settings.user_settings import load_settings
from sassline_core.base.settings import Settings

FOLDER = "sassline"


def targets(ncu: Ncu, system: bool) -> dict[Path, bool]:
    """The folders to install to, each with whether it is in ncu's own install."""
    own, used = ncu.stock_folder(own=True), ncu.stock_folder()
    if used == own and not system:
        raise UserError(
            f"{ncu} keeps no sections for this user (HOME is not writable, or deployment is off): "
            f"install into {own} with --system, or use `sassline profile`"
        )
    return {folder / FOLDER: folder == own for folder in ([own, used] if system else [used])}


def install(ncu: Ncu, folder: Path, own: bool, settings: Settings) -> None:
    files = pack.contents(ncu.version, settings)
    # Try it aside first, so that a pack that this ncu cannot load never replaces one that works.
    with scratch_folder() as trial:
        pack_folder.write(trial, files)
        pack.check(ncu, trial, ncu.loaded("sections", [trial]), ncu.loaded("rules", [trial]))
    pack_folder.write(folder, files)
    pack.check(ncu, folder, ncu.loaded("sections", own=own), ncu.loaded("rules", own=own))


def installed(given: Sequence[Path] = (), system: bool = False) -> list[Path]:
    """The packs of the named installs, or else all of this user's, even those whose ncu is gone."""
    folders = [] if given else sorted(Path.home().glob("Documents/NVIDIA Nsight Compute/*/Sections"))
    try:
        ncus = find_all(given)
    except UserError:
        if given or system:
            raise
        ncus = []
    for ncu in ncus:
        own, used = ncu.stock_folder(own=True), ncu.stock_folder()
        folders += [folder for folder in (own, used) if system or folder != own]
    return list(filter(pack_folder.is_pack, dict.fromkeys(folder.resolve() / FOLDER for folder in folders)))


def refresh_calibration() -> list[Path]:
    """Gives this user's installed packs the current calibration, and keeps the weights that they were given."""
    calibration, folders = load_settings().calibration, installed()
    for folder in folders:
        pack_folder.recalibrate(folder, calibration)
    return folders
