"""An entry's figures in words, for the screen, a check's evidence and a difference alike."""

from collections.abc import Mapping

from sassline.builds.kernels import TENSOR_MEMORY, Entry
from sassline.builds.loops import TENSOR, Loop
from sassline_core.advice import mma_phrases as phrases
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.wording import UNKNOWN, located
from sassline_core.launch import pipelines
from sassline_core.present.occupancy.limit_text import LABELS, exact
from sassline_core.sass import opcodes

NOT_A_RUN = "This is what the code holds, not what ran."
PTX_ALONE = "PTX alone"
_LIMITS = {**LABELS, TENSOR_MEMORY: "tensor memory"}
UNITS = {
    **{key: pipe.label.removeprefix("the ") for key, pipe in pipelines.PIPES.items()},
    opcodes.FP64: "FP64 pipe",
    opcodes.LSU: "loads and stores",
    TENSOR: "tensor pipe",
}


def number(value: float) -> str:
    return f"{round(value, 2):,.10g}"


def size(count: int | None) -> str:
    return UNKNOWN if count is None else f"{count:,} B"


def _unread(entry: Entry) -> str | None:
    """Why its code was not read, in a word or two."""
    if entry.unread:
        return "cannot be loaded" if not entry.loadable else PTX_ALONE if entry.is_ptx else "not disassembled"
    return None


def form(use: FormUse, with_place: bool = True) -> str:
    if use.emulated:
        way = f"as {phrases.name(use.form)}" if use.tensor_cores else "on CUDA cores"
        words = f"{phrases.asked(use)}, emulated {way}"
    else:
        shape = f" {phrases.shape(use.shape)}" if use.shape else ""
        words = f"{phrases.inputs(use.form)}{shape}, native {phrases.name(use.form)}"
    return f"{words} at {phrases.place(use.source_lines)}" if with_place and use.source_lines else words


def mma(entry: Entry, with_place: bool = True) -> str:
    if entry.mma is None:
        return _unread(entry) or UNKNOWN
    forms = "; ".join(dict.fromkeys(form(use, with_place) for use in entry.mma.forms))
    return forms or ("none" if entry.mma.complete else UNKNOWN)


def local_memory(entry: Entry) -> str:
    if not (found := entry.spills):
        return size(entry.local_bytes)
    if not entry.spilling:
        return size(entry.local_bytes) + (", no spills" if entry.local_bytes != 0 else "")
    where = f" at {phrases.place(found.source_lines)}" if found.source_lines else ""
    return f"{size(entry.local_bytes)}, spills {size(found.store_bytes)}{where}"


def occupancy(entry: Entry) -> str:
    if not (found := entry.occupancy):
        return UNKNOWN
    limit = f" ({_LIMITS[found.limiters[0]]})" if found.limiters else ""
    if not found.blocks_per_sm:
        return f"cannot launch {found.threads} threads{limit}"
    return f"{'at most ' * found.at_most}{exact(found.theoretical_pct)} at {found.threads} threads{limit}"


def headline(entry: Entry) -> str:
    if reason := _unread(entry):
        return reason
    uses = entry.mma.forms if entry.mma else []
    types = dict.fromkeys((use.source_input or "/".join(use.possible_inputs), use.emulated) for use in uses)
    parts = [f"{name.upper()} MMA{' emulated' if emulated else ''}" for name, emulated in types]
    parts += [f"{entry.registers} regs" if entry.registers else "not linked", *["spills"] * bool(entry.spilling)]
    if found := entry.occupancy:
        parts.append(f"{'at most ' * found.at_most}{exact(found.theoretical_pct)} occupancy")
    return ", ".join(parts)


def place(loop: Loop) -> str:
    return f"{located(*loop.source)} +{loop.offset:#x}" if loop.source else f"+{loop.offset:#x}"


def ops(by_width: Mapping[str, float]) -> str:
    return ", ".join(f"{number(count)} {width.upper()}" for width, count in by_width.items() if count) or "0"
