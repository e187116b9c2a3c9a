"""Advice that moves matrix work to the tensor cores, or to a faster form on them."""

from sassline_core.advice import mma_phrases
from sassline_core.advice.kernel import CODE, MMAS, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.analyses.mma import uses
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.base.wording import percent
from sassline_core.count.mma import peaks, requests
from sassline_core.count.mma.forms import Form
from sassline_core.count.mma.survey import Use, survey
from sassline_core.hardware import costs
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.units import BUSY_PCT
from sassline_core.launch.launch import Launch
from sassline_core.model import demand as terms
from sassline_core.model.demand import TENSOR, Demand
from sassline_core.model.edits import repeated
from sassline_core.model.policies import MATRIX_OPS_PER_BYTE, STEP
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from sassline_core.sass.opcodes import LOAD
from sassline_core.sass.registers import Access

_EMULATING = ("issue", "alu", "fma", "fp16", "xu", terms.REQUESTS, terms.DEPENDENCIES, terms.SHARED_MEMORY, terms.FETCH)
_OPS_PER_MMA, _WAVEFRONTS_PER_MMA = 2048, 2
"""m16n8k8 in a warp's tile of 32 by 64."""
_MULTIPLY_ADDS = {"FFMA": ("fp32", 2), "DFMA": ("fp64", 2), "HFMA2": ("fp16", 4), "IDP": ("int8", 8), "IMAD": (None, 2)}
"""The inputs of each where they are not widened first, and its ops."""
_WIDENING = {"HADD2": "fp16", "F2F": "fp16", "PRMT": "bf16", "SHF": "bf16", "IMAD": "bf16", "LOP3": "bf16"}
_FORMS = {
    "fp32": (Form("HMMA", ("tf32",), "fp32", False), Form("HMMA", ("fp16",), "fp32", False)),
    "fp16": (Form("HMMA", ("fp16",), "fp32", False),),
    "bf16": (Form("HMMA", ("bf16",), "fp32", False),),
    "int8": (Form("IMMA", ("int8",), "int32", False),),
    "fp64": (Form("DMMA", ("fp64",), "fp64", False),),
}
"""The `mma.sync` that can take each type, the best first."""


class Emulation(Record):
    instructions_pct: float
    asked: str
    native: str

    def words(self, form: str | None) -> str:
        return f"Emulating {self.asked} takes {percent(self.instructions_pct)} of the instructions."


def _mmas(launch: Launch) -> list[tuple[Use, FormUse]]:
    found = launch.once(survey)
    return [(use, uses.measured(launch, use, True)) for use in found.uses] if found else []


def _emulated_mma(kernel: Kernel) -> Proposal | None:
    if (found := kernel.launch.once(survey)) and found.emulated is None:
        raise Unavailable("the report has no operands")
    emulated = [(use, form) for use, form in kernel.launch.once(_mmas) if form.source_instructions]
    if not emulated:
        return None
    share = min(1.0, sum(form.other_instructions_pct or 0 for _, form in emulated) / 100)
    main = max((form for _, form in emulated), key=lambda form: form.other_instructions or 0)
    demand = kernel.demand.scaled(dict.fromkeys(_EMULATING, 1 - share))
    if main.emulation == requests.ON_CUDA_CORES:
        demand = demand.scaled({terms.WAVEFRONTS: 1 - share, "tensor": 0, "fp64_tensor": 0})
        demand = _on_tensor_cores(kernel.launch, demand, _FORMS["fp16"][0], main.source_ops or 0) or demand
    elif main.emulation == requests.PADDED:
        demand = demand.scaled({"tensor": 0.5})
    places = {at: count for use, _ in emulated for at, count in use.places.items()}
    evidence = Emulation(100 * share, mma_phrases.asked(main), mma_phrases.native(main))
    return Proposal(demand, evidence, main.emulation, places, 100 * share)


def _on_tensor_cores(launch: Launch, demand: Demand, form: Form, ops: float) -> Demand | None:
    peak = peaks.peak(launch, form)
    return peak and demand.loaded(TENSOR, ops / (peak.ops_per_cycle * launch.sms * launch.clock_hz) / costs.SM_FULL)


