"""Loads that no counter shows in full, worked out from the executed instructions. All are in percent of a peak."""

from sassline_core.base.errors import Unavailable
from sassline_core.hardware import costs, units
from sassline_core.hardware.chips import SCHEDULERS, Trait
from sassline_core.launch import pipelines
from sassline_core.launch.launch import Launch
from sassline_core.sass.opcodes import TENSOR, row

_GLOBAL_ATOMICS = ("RED.", "REDG", "ATOM.", "ATOMG")


def register_reads(launch: Launch) -> float | None:
    """Only where reading operands takes longer than any pipe does."""
    cycles = launch.once(pipelines.launch_slots).get(pipelines.REGISTERS)
    try:
        return cycles and 100 * cycles / (SCHEDULERS * launch.sms * launch.clock_hz * launch.seconds)
    except Unavailable:
        return None


def queued_atomics(launch: Launch) -> float:
    """Float atomics on one address fill their L2 slice far below its nominal peak. Can exceed 100."""
    pct = (launch.value(units.SLICE_ATOMICS) or 0) * costs.QUEUED_FLOAT_ATOMICS
    mix = launch.once(pipelines.mix) if pct else None
    if not (mix and mix.threads):  # without their types, they are assumed only where they explain the whole time
        return pct if pct >= 100 * costs.L2_FULL else 0.0
    atomics = {op: count for op, count in mix.threads.items() if op.startswith(_GLOBAL_ATOMICS)}
    floats = sum(count for op, count in atomics.items() if ".F" in op or ".BF" in op)
    # Beside shared atomics, global ones only flush a block's own copy, each to an address of its own.
    return pct if 2 * floats > sum(atomics.values()) and not any(op.startswith("ATOMS") for op in mix.warps) else 0.0


def throttled_tensor(launch: Launch, counted: float) -> float:
    """The pipe's counter leaves out the cycles for which a GeForce holds back MMAs that sum in FP32."""
    product = launch.product
    if not (product and Trait.HIDES_TENSOR_THROTTLE in launch.chip.traits and (mix := launch.once(pipelines.mix))):
        return counted
    mmas = {op: count for op, count in mix.warps.items() if row(op).kind == TENSOR}
    throttled = sum(count for op, count in mmas.items() if ".F32" in op) / (sum(mmas.values()) or 1)
    return counted * (1 - throttled + throttled / product.fp32_sums)
