"""A screen for each launch."""

from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.text import Text

from sassline.render import application, code, text
from sassline.render.screens import brief
from sassline.render.terminal import inert, lines, table
from sassline.run.results import LaunchResult

MOST_LINES = 30


def screens(console: Console, kernels: Sequence[LaunchResult], details: bool) -> Iterator[str]:
    for position, kernel in enumerate(kernels):
        heading = list(lines(console, *_heading(kernel, kernel.short_name or kernel.name, details)))
        yield from ["\n"] * bool(position) + heading
        if details:
            from sassline.render.screens.details import sections  # the charts are slow to load

            yield from lines(console, *sections(kernel))
        else:
            yield from brief.answers(console, kernel, MOST_LINES - len(heading))
        for content in code.code_tables(kernel):
            yield from lines(console, "", Text(content.title, "bold"), table(content))
        if kernel.instructions == ():
            yield from lines(console, "", Text(code.NO_INSTRUCTIONS, "yellow"))


def _heading(kernel: LaunchResult, name: str, details: bool) -> Iterator[RenderableType]:
    where = f"  launch {kernel.index} of {kernel.file}" if kernel.index is not None else ""
    yield inert(name, "bold reverse") + inert(where, "dim not reverse not bold")
    if details and kernel.demangled_name not in (None, name):
        yield inert(kernel.demangled_name or "", "dim")
    if facts := text.launch_facts(kernel):
        yield inert(", ".join(facts))
    yield from map(inert, application.origin(kernel.origin))
    if details and kernel.range_paths:
        yield inert(f"In NVTX range {', '.join(map('/'.join, kernel.range_paths))}")
