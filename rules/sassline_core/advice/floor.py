"""How fast the same work could run: its bytes from DRAM and its arithmetic, each at what the GPU attains."""

from sassline_core.advice import kinds
from sassline_core.advice.arithmetic import by_role
from sassline_core.advice.kernel import CODE, Kernel
from sassline_core.advice.reuse import ALLOCATED
from sassline_core.analyses.integer import main_work
from sassline_core.analyses.mma.work import INTEGER
from sassline_core.analyses.results import result_of
from sassline_core.base.records import Record
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch import loads, pipelines, traffic
from sassline_core.launch.launch import Launch
from sassline_core.model.counters import dram_trip_cycles
from sassline_core.model.demand import DRAM
from sassline_core.model.policies import ATTAINABLE
from sassline_core.sass.opcodes import FLOAT, row

_MATH_PIPES = ("alu", "fma", "fp16", "xu", "fp64", "tensor", "fp64_tensor", "fp16_tensor", "sm")


class Floor(Record):
    seconds: float
    by: str
    """`dram`, or the main work as the roofline names it."""
    dram_needed: float
    """The share of DRAM's traffic that it counts. The rest is waste."""


def floor(launch: Launch) -> Floor | None:
    """None without DRAM's traffic, or where useful arithmetic cannot be told from the rest. Use with `launch.once`."""
    kernel, dram = launch.once(Kernel), launch.once(traffic.levels).get("dram")
    measured = {load.unit.key: load.pct / 100 * launch.seconds for load in launch.once(loads.loads)}
    moving = dram.bytes / dram.peak_bytes_per_second if dram and dram.peak_bytes_per_second else measured.get("dram")
    if moving is None:
        return None
    needed = _dram_needed(kernel)
    least = {"dram": needed * moving}
    if (main := result_of(launch, main_work.measure)) and main.roof_pct:
        least[main.work] = max(main.roof_pct / 100 * launch.seconds, _in_pipes(kernel, main.work == INTEGER))
    elif loads.unbounded(launch) or any(measured.get(pipe, 0) > least["dram"] for pipe in _MATH_PIPES):
        return None
    by = max(least, key=least.__getitem__)
    # Nothing flows until the first load has come back.
    around = kernel.demand.fixed_seconds + dram_trip_cycles(launch) / launch.clock_hz
    return Floor(min(launch.seconds, least[by] / ATTAINABLE + around), by, needed)


def _dram_needed(kernel: Kernel) -> float:
    """Less what some change shows to be waste, and no more than all that is allocated, and the stores to it."""
    now, allocated = kernel.demand.busy.get(DRAM), kernel.launch.value(ALLOCATED)
    proposals = kernel.launch.once(kinds.found).proposals.items()
    sure = (each.demand for cause, each in proposals if not kinds.KINDS[cause].remedy(each.form).reorders_data)
    shares = [after.busy[DRAM] / now for after in sure if after and now]
    if allocated and kernel.flow.dram:
        written = kernel.launch.value(traffic.L2_WRITE)
        shares.append((allocated + min(allocated, allocated if written is None else written)) / kernel.flow.dram)
    return min([1.0, *shares])


def _in_pipes(kernel: Kernel, is_integer: bool) -> float:
    """The time of the instructions that work on data, in full warps, on the pipe that they load most.

    A roof takes every instruction to do the most that one can, which a hash or a sum never does.
    """
    launch, counts = kernel.launch, dict[str, int]()
    if not CODE.is_met(kernel):
        return 0.0
    code = kernel.code
    for at in code.listing.once(by_role)[1]:
        opcode = code.listing.instructions[at].opcode
        if is_integer or (row(opcode).kind == FLOAT and not opcode.startswith(("F2F", "HADD2.F32"))):
            counts[opcode] = counts.get(opcode, 0) + (code.threads or ())[at] // WARP_SIZE
    rates = launch.once(pipelines.rates)
    cycles = max(slots * WARP_SIZE / rates[pipe].lanes for pipe, slots in pipelines.slots(counts, launch.cc).items())
    return cycles / launch.sms / launch.clock_hz
