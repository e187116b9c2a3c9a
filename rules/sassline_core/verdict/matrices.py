"""The rows that move matrix work to the tensor cores, or to a faster form on them."""

from sassline_core.analyses.mma import uses
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.errors import Unavailable
from sassline_core.count.mma import peaks, requests
from sassline_core.count.mma.forms import Form
from sassline_core.count.mma.survey import Survey, survey
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.units import BUSY_PCT
from sassline_core.hardware.verdict_constants import SM_FULL
from sassline_core.launch.launch import Launch
from sassline_core.sass.listing import Listing
from sassline_core.sass.opcodes import LOAD
from sassline_core.sass.registers import access
from sassline_core.verdict.accesses import accesses
from sassline_core.verdict.costs import TENSOR, Kernel
from sassline_core.verdict.edits import Remedy, accessed, executed, opcodes_at, repeated, share_pct, without
from sassline_core.verdict.model import Cost

_EMULATING = ("issue", "alu", "fma", "fp16", "xu", "requests")
_MATRIX_OPS_PER_BYTE = 16
"""Of DRAM traffic. A dot product or a product with a vector has under 1."""
_FOR_FP32 = ("tf32", "fp16")
_OPS_PER_MMA = 2048
_WAVEFRONTS_PER_MMA = 2
"""m16n8k8 in a warp's tile of 32 by 64."""
_MOST_SPARED = 0.75
"""Of the shared loads, while the block's tile stays as it is."""
_MATRIX_REACH = 0.8
"""Once the products are fast, latency that they used to hide shows."""


def emulated_mma(kernel: Kernel) -> Remedy | None:
    found, forms = _mmas(kernel)
    if found.emulated is None:
        raise Unavailable("the report has no operands")
    emulated = [(use, form) for use, form in zip(found.uses, forms, strict=True) if form.source_instructions]
    if not emulated:
        return None
    share = min(1.0, sum(form.other_instructions_pct or 0 for _, form in emulated) / 100)
    main = max((form for _, form in emulated), key=lambda form: form.other_instructions or 0)
    factors = dict.fromkeys(_EMULATING, 1 - share)
    if main.emulation == requests.ON_CUDA_CORES:
        factors.update(wavefronts=1 - share, tensor=0, fp64_tensor=0)
    elif main.emulation == requests.PADDED:
        factors["tensor"] = 0.5
    cost = kernel.cost.scaled(factors)._replace(computing=kernel.cost.computing * (1 - share))
    if main.emulation == requests.ON_CUDA_CORES:
        cost = _on_tensor_cores(kernel.launch, cost, "fp16", main.source_ops or 0) or cost
    places = {at: count for use, _ in emulated for at, count in use.places.items()}
    return Remedy(cost, {"instructions_pct": 100 * share}, places, main.emulation, mma=main)


def _mmas(kernel: Kernel) -> tuple[Survey, list[FormUse]]:
    if (found := kernel.launch.once(survey)) is None:
        raise Unavailable("the report does not show which MMAs ran")
    return found, [uses.measured(kernel.launch, use, True) for use in found.uses]


def _on_tensor_cores(launch: Launch, cost: Cost, inputs: str, ops: float) -> Cost | None:
    """By `mma.sync`, which every generation has."""
    peak = peaks.peak(launch, Form("HMMA", (inputs,), "fp32", False))
    return peak and cost.loaded(TENSOR, ops / (peak.ops_per_cycle * launch.sms * launch.clock_hz))


