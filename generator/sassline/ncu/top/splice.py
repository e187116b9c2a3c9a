"""Makes one report of the two runs: every launch of the first, with those that the second profiled in their place."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sassline.inputs import framing, kinds, schema
from sassline.inputs.framing import Block, Entry
from sassline.inputs.operators import call_pattern
from sassline.inputs.report import open_ranges
from sassline.inputs.schema import KERNEL, SOURCE
from sassline.ncu.top.choice import Shape, Timed

TIME = "gpu__time_duration.sum"
_SHARED = "launch__shared_mem_per_block_dynamic"


class Run:
    """The report of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: list[str] = []
        """Of metrics. Results refer to them by position."""
        self.launches: list[Timed] = []
        for header, entries in self.blocks():
            self.names += header.StringTable.Strings
            process = header.Process.ProcessID
            self.launches += [self._timed(message, process) for kind, message in entries if kind == KERNEL]

    def start(self) -> bytes:
        with kinds.opened(self.path) as stream:
            return framing.read_header(stream)

    def blocks(self) -> Iterator[Block]:
        """Those that are whole: ncu may have been killed."""
        with kinds.opened(self.path) as stream, suppress(framing.Damaged):
            framing.read_header(stream)
            yield from framing.read_blocks(stream)

    def _timed(self, message: bytes, process: int) -> Timed:
        result = schema.with_metrics("ProfileResult").FromString(message)
        found = {self.names[metric.NameId]: metric for metric in result.MetricResults}
        nanoseconds, shared = (_number(found[name].MetricValue) if name in found else 0 for name in (TIME, _SHARED))
        grid, block = ((sizes.X, sizes.Y, sizes.Z) for sizes in (result.GridSize, result.BlockSize))
        names = (result.KernelMangledName, result.KernelFunctionName, result.KernelDemangledName)
        mangled, function, demangled = (sys.intern(schema.text(name)) for name in names)
        ranges = open_ranges(result.Nvtx, result.ThreadID)
        shape, called = Shape(mangled, grid, block, int(shared)), tuple(filter(None, map(call_pattern, ranges)))
        return Timed(shape, (function, demangled), process, nanoseconds / 1e9, called)


def _number(value: Any) -> float:
    """0 for the NaN of a launch that failed."""
    number: float = value.DoubleValue or value.Uint64Value or value.Uint32Value
    return number if 0 <= number < 2**63 else 0


def spliced(first: Run, second: Run, match_of: dict[int, int]) -> Iterator[bytes]:
    """The code is the second run's alone, since two runs may number their modules differently."""
    positions = {name: position for position, name in enumerate(dict.fromkeys(first.names + second.names))}
    results, sources = [], dict[int, list[Entry]]()
    for header, entries in second.blocks():
        results += [entry for entry in entries if entry.kind == KERNEL]
        sources.setdefault(header.Process.ProcessID, []).extend(entry for entry in entries if entry.kind == SOURCE)

    yield first.start()
    names, count, with_code = list(positions), 0, set()
    for header, entries in first.blocks():
        header.StringTable.Strings[:], names = names, []
        kept = []
        for entry in entries:
            if entry.kind == KERNEL:
                if (match := match_of.get(count)) is not None:
                    if (processes := (header.Process.ProcessID, second.launches[match].process)) not in with_code:
                        with_code.add(processes)
                        for source in sources[processes[1]]:
                            yield framing.framed_block(type(header)(Process=header.Process), [source])
                    entry = _in_place_of(entry, results[match], second.names, positions)
                count += 1
            kept += [entry] if entry.kind != SOURCE else []
        yield framing.framed_block(header, kept)


def _in_place_of(timed: Entry, profiled: Entry, names: list[str], positions: dict[str, int]) -> Entry:
    """It keeps the timed launch's ranges and stacks, which the launches around it refer to."""
    old, result = (schema.with_metrics("ProfileResult").FromString(entry.message) for entry in (timed, profiled))
    result.ThreadID = old.ThreadID
    for field in filter(old.HasField, ("Nvtx", "CpuStack", "PythonStack")):
        getattr(result, field).CopyFrom(getattr(old, field))
    for metric in result.MetricResults:
        metric.NameId = positions[names[metric.NameId]]
    return Entry(KERNEL, result.SerializeToString())
