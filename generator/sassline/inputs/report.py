"""Lists the launches of a report, checks what NVIDIA's reader accepts in silence, and cuts slices for that reader.

A slice has only the binaries that its launches ran, and none of their sections: the reader would spend
most of its time on those, and never free the 1.4 MiB a launch that they take.
"""

import hashlib
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from sassline.errors import UserError
from sassline.inputs import framing
from sassline.inputs.callers import Frame
from sassline.inputs.cpp_names import untagged
from sassline.inputs.framing import Block, Entry
from sassline.inputs.nvtx import Range
from sassline.inputs.origin import LEAST_LAUNCH_BYTES, MOST_LAUNCHES, Origin
from sassline.inputs.schema import KERNEL, RESULTS, SOURCE, text
from sassline.inputs.scratch import Scratch
from sassline.inputs.slices import Slice, reader_version

_SLICE_BYTES = 8 << 20
_SLICE_BINARY_BYTES = 12 << 20
_BINARY_DISCOUNT = 8
"""A byte of a launch costs about as much memory as this many of a binary."""

_Module = tuple[int | None, int]
"""A process, and the number by which it refers to a binary."""


class _Place(NamedTuple):
    offset: int
    size: int
    kind: str
    header: bytes
    """Of the entry's block, without its names and session."""


class _Stored(NamedTuple):
    place: _Place
    modules: tuple[_Module, ...]
    digest: bytes | None

    @property
    def weight(self) -> int:
        return max(self.place.size, LEAST_LAUNCH_BYTES)


class Report:
    """Raises `UserError` if nothing can be read. `problems` says what is wrong with a report that can be, in part."""

    def __init__(self, path: Path, stream: BufferedIOBase, in_place: bool, reader: Path | None = None) -> None:
        """Unless the bytes of `stream` can be read again `in_place`, at `path`, a copy is kept."""
        self.path, self._reader = path, reader
        self.origins: list[Origin] = []
        self.problems: list[str] = []
        self.ncu_version: str | None = None
        self.start = framing.read_header(stream)
        self._launches: dict[int, _Stored] = {}
        self._unreadable: list[int] = []
        self._setup: list[tuple[int, bytes]] = []
        """The headers that add names or describe the session, by their offsets. Every slice needs them."""
        self._sources: dict[_Module, list[_Place]] = {}
        self._digests: dict[_Module, bytes] = {}
        self._shared: dict[Any, Any] = {}
        self._copy = None if in_place else Scratch([self.start])
        self._plain = self._copy.path if self._copy else path.absolute()
        self._scan(stream)
        self._check_age(reader_version(reader, self.start))

    def size(self, origins: Sequence[Origin]) -> int:
        stored = [self._launches[origin.index] for origin in origins]
        binaries = self._places_of({module for found in stored for module in found.modules})
        return sum(found.weight for found in stored) + sum(place.size for place in binaries) // _BINARY_DISCOUNT

    def parts(self, origins: Sequence[Origin], in_order: bool = False) -> Iterator[Slice]:
        """Unless `in_order`, the launches of one binary and kernel come together, so that each is loaded once."""
        if not in_order:
            origins = sorted(
                origins, key=lambda origin: (self._launches[origin.index].digest or b"", origin.mangled_name)
            )
        chosen: list[Origin] = []
        modules: set[_Module] = set()
        size = binary_size = 0
        for origin in origins:
            stored = self._launches[origin.index]
            is_full = binary_size >= _SLICE_BINARY_BYTES and not in_order and not modules.issuperset(stored.modules)
            if size >= _SLICE_BYTES or is_full:
                yield self._slice(chosen, modules)
                chosen, modules, size, binary_size = [], set(), 0, 0
            chosen.append(origin)
            size += stored.weight
            binary_size += sum(place.size for place in self._places_of(set(stored.modules) - modules))
            modules.update(stored.modules)
        if chosen:
            yield self._slice(chosen, modules)

    def blocks(self) -> Iterator[Block]:
        with self._plain.open("rb") as file:
            framing.read_header(file)
            yield from framing.read_blocks(file)

    def _scan(self, stream: BufferedIOBase) -> None:
        try:
            for block in framing.read_blocks(stream):
                if self._copy:
                    self._copy.append(framing.framed_block(*block))
                self._note(block, self._copy.size if self._copy else stream.tell())
        except framing.Damaged as error:
            if not self.origins:
                raise
            whole = f"{len(self.origins):,} launches" if len(self.origins) > 1 else "launch"
            self.problems.append(f"{self.path}: {error}; only the first {whole} survived")
        if self._unreadable:
            self.problems.append(unreadable(self.path, self._unreadable, len(self.origins) + len(self._unreadable)))
        elif not self.origins:
            raise UserError("the report has no profiled launches")

    def _note(self, block: Block, end: int) -> None:
        header, offset = block.header, end - block.header.PayloadSize
        for info in header.SessionDetails.VersionInfo:
            if info.Provider == "Nsight Compute Target":
                self.ncu_version = self.ncu_version or text(info.Version).partition(" ")[0]
        if header.HasField("SessionDetails") or header.StringTable.Strings:
            self._setup.append((offset, framing.framed_block(header, [])))
        header.ClearField("SessionDetails")
        header.StringTable.ClearField("Strings")
        bare, process = self._once(framing.framed_block(header, [])[4:]), header.Process.ProcessID or None
        for kind, message in block.entries:
            place = _Place(offset + 4, len(message), kind, bare)
            offset += 4 + len(message)
            index = len(self.origins) + len(self._unreadable)
            try:
                if kind == SOURCE:
                    self._note_source(framing.parsed("SourceData", message), process, place)
                elif kind in RESULTS:
                    self._note_launch(framing.parsed(RESULTS[kind][0], message), process, place, index)
            except framing.Damaged:  # it costs that launch alone, or the code of that binary
                self._unreadable += [index] if kind in RESULTS else []
        if len(self.origins) > MOST_LAUNCHES:
            raise UserError(f"the report is over the limit of {MOST_LAUNCHES:,} launches")

    def _note_source(self, source: Any, process: int | None, place: _Place) -> None:
        self._sources.setdefault((process, source.Reference), []).append(place)
        if binary := source.Binary:
            self._digests[process, source.Reference] = hashlib.sha256(binary).digest()

    def _note_launch(self, result: Any, process: int | None, place: _Place, index: int) -> None:
        modules: tuple[_Module, ...]
        stack: tuple[Frame, ...] = ()
        if place.kind == KERNEL:
            names = [result.KernelFunctionName, result.KernelDemangledName, result.KernelMangledName]
            modules = ((process, result.Source.Reference),)
            if result.Source.Binary:  # a module's first launch may carry it
                self._note_source(result.Source, process, place)
            digest = self._digests.get(modules[0])
            frames = (Frame(text(one.FileName), one.Line, text(one.FuncName)) for one in result.PythonStack.Frames)
            stack = self._once(tuple(map(self._once, frames)))
        else:
            names, digest = [place.kind] * 3, None
            modules = tuple((process, reference) for reference in result.References)
        name, demangled, mangled = (sys.intern(text(name or names[0])) for name in names)  # a C function has one
        name = untagged(name, demangled)
        ranges = self._once(tuple(open_ranges(result.Nvtx, result.ThreadID)))
        file = sys.intern(str(self.path))
        others = ((one.TID, tuple(open_ranges(result.Nvtx, one.TID))) for one in result.Nvtx.Threads)
        threads = result.ThreadID, self._once(tuple(pair for pair in others if pair[0] != result.ThreadID))
        self.origins.append(Origin(file, index, place.kind, process, name, demangled, mangled, ranges, stack, *threads))
        self._launches[index] = _Stored(place, self._once(modules), digest)

    def _once(self, value: Any) -> Any:
        """One copy of what many launches have in common."""
        return self._shared.setdefault(value, value)

    def _places_of(self, modules: set[_Module]) -> list[_Place]:
        return [place for module in modules for place in self._sources.get(module, ())]

    def _slice(self, origins: Sequence[Origin], modules: set[_Module]) -> Slice:
        stored = [self._launches[origin.index] for origin in origins]
        launches = {found.place for found in stored}
        try:
            with self._plain.open("rb") as file:
                places = launches.union(self._places_of(modules))
                blocks = [(place.offset, _lean_block(file, place, place in launches)) for place in places]
        except OSError as error:
            raise UserError(f"{self.path}: {error.strerror}") from None
        except framing.Damaged:
            raise UserError(f"{self.path}: the file changed while it was read") from None
        pieces = [self.start, *(block for _, block in sorted(self._setup + blocks, key=lambda pair: pair[0]))]
        return Slice(pieces, origins, [found.digest for found in stored], self._reader)

    def _check_age(self, reader: str) -> None:
        if self.ncu_version and reader and _release(self.ncu_version) > _release(reader):
            self.problems.append(
                f"{self.path}: recorded by ncu {self.ncu_version}, which is newer than the reader ({reader}), "
                "so results may be incomplete; run `pip install -U ncu-report`, or name that ncu with --reader"
            )