EMULATED_MMA = Kind(
    "emulated_mma",
    "Emulated MMA",
    "[An MMA that the GPU lacks](tensor-cores.md#emulation)",
    "The native form",
    (MMAS,),
    _emulated_mma,
    {None: Remedy("{native}")},
    moves_floor=True,
)


class Comparison(Record):
    peak_ratio: float
    sentence: str

    def words(self, form: str | None) -> str:
        return self.sentence


def _mma_form(kernel: Kernel) -> Proposal | None:
    """For the native form that would free the tensor cores longest."""
    launch, busy = kernel.launch, kernel.demand.busy.get(TENSOR)
    options = [
        (use.ops / rate * (1 - 1 / ratio), ratio, use, form, form.faster)
        for use, form in launch.once(_mmas)
        if use.ops and form.faster and (ratio := form.faster.peak_ratio) and (rate := peaks.reachable(launch, use.form))
    ]
    if not options or not busy:
        return None
    cycles, ratio, use, form, faster = max(options, key=lambda option: option[0])
    left = max(1 / ratio, 1 - cycles / (launch.sms * launch.clock_hz) / costs.SM_FULL / busy)
    demand = kernel.demand.scaled(dict.fromkeys(("tensor", "fp64_tensor", "fp16_tensor"), left))
    return Proposal(demand, Comparison(ratio, mma_phrases.comparison(form, faster)), faster.change, use.places)


MMA_FORM = Kind(
    "mma_form",
    "Slower MMA form",
    "Another family, shape or accumulator has a higher peak",
    "That peak",
    (MMAS,),
    _mma_form,
    {
        None: Remedy("Switch to it.", "Use tiles of 64 rows or more in tl.dot, and a num_warps of 4 or 8."),
        uses.FP16_ACCUMULATOR: Remedy("Switch to it.", "Pass out_dtype=tl.float16 to tl.dot.", None, True),
    },
    moves_floor=True,
)


class MultiplyAdds(Record):
    instructions_pct: float
    inputs: str
    mma_inputs: str

    def words(self, form: str | None) -> str:
        share = percent(self.instructions_pct)
        return f"{self.inputs} multiply-adds that look like a GEMM are {share} of the instructions."


def _tensor_cores(kernel: Kernel) -> Proposal | None:
    """MMAs take over the multiply-adds and the shared loads that feed them. Conflicts and global accesses stay."""
    launch, code = kernel.launch, kernel.code
    by_type = {inputs: kernel.executed(found) for inputs, found in code.listing.once(_multiply_adds).items()}
    inputs, places = max(by_type.items(), key=lambda item: sum(item[1].values()), default=("", {}))
    ops = WARP_SIZE * sum(
        count * _MULTIPLY_ADDS[code.listing.instructions[at].mnemonic][1] for at, count in places.items()
    )
    moved = kernel.flow.read if kernel.flow.dram is None else kernel.flow.dram
    form = next((form for form in _FORMS.get(inputs, ()) if peaks.peak(launch, form)), None)
    if form is None or not ops or ops < MATRIX_OPS_PER_BYTE * moved:
        return None
    name = form.inputs[0] if inputs == "fp32" else "exact"
    evidence = MultiplyAdds(kernel.share_pct(places.values()), inputs.upper(), form.inputs[0].upper())
    if inputs == "fp32" and (retiled := _by_a_library(kernel, form, ops)):
        return Proposal(retiled, evidence, f"{name}_library", places)
    mmas, removed, demand = ops / _OPS_PER_MMA, dict(places), kernel.demand
    if name == "exact":  # MMAs take their inputs as they were loaded
        flow = code.listing.once(Flow)
        removed |= kernel.executed(at for at in flow.feeding(*places) if _widens(flow.accesses[at]))
    if loads := [each for each in kernel.accesses if each.kind == LOAD and each.ideal_wavefronts]:
        needed = mmas * _WAVEFRONTS_PER_MMA / sum(each.ideal_wavefronts for each in loads)
        spared = {each.at: each.ideal_wavefronts * min(1 - 1 / STEP, max(0.0, 1 - needed)) for each in loads}
        after = [a._replace(shared_wavefronts=a.shared_wavefronts - spared.get(a.at, 0)) for a in kernel.accesses]
        demand = kernel.accessing(demand, after)
        removed.update({each.at: each.requests * spared[each.at] / each.shared_wavefronts for each in loads})
    demand = kernel.without(demand, removed, repeated("HMMA", mmas))
    return Proposal(_on_tensor_cores(launch, demand, form, ops), evidence, name, places)


