"""From files of compiled code to entries: first every kernel is listed, and then only the chosen are disassembled."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from pathlib import Path

from sassline.builds import kernels
from sassline.builds.choice import Progress, choose
from sassline.builds.kernels import CODE, Entry
from sassline.errors import UserError
from sassline.files import scratch_folder
from sassline.inputs.binaries import programs
from sassline.inputs.binaries.catalogue import Held
from sassline.inputs.binaries.containers import PTX
from sassline.inputs.binaries.cubin import Cubin
from sassline.inputs.binaries.listings import Disassembly
from sassline.inputs.binaries.targets import Target
from sassline.inputs.selection import Selection
from sassline.run import tuning
from sassline.run.packed import Packed, pack
from sassline.run.workers import cores, spread
from sassline_core.base.errors import Unavailable
from sassline_core.base.settings import Settings
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.sm import MAX_THREADS

_BATCH_BYTES = 1 << 20
"""Of code that one run of nvdisasm gets: enough to outweigh its start, and it bounds a worker's memory."""

_OLDEST_IN_CUDA_13 = 75
_READ_AS = {88: 86}
"""A target that ncu does not profile, and the chip that has the same instructions."""


@dataclass(frozen=True)
class Query:
    settings: Settings
    selection: Selection
    targets: Sequence[str] = ()
    threads: int | None = None
    dynamic_shared_bytes: int | None = None
    owns_process: bool = True


@dataclass
class Inspection:
    entries: Sequence[Entry]
    problems: list[str]
    unmatched: dict[str, str]
    """A line for each -k and each --target that matches nothing."""


def inspect_files(paths: Sequence[Path], query: Query, progress: Progress = lambda items, *_: items) -> Inspection:
    """What is wrong with one file or kernel does not stop the others."""
    if query.selection.launches or query.selection.nvtx_include or query.selection.nvtx_exclude:
        raise UserError("compiled code has no launches or NVTX ranges to choose; use -k and --target")
    if query.owns_process:
        tuning.collect_rarely()
    if (query.threads is not None and not 1 <= query.threads <= MAX_THREADS) or (query.dynamic_shared_bytes or 0) < 0:
        raise UserError(f"a block has 1 to {MAX_THREADS} threads, and no less than 0 bytes of shared memory")
    packed: dict[bytes, None] = {}  # a template that several source files instantiate is there several times
    # The workers' files lie in one folder, since a worker that is killed cannot remove its own.
    with scratch_folder() as scratch:
        choice = choose(paths, query.selection, query.targets, scratch, progress)
        tasks = list(_batches(choice.kernels))
        work = partial(_in_worker if len(tasks) > 1 else _inspect, query, scratch)
        batches = spread(work, tasks, len(tasks) > 1, cores())
        for entry, fault in progress(chain.from_iterable(batches), len(choice.kernels), "Disassembling"):
            packed[entry] = None
            choice.problems += filter(None, [fault])
    return Inspection(Packed(list(packed)), list(dict.fromkeys(choice.problems)), choice.unmatched)


def _batches(chosen: list[Held]) -> Iterator[list[Held]]:
    for _, together in groupby(chosen, key=lambda kernel: kernel.place):
        batch: list[Held] = []
        size = 0
        for kernel in together:
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
            batch.append(kernel)
            size += kernel.declared.code_bytes if kernel.declared else 0
        yield batch


def _in_worker(query: Query, scratch: Path, batch: list[Held]) -> list[tuple[bytes, str | None]]:
    """One collection for each batch, and none of what outlives it: the caches of parsed lines."""
    gc.disable()
    results = _inspect(query, scratch, batch)
    gc.collect()
    gc.freeze()
    return results


def _inspect(query: Query, scratch: Path, batch: list[Held]) -> list[tuple[bytes, str | None]]:
    """Each kernel's packed entry, and a line if sassline or its disassembler failed on it."""
    try:
        cubin, disassembly = _disassembled(batch, scratch)
    except Unavailable as error:
        return [(_unread(query, kernel, str(error)), None) for kernel in batch]
    except programs.Killed as error:
        return [(_unread(query, kernel, str(error)), f"{kernel.place.container.path}: {error}") for kernel in batch]
    place = batch[0].place
    cc = place.cc if place.cc in CHIPS else Target.named(place.target).cc
    results: list[tuple[bytes, str | None]] = []
    for kernel in batch:
        entry = _declared(query, kernel)
        try:
            code = disassembly.code(kernel.symbol, _READ_AS.get(cc, cc))
            entry = kernels.with_code(entry, code, cubin, query.settings)
            results.append((pack(kernels.with_tensor_memory(entry, kernel.declared, code.listing)), None))
        except Exception as error:
            fault = f"the analysis failed ({type(error).__name__}: {error})"
            line = f"{entry.file}: {entry.name} for {entry.target}: {fault}; please report it"
            results.append((_unread(query, kernel, fault), line))
    return results


def _unread(query: Query, kernel: Held, reason: str) -> bytes:
    return pack(kernels.with_tensor_memory(_declared(query, kernel), kernel.declared, None).lacking(CODE, reason))


def _disassembled(batch: list[Held], scratch: Path) -> tuple[Cubin, Disassembly]:
    place = batch[0].place
    cc = Target.named(place.target).cc
    wanted = f"sm_{place.gpu or place.image.architecture}"
    if not place.is_loadable:
        raise Unavailable(f"none of its code can be loaded on this GPU: build for {wanted}, or leave it out with -k")
    if place.image.kind == PTX:
        raise Unavailable(f"PTX alone, which the driver compiles at run time: build for {wanted}")
    if cc not in (*CHIPS, *_READ_AS):
        raise Unavailable(f"sassline does not support {place.target}")
    try:
        with place.container.opened(scratch) as unpacker:
            path = unpacker.extract([place.image])[place.image][place.member]
            cubin = Cubin(path.read_bytes())
            indexes = [*(kernel.declared.index for kernel in batch if kernel.declared), *cubin.functions]
            return cubin, Disassembly(path, indexes if len(batch) < len(cubin.kernels) else ())
    except programs.Refused as error:
        if cc < _OLDEST_IN_CUDA_13:
            raise Unavailable(f"this nvdisasm has dropped {place.target}: put CUDA 12's first on PATH") from None
        raise Unavailable(f"this nvdisasm cannot read the {place.target} code ({error})") from None
    except OSError as error:
        raise UserError(f"cannot unpack {place.container.path}: {error.strerror}") from None


def _declared(query: Query, kernel: Held) -> Entry:
    place, origin = kernel.place, kernel.origin()
    gpu = f"sm_{place.gpu}" if place.gpu else None
    entry = Entry(origin.name, place.target, origin.file, kernel.symbol, kernel.demangled, gpu, place.is_loadable)
    if kernel.declared is None or not place.is_loadable:
        return entry
    dynamic = place.dynamic_shared_bytes if query.dynamic_shared_bytes is None else query.dynamic_shared_bytes
    entry = entry._replace(dynamic_shared_bytes=dynamic)
    return kernels.with_resources(entry, kernel.declared, place.cc, query.threads, place.is_linked)
