"""A whole profiling job, with or without `--top`, for the command and the Python interface alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sassline.errors import UserError
from sassline.ncu import python
from sassline.ncu.arguments import Command
from sassline.ncu.find import find_ncu
from sassline.ncu.profile import with_pack
from sassline.ncu.top import profile_top
from sassline.ncu.top.options import share
from sassline_core.base.settings import Settings


class Outcome(NamedTuple):
    code: int
    advice: str | None
    """What to do, if ncu failed in a known way."""
    report: Path | None
    """Of `--top`, if it timed a launch. Without `-o`, it lasts until the end of `profiled`."""
    interruption: int
    """128 plus the number of a signal that came meanwhile, or 0."""


@contextmanager
def profiled(
    command: Command,
    top: float | None,
    ncu: Path | None,
    settings: Settings,
    say: Callable[[str], None],
    origins: bool = True,
) -> Iterator[Outcome]:
    if top is not None and not 1 <= top <= 100:
        raise UserError(f"--top {top:g}: give a percentage of the time from 1 to 100, such as 90")
    shared, found = share(command) if top else None, find_ncu(ncu)
    given = command.given
    if origins := origins and python.wants_origins(command):
        command = python.with_origins(command, found.version)
        shared = shared and share(command)
    with with_pack(found, settings, command) as profiler:
        profiler.given = given  # advice names no option that the user did not give
        if origins:
            profiler.environment = python.environment(profiler.environment, profiler.scratch, command.given)
        with profiler.deferring_signals():
            if top and shared:
                report, code = profile_top(profiler, top, shared, say)
            else:
                report, code = None, profiler.run(command.options, command.program)
        yield Outcome(code or (2 if profiler.lost_output else 0), profiler.advice, report, profiler.interruption)
