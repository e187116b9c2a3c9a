"""What is known of a saved launch before it is loaded, and what every kind of input provides."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from sassline.inputs.callers import Caller, Frame, callers
from sassline.inputs.nvtx import Range
from sassline.inputs.operators import operators, own_name
from sassline.inputs.schema import KERNEL
from sassline_core.base.settings import Settings
from sassline_core.launch.action import Action
from sassline_core.launch.launch import Launch

MOST_LAUNCHES = 100_000
LEAST_LAUNCH_BYTES = 48 << 10
"""However few counters a launch has, it costs the time and memory of this much of a report."""
_GRADIENT = re.compile(r"(?i)backward|bprop|_bwd")


@dataclass(frozen=True, slots=True)
class Origin:
    file: str
    index: int
    """From 0, in launch order: the ID that ncu shows."""
    workload: str
    """`kernel`, `range`, `graph`, `command list` or `opcode table`."""
    process: int | None
    name: str = ""
    demangled_name: str = ""
    mangled_name: str = ""
    nvtx: tuple[Range, ...] = ()
    """The ranges that were open: push/pop ones, outermost first, then start/end ones."""
    stack: tuple[Frame, ...] = ()
    """Of Python, the innermost frame first."""
    thread: int = 0
    elsewhere: tuple[tuple[int, tuple[Range, ...]], ...] = ()
    """Each other thread, with the ranges that it had open."""
    caller: Caller | None = None
    """Known once the whole file was listed."""

    @property
    def range_paths(self) -> tuple[tuple[str, ...], ...]:
        """The names of each domain's stack, and of each start/end range. PyTorch's operators are left out."""
        stacks: dict[str | None, list[str]] = {}
        for found in self.nvtx:
            if found.nested and (name := own_name(found)) is not None:
                stacks.setdefault(found.domain, []).append(name)
        return (*map(tuple, stacks.values()), *((found.name,) for found in self.nvtx if not found.nested))


def with_callers(origins: Sequence[Origin]) -> list[Origin]:
    """Takes all of a file, since a backward launch is traced through a forward one that may not be chosen."""
    by_process: dict[int | None, list[Origin]] = {}
    for origin in origins:
        by_process.setdefault(origin.process, []).append(origin)
    traced: dict[int, Origin] = {}
    for launches in by_process.values():
        found = callers((origin.demangled_name, operators(origin.nvtx), origin.stack) for origin in launches)
        known = [replace(origin, caller=caller) for origin, caller in zip(launches, found, strict=True)]
        traced |= {origin.index: origin for origin in _inside_backward(known)}
    return [traced[origin.index] for origin in origins]


def _inside_backward(launches: Sequence[Origin]) -> Iterator[Origin]:
    """Autograd launches from its own threads, while the caller of `backward()` waits inside its ranges.

    That caller is known only if no third thread launches.
    """
    first = launches[0].thread
    others = [(one, one.caller or Caller()) for one in launches if one.thread != first]
    engines = {one.thread for one, by in others if by.backward or (by.owner and _GRADIENT.search(one.demangled_name))}
    is_known = all(one.thread in engines for one, _ in others)
    for one in launches:
        around = dict(one.elsewhere).get(first, ()) if is_known else ()
        lent = [found for found in around if found not in one.nvtx and own_name(found) is not None]
        yield replace(one, nvtx=(*lent, *one.nvtx)) if lent else one


class SavedLaunch(Launch):
    def __init__(self, action: Action, settings: Settings | None, origin: Origin) -> None:
        super().__init__(action, settings)
        self.origin = origin
        if origin.workload == KERNEL:
            self.name = origin.name


class Part(Protocol):
    """Some launches of an input, few enough to load at once. It can be pickled for another process."""

    @property
    def origins(self) -> Sequence[Origin]: ...

    def launches(self, settings: Settings | None) -> Iterator[SavedLaunch]:
        """Those of `origins` that can be read, in that order."""


class Source(Protocol):
    """An input file, of which only the list of launches is held in memory."""

    origins: list[Origin]
    problems: list[str]
    """What is wrong with a file that can be read in part."""

    def size(self, origins: Sequence[Origin]) -> int:
        """In bytes of a report, as a measure of the work."""

    def parts(self, origins: Sequence[Origin]) -> Iterator[Part]:
        """These launches, in whatever order is quickest."""
