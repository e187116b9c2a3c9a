"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand, TyperGroup

from sassline.inputs.selection import NameBase, Selection

if TYPE_CHECKING:
    from sassline.run.request import Request


class _BareFlags:
    """Typer's help would give a flag the value `<bool>`, which it does not take."""

    def get_params(self, context: Any) -> Any:
        parameters = super().get_params(context)  # type: ignore[misc]
        for flag in (one for one in parameters if getattr(one, "is_flag", False)):
            flag.metavar = ""
        return parameters


class Command(_BareFlags, TyperCommand):
    pass


class Group(_BareFlags, TyperGroup):
    pass


TextOrJsonOption = Annotated[Literal["text", "json"], typer.Option("--format", help="Of standard output.")]
Reader = Annotated[
    Path | None,
    typer.Option(
        metavar="NCU",
        help="Read with the module bundled with this ncu (its program or folder), not PyPI's ncu-report.",
    ),
]
Weights = Annotated[
    str | None,
    typer.Option(metavar="PRESET|FILE", help="What counts as an integer op: a preset's name or a TOML file."),
]
Installs = Annotated[
    list[Path] | None,
    typer.Option(
        "--ncu", metavar="PATH", help="An ncu program or its folder; may be repeated. Default: every one that is found."
    ),
]
TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="SM", help="Only the compiled code that this GPU would load: sm_90 or 9.0. Repeatable."
    ),
]


def percentage(text: str) -> float:
    """With or without its sign."""
    try:
        return float(str(text).strip().removesuffix("%"))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a percentage, such as 5, 2.5 or 5%") from None


def _choice(*names: str, **more: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Choosing launches", **more)


KernelOption = Annotated[
    list[str] | None,
    _choice(
        "--kernel-name",
        "-k",
        metavar="NAME",
        help="Only kernels of this name, in full or as printed, or with a match of regex:EXPRESSION. Repeatable.",
    ),
]
NameBaseOption = Annotated[NameBase, _choice("--kernel-name-base", help="Which of a kernel's names -k matches.")]


def reader_folder(ncu: Path | None) -> Path | None:
    if ncu is None:
        return None
    from sassline.inputs.slices import load_reader
    from sassline.ncu.find import find_ncu

    load_reader(folder := find_ncu(ncu).root / "extras" / "python")
    return folder


def _request(
    *,
    kernels: KernelOption = None,
    name_base: NameBaseOption = NameBase.FUNCTION,
    launches: Annotated[
        list[int] | None, _choice("--launch", metavar="ID", min=0, help="Only the launch with this ID. Repeatable.")
    ] = None,
    nvtx_include: Annotated[
        list[str] | None,
        _choice(metavar="RANGES", help="Only launches in these NVTX ranges, as ncu spells them: step/. Repeatable."),
    ] = None,
    nvtx_exclude: Annotated[
        list[str] | None, _choice(metavar="RANGES", help="No launches in these NVTX ranges. Repeatable.")
    ] = None,
    weights: Weights = None,
    chip: Annotated[
        str | None,
        typer.Option(metavar="GPU", help="The GPU of an opcode table: a chip, a compute capability or a GPU model."),
    ] = None,
    reader: Reader = None,
) -> "Request":
    from sassline.lookup.chip_names import CC_OF_DIE, die_named
    from sassline.run.request import Request
    from sassline.settings.user_settings import load_settings

    return Request(
        load_settings(weights),
        Selection(kernels or (), name_base, launches or (), nvtx_include or (), nvtx_exclude or ()),
        reader_folder(reader),
        table_cc=None if chip is None else CC_OF_DIE[die_named(chip)],
        weights_file=Path(weights) if weights else None,
        owns_process=True,
    )


def reads_reports(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `_request`, and passes it their outcome as its keyword `request`."""
    shared = inspect.signature(_request).parameters
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "request"]

    def with_options(**options: Any) -> None:
        request = _request(**{name: options.pop(name) for name in shared})
        command(**options, request=request)

    signature = inspect.Signature([*own, *shared.values()])
    vars(with_options).update(__signature__=signature)
    with_options.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    with_options.__doc__ = command.__doc__
    return with_options
