"""One MMA form in one launch: what it is, how near its peak it ran, and what would be faster."""

from collections import Counter

from sassline_core.analyses.results import Site, busiest_sites
from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record
from sassline_core.count.mma import counters, forms, peaks, rates
from sassline_core.count.mma.forms import Form, Shape
from sassline_core.count.mma.survey import Use
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch
from sassline_core.sass.listing import Listing
from sassline_core.sass.sources import own_lines

OTHER_FAMILY, LARGER_SHAPE, FP16_ACCUMULATOR, OWN_SHAPE = "family", "shape", "accumulator", "own_shape"

_MOST_LINES = 10
_TURING = 75


class Faster(Record):
    change: str
    to: str
    """How that family is issued, or the shape or the type."""
    peak_ratio: float | None = None


class FormUse(Record):
    family: str | None
    opcode: str | None
    shape: Shape | None
    input: str | None
    possible_inputs: tuple[str, ...]
    formats: tuple[str, ...]
    accumulator: str | None
    sparse: bool | None
    block_scaled: bool | None
    emulated: bool | None
    source_lines: list[SourceLine]
    places: int | None
    sites: tuple[Site, ...]
    emulation: str | None
    source_input: str | None
    source_accumulator: str | None
    source_shape: Shape | None
    tensor_cores: bool | None = None
    instructions: int | None = None
    ops: int | None = None
    peak_pct: float | None = None
    peak_ops_per_second: float | None = None
    peak_basis: str | None = None
    faster: Faster | None = None
    source_instructions: int | None = None
    source_ops: int | None = None
    other_instructions: int | None = None
    other_instructions_pct: float | None = None
    native_issue: str | None = None

    @property
    def left_out(self) -> tuple[str, ...]:
        """Of the JSON: only an emulated form has the fields of one."""
        asked = tuple(
            name for name in self._fields if name.startswith(("source_", "other_")) and name != "source_lines"
        )
        return () if self.emulated else ("emulation", "native_issue", *asked)

    @property
    def form(self) -> Form:
        return Form(self.family, self.possible_inputs, self.accumulator, self.sparse, self.block_scaled, self.opcode)


def described(use: Use, listing: Listing | None) -> FormUse:
    """What the code alone says of it."""
    form, request, lines = use.form, use.request, Counter[SourceLine]()
    for index, count in use.places.items():
        if listing and (line := listing.once(own_lines)[index]) and (count or not use.requested):
            lines[line] += count
    return FormUse(
        family=form.family,
        opcode=form.opcode,
        shape=form.shape,
        input=form.input,
        possible_inputs=form.inputs,
        formats=form.formats,
        accumulator=form.accumulator,
        sparse=form.sparse,
        block_scaled=form.block_scaled,
        emulated=bool(request),
        source_lines=[line for line, _ in lines.most_common(_MOST_LINES)],
        places=len(use.places) if listing else None,
        sites=busiest_sites(listing, use.places) if listing else (),
        emulation=request and request.emulation,
        source_input=request and request.input,
        source_accumulator=request and request.accumulator,
        source_shape=request and request.shape,
    )


def measured(launch: Launch, use: Use, emulation_shows: bool) -> FormUse:
    executed, rate = launch.once(executed_code), rates.rate(launch, use)
    found = described(use, executed and executed.listing)._replace(
        tensor_cores=use.form.is_mma and peaks.has_tensor_cores(launch),
        instructions=use.instructions,
        ops=use.ops,
        peak_pct=rate and rate.pct,
        peak_ops_per_second=rate and rate.peak_ops_per_second,
        peak_basis=rate and rate.basis,
    )
    if not (request := use.request):
        return found._replace(emulated=False if emulation_shows else None, faster=_faster(launch, use))
    native = (leaf for leaf in counters.leaf_forms(launch.cc).values() if request.input in leaf.inputs)
    others = use.other_instructions
    return found._replace(
        source_instructions=use.requested,
        source_ops=use.requested * request.ops_each,
        other_instructions=others,
        other_instructions_pct=100 * others / sum(executed.warps) if executed and others is not None else None,
        native_issue=next((leaf.issue or forms.WARP for leaf in native), None),
    )


def _faster(launch: Launch, use: Use) -> Faster | None:
    form, own, reachable = use.form, peaks.peak(launch, use.form), peaks.reachable(launch, use.form)
    if own is None or reachable is None or form.family is None:
        return None
    half_result = form._replace(accumulator="fp16")
    if launch.cc == _TURING and form.shape == (8, 8, 4):
        return Faster(OWN_SHAPE, "m16n8k8")
    if families := peaks.faster_families(launch, form):
        other, peak = families[0]
        change, to, best = OTHER_FAMILY, other.issue or forms.WARP, peak.ops_per_cycle
    elif small := peaks.small_shape(launch, form):
        change, to, best = LARGER_SHAPE, small.instead, own.ops_per_cycle
    elif form.input in ("fp16", "fp8") and not form.block_scaled and (narrow := peaks.peak(launch, half_result)):
        change, to, best = FP16_ACCUMULATOR, "fp16", narrow.ops_per_cycle
    else:
        return None
    return Faster(change, to, best / reachable) if best > reachable else None
