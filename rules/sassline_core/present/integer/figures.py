"""The fields of `integer`."""

from sassline_core.analyses.integer.result import Integer
from sassline_core.present.figures import INTENSITY, OPS, PERCENT, RATE, Figure, Header


def _busiest(result: Integer) -> str | None:
    return result.limits[0].label.removeprefix("the ") if result.limits else None


FIGURES = (
    Figure("ops.*.*", "Ops by role and width. Null where the counts have no operands", OPS),
    Figure("ops_by_role.data", "Ops on loaded or stored values", OPS, Header(2, "ops_data", "Data Ops", "M")),
    Figure("ops_by_role.address", "Ops that only make addresses", OPS, Header(4, "ops_address", "Address Ops", "M")),
    Figure("ops_by_role.control", "Ops that only steer", OPS, Header(6, "ops_control", "Control Ops", "M")),
    Figure("total_ops", "All roles and widths together", OPS),
    Figure(
        "ops_per_second",
        "Their rate",
        RATE,
        Header(1, "rate", "Integer Ops", "G"),
        csv="integer_ops_per_second",
    ),
    Figure(
        "ceiling_ops_per_second",
        "The rate that the pipes and issue slots allow for these instructions",
        RATE,
        Header(3, "ceiling_rate", "Mix Ceiling", "G"),
        csv="integer_ceiling_ops_per_second",
    ),
    Figure("ceiling_pct", "The share of that ceiling", PERCENT, Header(5, "ceiling_pct", "Share of Mix Ceiling")),
    Figure("roof_ops_per_second", "The hardware's roof for this mix of widths", RATE),
    Figure("widths", "For each width that ran: `ops_per_second`, `data_ops_per_second`, `roof_ops_per_second`"),
    Figure("tensor", "Integer MMA, counted apart: `ops`, `ops_per_second`, `roof_ops_per_second`, `basis`"),
    Figure("ops_by_kind", "The most first", OPS),
    Figure("ops_by_opcode", "The most first", OPS),
    Figure("ops_by_kind_and_pipe", "`kind`, `pipe` (null for atomics) and `ops`, the most first"),
    Figure("source_lines", "The 200 busiest: `file`, `line`, `data`, `address`, `control`. Null without `-lineinfo`"),
    Figure(
        "uncertain_width_pct",
        "The share of the ops whose code would serve [64 and 32 bits alike](integer.md#uncertain-widths)",
        PERCENT,
    ),
    Figure("integer_instructions", "Warp instructions"),
    Figure(
        "lanes_lost_pct",
        "The share of their lanes that were off",
        PERCENT,
        Header(8, "lanes_lost_pct", "Lanes Lost to Divergence"),
    ),
    Figure(
        "pipes",
        "For `issue`, `alu`, `fma_heavy`, `xu`, `uniform`, and `register_reads` where the register file sets the pace: "
        "`slots`, `lanes_per_cycle`, `basis`, `busy_pct`, `label`",
    ),
    Figure(
        "memory", "For `dram`, `l2`, `l1`: `bytes`, `bytes_per_second`, `peak_bytes_per_second`, `basis`, `busy_pct`"
    ),
    Figure("memory.*.ops_per_byte", "The intensity at each level", INTENSITY),
    Figure("clock_hz", "The SM clock at which the roofs hold"),
    Figure("binds", "The busiest unit", header=Header(7, "busiest", "Busiest Unit", words=_busiest)),
    Figure("binds_pct", "Its load. A memory level's includes its requests", PERCENT),
    Figure("limits", "Every unit, the busiest first: `key`, `label`, `pct`, and whether it `computes`"),
    Figure("above_roof", "Each `unit` that is over 102% busy, and the `suspect`: `calibration`, `counts` or `peak`"),
    Figure("counts_differ_pct", "By how much the counts by instruction exceed the hardware's own counter", PERCENT),
    Figure("weights", "The preset, or `custom`"),
    Figure("unknown_opcodes", "What the opcode table lacks. They take issue slots and count no ops"),
    Figure("unknown_instructions", "Their warp instructions"),
)