def unreadable(path: object, indexes: Collection[int], total: int) -> str:
    return (
        f"{path}: NVIDIA's reader cannot read {len(indexes):,} of {total:,} launches, "
        f"from launch {min(indexes)}: the file is damaged, or newer than the reader"
    )


def open_ranges(state: Any, thread_id: int) -> Iterator[Range]:
    domains = {domain.Id: text(domain.Name) for domain in state.Domains if domain.Id != state.DefaultDomain}
    threads = (thread for thread in state.Threads if thread_id == thread.TID or state.PushPopRangeScope)
    for stack in (stack for thread in threads for stack in thread.PushPopDomains):
        yield from (Range(domains.get(stack.Id), text(found.Name), True) for found in stack.Stack)
    for spans in state.StartEndDomains:
        yield from (Range(domains.get(spans.Id), text(found.Name), False) for found in spans.Ranges)


def _lean_block(file: BinaryIO, place: _Place, is_launch: bool) -> bytes:
    file.seek(place.offset)
    entry = Entry(place.kind, file.read(place.size))
    if place.kind != SOURCE:
        result = framing.parsed(RESULTS[place.kind][0], entry.message)
        result.ClearField("Sections")
        entry = (
            Entry(place.kind, result.SerializeToString())
            if is_launch
            else Entry(SOURCE, result.Source.SerializeToString())
        )
    return framing.framed_block(framing.parsed("BlockHeader", place.header), [entry])


def _release(version: str) -> list[int]:
    """Year and release. Patch releases add no formats or GPUs that the reader would have to know."""
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
