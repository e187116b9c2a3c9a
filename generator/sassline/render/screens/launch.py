"""A screen for each launch."""

from collections.abc import Hashable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.text import Text

from sassline.render import application, code, relevance, text
from sassline.render.screens import brief
from sassline.render.terminal import inert, lines, table
from sassline.run.results import LaunchResult
from sassline.run.summary import kernel_key

_SAME_TIME = 1.1
"""Launches of the same work whose times are within this factor count as identical."""


def screens(console: Console, kernels: Sequence[LaunchResult], details: bool, asks_sms: bool = False) -> Iterator[str]:
    for number, (position, repeats) in enumerate(_distinct(kernels).items()):
        kernel = kernels[position]
        with_sms = asks_sms or relevance.is_about_sms(kernel)
        yield from lines(console, *[""] * bool(number), *_heading(kernel, details), *_repeats(repeats))
        if details:
            from sassline.render.screens.details import sections  # the charts are slow to load

            yield from lines(console, *sections(kernel, with_sms))
        else:
            yield from lines(console, *brief.answers(kernel, with_sms))
        for content in code.code_tables(kernel):
            yield from lines(console, "", Text(content.title, "bold"), table(content))
        if kernel.instructions == ():
            yield from lines(console, "", Text(code.NO_INSTRUCTIONS, "yellow"))


def are_identical(kernels: Sequence[LaunchResult]) -> bool:
    """Whether one screen would show them all, as for a benchmark's loop."""
    first = _likeness(kernels[0])
    return all(_likeness(kernel) == first for kernel in kernels) and len(_distinct(kernels)) == 1


def _distinct(kernels: Sequence[LaunchResult]) -> dict[int, list[tuple[int | None, float]]]:
    """By the position of each launch that is shown, the IDs and times of the later ones that are identical."""
    found: dict[int, list[tuple[int | None, float]]] = {}
    firsts: dict[Hashable, list[tuple[int, float]]] = {}
    for position, kernel in enumerate(kernels):
        seconds, earlier = kernel.seconds or 0, firsts.setdefault(_likeness(kernel), [])
        first = next((at for at, other in earlier if other / _SAME_TIME < seconds < other * _SAME_TIME), None)
        if first is None:
            found[position] = []
            earlier += [(position, seconds)] * bool(seconds)
        else:
            found[first].append((kernel.index, seconds))
    return found


def _likeness(kernel: LaunchResult) -> Hashable:
    verdict = kernel.verdict and (kernel.verdict.limit, tuple(change.cause for change in kernel.verdict.changes))
    ops = kernel.integer and kernel.integer.total_ops
    caller = tuple(application.origin(kernel.origin)), kernel.range_paths
    return kernel.file, kernel_key(kernel), kernel.contains, kernel.grid, kernel.block, caller, ops, verdict


def _repeats(repeats: Sequence[tuple[int | None, float]]) -> Iterator[RenderableType]:
    if repeats:
        ids, times = zip(*repeats, strict=True)
        span = " to ".join(dict.fromkeys(map(text.duration, (min(times), max(times)))))
        yield inert(
            f"The same holds for launch{'es' * (len(ids) > 1)} {text.some(map(str, ids), 8)}, at {span}.", "dim"
        )


def _heading(kernel: LaunchResult, details: bool) -> Iterator[RenderableType]:
    name = kernel.shown_name
    where = f"  launch {kernel.index} of {kernel.file}" if kernel.index is not None else ""
    yield inert(name, "bold reverse") + inert(where, "dim not reverse not bold")
    if details and kernel.demangled_name not in (None, name):
        yield inert(kernel.demangled_name or "", "dim")
    if facts := text.launch_facts(kernel) if details else text.workload(kernel):
        yield inert(", ".join(facts))
    yield from map(inert, application.origin(kernel.origin))
    if details and kernel.range_paths:
        yield inert(f"In NVTX range {', '.join(map('/'.join, kernel.range_paths))}")