def tensor_cores(kernel: Kernel) -> Remedy | None:
    """MMAs take over the products and the shared loads that feed them. Conflicts and global accesses stay."""
    launch, code = kernel.launch, kernel.code
    products = executed(code, code.listing.once(_products))
    ops = 2 * WARP_SIZE * sum(products.values())
    if not ops or ops < _MATRIX_OPS_PER_BYTE * (kernel.read_bytes if kernel.dram_bytes is None else kernel.dram_bytes):
        return None
    evidence = {"instructions_pct": share_pct(code, products.values())}
    if retiled := _by_a_library(kernel, ops):
        return Remedy(retiled[1], evidence, products, f"{retiled[0]}_library", alters_precision=True)
    mmas, removed, cost = ops / _OPS_PER_MMA, dict(products), kernel.cost
    found = launch.once(accesses) or []
    if loads := [each for each in found if each.kind == LOAD and each.ideal_wavefronts]:
        needed = mmas * _WAVEFRONTS_PER_MMA / sum(each.ideal_wavefronts for each in loads)
        share = min(_MOST_SPARED, max(0.0, 1 - needed))
        spared = {each.at: share * each.ideal_wavefronts for each in loads}
        after = [a._replace(shared_wavefronts=a.shared_wavefronts - spared.get(a.at, 0)) for a in found]
        cost = accessed(kernel, cost, after)
        removed.update({each.at: each.requests * spared[each.at] / each.shared_wavefronts for each in loads})
    cost = without(kernel, cost, opcodes_at(code, removed), repeated("HMMA", mmas))
    for inputs in _FOR_FP32:
        if moved := _on_tensor_cores(launch, cost, inputs, ops):
            return Remedy(moved, evidence, products, inputs, alters_precision=True, reach=_MATRIX_REACH)
    return None


def _by_a_library(kernel: Kernel, ops: float) -> tuple[str, Cost] | None:
    """A product that is near the FP32 roof is tuned already, so its like is a tuned one on the fastest MMAs.

    That has tiles of its own, which keep every unit but DRAM as far below the tensor cores as it is below the roof now.
    """
    launch = kernel.launch
    cycles, fp32 = launch.sms * launch.clock_hz * launch.seconds, peaks.float_peak(launch, "fp32")
    if not fp32 or 100 * ops / fp32.ops_per_cycle < BUSY_PCT * cycles:
        return None
    for inputs in _FOR_FP32:
        form = Form("HMMA", (inputs,), "fp32", False)
        if own := peaks.peak(launch, form):
            fastest = max(peak.ops_per_cycle for _, peak in ((form, own), *peaks.faster_families(launch, form)))
            share, cost = ops / fastest / cycles, kernel.cost
            cost = cost.scaled({stage.driver: share for stage in cost.busy if stage.driver != "dram"})
            cost = cost._replace(computing=cost.computing * share, waiting=cost.waiting * share)
            return inputs, cost.loaded(TENSOR, share * launch.seconds / SM_FULL)
    return None


def _products(listing: Listing) -> list[int]:
    """FP32 multiply-adds of two loaded values onto a sum. Twice through, for what a loop loads for its next turn."""
    loaded: set[int] = set()
    found: set[int] = set()
    if not any(instruction.mnemonic == "FFMA" for instruction in listing.instructions):
        return []
    for at, line in [*enumerate(listing.lines)] * 2:
        each = access(line)
        if each.base == "FFMA" and len(each.reads) == 3:
            first, second, _ = each.reads
            if first != second and {first, second} <= loaded:
                found.add(at)
        (loaded.update if each.opcode.kind == LOAD else loaded.difference_update)(each.writes)
    return sorted(found)


def mma_form(kernel: Kernel) -> Remedy | None:
    """For the native form that would free the tensor cores longest."""
    launch, (found, forms) = kernel.launch, _mmas(kernel)
    options = [
        (use.ops / rate * (1 - 1 / ratio), ratio, use, form, form.faster.change)
        for use, form in zip(found.uses, forms, strict=True)
        if use.ops and form.faster and (ratio := form.faster.peak_ratio) and (rate := peaks.reachable(launch, use.form))
    ]
    busy = kernel.cost.busy.get(TENSOR)
    if not options or not busy:
        return None
    cycles, ratio, use, form, change = max(options, key=lambda option: option[0])
    left = max(1 / ratio, 1 - cycles / (launch.sms * launch.clock_hz) / busy)
    cost = kernel.cost.scaled({"tensor": left, "fp64_tensor": left})
    return Remedy(cost, {"peak_ratio": ratio}, use.places, change, change == uses.FP16_ACCUMULATOR, mma=form)
