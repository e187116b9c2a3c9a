"""The fields of `occupancy`."""

from sassline_core.analyses.occupancy.breakdown import Occupancy
from sassline_core.present.figures import PERCENT, WORDS, Figure, Header
from sassline_core.present.occupancy.view import main_label


def _main_cause(result: Occupancy) -> str | None:
    return main_label(result) or ("none" if result.waterfall else None)


def _matters(result: Occupancy) -> str | None:
    return {True: "yes", False: "no", None: None}[result.matters]


FIGURES = (
    Figure(
        "theoretical_pct",
        "The share of an SM's warp slots that the blocks which fit would fill",
        PERCENT,
        Header(1, "theoretical_pct", "Theoretical Occupancy"),
        csv="theoretical_occupancy_pct",
    ),
    Figure(
        "achieved_pct",
        "The share that was filled while an SM was active",
        PERCENT,
        Header(3, "achieved_pct", "Achieved Occupancy"),
        csv="achieved_occupancy_pct",
    ),
    Figure(
        "device_pct",
        "The same over the whole launch, with the idle SMs",
        PERCENT,
        Header(5, "device_pct", "Device Filled"),
    ),
    Figure(
        "losses_pct.*",
        "Points by cause, which sum to 100 less `achieved_pct`. A cause that the report cannot measure is absent",
        PERCENT,
    ),
    Figure("idle_losses_pct", "The same, from `achieved_pct` to `device_pct`", PERCENT),
    Figure(
        "main_cause",
        "The largest loss whose removal would add warps; null where little is lost",
        WORDS,
        Header(2, "main_cause", "Main Cause", words=_main_cause),
        csv="occupancy_main_cause",
    ),
    Figure("blocks_per_sm", "The blocks that fit"),
    Figure("block_limits", "Those that each resource alone allows"),
    Figure("limiters", "The resources that allow no more"),
    Figure("waves", "The grid in waves", header=Header(6, "waves", "Waves")),
    Figure("whole_wave_grids", "The nearest grids that fill whole ones"),
    Figure("resident_blocks", "Measured, per active SM. It exceeds `blocks_per_sm` where warps leave early"),
    Figure(
        "matters",
        "Whether the verdict has a change to the launch's shape or resources",
        header=Header(4, "matters", "Worth Changing", words=_matters),
    ),
    Figure(
        "time_saved_pct",
        "By run-time cause: what the verdict expects of removing it alone. Absent if unmeasured",
        PERCENT,
    ),
    Figure(
        "changes",
        "Smallest first. Each has a `kind` (`resources`, `carve_out`, `smaller_block`, `best_block`), the "
        "`blocks_per_sm`, `theoretical_pct` and `time_saved_pct` that it gives, and the new `registers`, "
        "`shared_bytes`, `barriers`, `carve_out_pct` or `threads`; null for what stays",
    ),
    Figure(
        "shape",
        "What a block asks for: `threads`, `registers`, `shared_bytes`, `barriers`, `carve_out_bytes`; the chip's "
        "`cc`, and `stated_sm` where the report gives an SM other limits",
    ),
    Figure("grid", "Its `blocks`, the `sms`, the `slots` of one wave and the `cluster_size`"),
    Figure("activity", "`achieved_pct`, `resident_blocks`, and an SM's `cycles`: `active`, `busiest`, `elapsed`"),
)
