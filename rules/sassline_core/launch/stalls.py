"""What a launch's warps wait on, from the samples or else from the stall counters."""

from sassline_core.hardware import units
from sassline_core.hardware.chips import SCHEDULERS
from sassline_core.hardware.metrics import Metric, stock
from sassline_core.hardware.occupancy import counters
from sassline_core.launch.launch import Launch
from sassline_core.launch.samples import WGMMA, Samples, Stall

_NAME = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
MEMORY = Metric(_NAME.format("long_scoreboard"))
"""The one counter that fits in the passes of the pack's set. It serves a launch that is too short for samples."""

REASONS = {
    "memory": ("long_scoreboard",),
    "memory_queue": ("lg_throttle", "tex_throttle", "drain"),
    "shared_memory": ("short_scoreboard", "mio_throttle"),
    "barrier": ("barrier",),
    "fence": ("membar",),
    "dependency": ("wait",),
    "pipe": ("math_pipe_throttle", "dispatch_stall", "gmma", "warpgroup_arrive"),
    "fetch": ("no_instruction", "no_instructions", "branch_resolving"),
    "constants": ("imc_miss",),
    "sleep": ("sleeping",),
}


GROUP_OF = {name: group for group, names in REASONS.items() for name in names}


def group_of(stall: Stall) -> str | None:
    """None for a warp that issued, or could have."""
    return "pipe" if stall.engine == WGMMA else GROUP_OF.get(stall.reason)


def shares(launch: Launch, sampled: Samples | None) -> dict[str, float] | None:
    """The share of a warp's life that went to each reason that was measured, largest first."""
    if sampled:
        seen, total = dict.fromkeys(REASONS, 0.0), sampled.total
        for stall in sampled.stalls:
            if group := group_of(stall):
                seen[group] += stall.samples / total
        return dict(sorted(seen.items(), key=lambda item: -item[1]))
    counted = {
        reason: sum(cycles)
        for reason, names in REASONS.items()
        if (cycles := [found for name in names if (found := launch.value(stock(_NAME.format(name)))) is not None])
    }
    if not counted or not (life := _cycles_per_instruction(launch)):
        return None
    life = max(life, sum(counted.values()))
    return {reason: cycles / life for reason, cycles in sorted(counted.items(), key=lambda item: -item[1])}


def _cycles_per_instruction(launch: Launch) -> float | None:
    """Of one warp."""
    if counted := launch.value(stock("smsp__average_warp_latency_per_inst_issued.ratio")):
        return counted
    needed = (counters.ACHIEVED_WARPS, counters.ACTIVE_CYCLES, counters.ELAPSED_CYCLES, units.ISSUE)
    warps, active, elapsed, issue_pct = map(launch.value, needed)
    if not (warps and active and elapsed and issue_pct):
        return None
    return warps * active / elapsed / (issue_pct / 100 * SCHEDULERS)