def _by_a_library(kernel: Kernel, form: Form, ops: float) -> Demand | None:
    """A GEMM that is near the FP32 roof is tuned already, so its like is a tuned one on the fastest MMAs.

    That has tiles of its own, which keep every unit but DRAM as far below the tensor cores as it is below the roof now.
    """
    launch, now = kernel.launch, kernel.demand
    cycles, fp32, own = (
        launch.sms * launch.clock_hz * launch.seconds,
        peaks.float_peak(launch, "fp32"),
        peaks.peak(launch, form),
    )
    if not (fp32 and own) or 100 * ops / fp32.ops_per_cycle < BUSY_PCT * cycles:
        return None
    share = ops / max(peak.ops_per_cycle for _, peak in ((form, own), *peaks.faster_families(launch, form))) / cycles
    after = now.scaled(dict.fromkeys({*(part.follows for part in now.busy), *now.latency} - {"dram"}, share))
    return after.loaded(TENSOR, share * launch.seconds / costs.SM_FULL)


def _multiply_adds(listing: Listing) -> dict[str, list[int]]:
    """Of two loaded values onto a sum, by the type that was loaded."""
    flow = listing.once(Flow)
    loads = [at for at, each in enumerate(flow.accesses) if each.opcode.kind == LOAD and at not in flow.spills]
    loaded = flow.values_from(*loads)
    types = dict.fromkeys(flow.values_from(*(at for at in loads if "8" in _element(listing, at))), "int8")
    for inputs in ("fp16", "bf16"):
        widening = (at for at, each in enumerate(flow.accesses) if _widens(each) == inputs)
        types |= dict.fromkeys(
            flow.values_from(*(at for at in widening if not loaded.isdisjoint(flow.reads[at].values()))), inputs
        )
    found: dict[str, list[int]] = {}
    for at, each in enumerate(flow.accesses):
        if each.base in _MULTIPLY_ADDS and len(each.sources) >= 3 and len(each.reads) >= 3:
            factors = {
                flow.reads[at].get(-1 if source.register is None else source.register, 0) for source in each.sources[:2]
            }
            if len(factors) == 2 and all(value in loaded or value in types for value in factors):
                plain, widened = _MULTIPLY_ADDS[each.base][0], {types.get(value) for value in factors}
                takes = ("int8",) if plain is None else ("fp16", "bf16") * (plain == "fp32")
                if inputs := next((name for name in takes if widened == {name}), plain or ""):
                    found.setdefault(inputs, []).append(at)
    return found


def _widens(instruction: Access) -> str | None:
    """The type that it would turn into FP32."""
    return _WIDENING.get(instruction.base) if len(instruction.reads) == 1 else None


def _element(listing: Listing, at: int) -> str:
    return next((name for name in listing.instructions[at].modifiers if name in ("S8", "U8")), "")


_AS_MMAS = "Run them as {mma_inputs} MMAs on the same tiles. A library's GEMM may save more."
_BY_DOT = "Use tl.dot on {mma_inputs} tiles."
_IS_A_GEMM = "the sums form a matrix multiply"
TENSOR_CORES = Kind(
    "tensor_cores",
    "No tensor cores",
    f"Multiply-adds of loaded FP64, FP32, FP16, BF16 or INT8 values, at {MATRIX_OPS_PER_BYTE} ops a DRAM byte or more",
    "`mma.sync` on the same tiles, in TF32 for FP32 (FP16 before Ampere). An FP32 GEMM at 60% of its roof or more "
    "becomes a library's, on the fastest MMAs",
    (CODE,),
    _tensor_cores,
    {
        None: Remedy(_AS_MMAS, _BY_DOT, _IS_A_GEMM, True),
        "exact": Remedy(_AS_MMAS, _BY_DOT, _IS_A_GEMM),
        "tf32_library": Remedy(
            "Use a library's TF32 GEMM: in cuBLAS or PyTorch, allow TF32.",
            'Pass input_precision="tf32" to tl.dot.',
            alters_precision=True,
        ),
        "fp16_library": Remedy("Use a library's FP16 GEMM.", _BY_DOT, alters_precision=True),
    },
    moves_floor=True,
    is_rewrite=True,
)
