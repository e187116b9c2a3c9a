from typing import TYPE_CHECKING, Annotated

import typer

from sassline.cli.options import TextOrJsonOption

if TYPE_CHECKING:
    from collections.abc import Iterator

    from sassline.lookup.metric_names.lookup import Answer, Query


def command(
    name: Annotated[str, typer.Argument(help="A metric or event of nvprof, or a metric of any version of ncu.")],
    chip: Annotated[
        str | None, typer.Option(help="A die (gh100), a compute capability (9.0) or a product (H100). Default: all.")
    ] = None,
    form: TextOrJsonOption = "text",
) -> None:
    """Find the ncu metric for an old or nvprof name, with the command that collects it.

    Ends with 1 if the chip has no such metric, and says why.

    \b
    Examples:
      sassline metric achieved_occupancy
      sassline metric sm__active_warps_sum --chip "GTX 1650"
      sassline metric tensor_int_fu_utilization --chip 7.2
    """
    from dataclasses import asdict

    from sassline.cli import output
    from sassline.lookup.chip_names import CC_OF_DIE, die_named
    from sassline.lookup.metric_names.lookup import answer, understand

    query = understand(name)
    dies_by_answer: dict[Answer, list[str]] = {}
    for die in [die_named(chip)] if chip is not None else CC_OF_DIE:
        dies_by_answer.setdefault(answer(query, die, suggest=chip is not None), []).append(die)
    if form == "json":
        answers = [
            {"dies": dies, **asdict(found), "command": _command(found)} for found, dies in dies_by_answer.items()
        ]
        document = {"name": query.name, "origin": query.origin, "note": query.note, "answers": answers}
        output.deliver(output.as_json(document), None)
    else:
        print("\n".join(_lines(query, dies_by_answer)))
    if not any(found.formula for found in dies_by_answer):
        raise typer.Exit(1)


def _command(found: "Answer") -> str | None:
    return f"ncu --metrics {','.join(found.metrics)} ./app" if found.metrics else None


def _lines(query: "Query", dies_by_answer: "dict[Answer, list[str]]") -> "Iterator[str]":
    from sassline.lookup.chip_names import described

    yield f"{query.name} is a name from {query.origin}. {query.note}".rstrip()
    if query.formula is None:
        return
    for found, dies in dies_by_answer.items():
        yield f"\nOn {described(dies)}:"
        if found.formula:
            yield from (f"  {found.formula}", f"  {_command(found)}")
        else:
            yield f"  n/a: {found.reason}."
            yield from (f"  try {name}" for name in found.near)
