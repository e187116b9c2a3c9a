"""The fields of `bound`."""

from sassline_core.analyses.bound.entry import Bound
from sassline_core.hardware.units import UNITS
from sassline_core.present.figures import COUNT, INTENSITY, PERCENT, WORDS, Figure, Header, significant


def _range(result: Bound) -> str | None:
    if not result.fewest_sms_range:
        return None
    return " to ".join(map(str, dict.fromkeys(result.fewest_sms_range))) + ", unvalidated" * (not result.validated)


def _intensity(result: Bound) -> str | None:
    found = result.intensity
    return f"{significant(found.per_byte)} (ridge {significant(found.ridge_per_byte)})" if found else None


FIGURES = (
    Figure(
        "class",
        "`compute`, `memory`, `latency` or `small`; null where the report leaves it open",
        WORDS,
        Header(1, "class", "Class", words=lambda result: result.class_ or "undecided"),
        csv="class",
    ),
    Figure("possible_classes", "All that the report leaves possible"),
    Figure("unit", "The binding unit; null unless the class is `compute` or `memory`", csv="unit"),
    Figure(
        "busiest",
        "The busiest unit, whether or not it binds",
        header=Header(3, "class_unit", "Busiest Unit", words=lambda result: UNITS[result.busiest].name),
    ),
    Figure("busiest_pct", "Its load", "% of peak", Header(5, "class_unit_pct", "Its Load")),
    Figure(
        "headroom_pct",
        "100 less that: the busiest unit's spare capacity, and no limit on what a change can save",
        PERCENT,
        csv="headroom_pct",
    ),
    Figure("few_blocks", "The grid's blocks, where they are too few for the SMs; else null"),
    Figure(
        "fewest_sms",
        "The estimate, for the kernel alone",
        COUNT,
        Header(2, "sms", "Fewest SMs, Alone"),
        csv="fewest_sms",
    ),
    Figure(
        "fewest_sms_range",
        "Its low and high ends",
        header=Header(4, "sms_range", "Fewest SMs, Range", words=_range),
        csv=("fewest_sms_low", "fewest_sms_high"),
    ),
    Figure(
        "leaves_pct.*",
        "What it leaves of `dram` and `l2` for a neighbour, on its fewest SMs",
        PERCENT,
        csv="leaves_{0}_pct",
    ),
    Figure("allowed_slowdown_pct", "What the estimate allows", PERCENT, csv="allowed_slowdown_pct"),
    Figure("gpu_sms", "The SMs of the whole GPU", csv="gpu_sms"),
    Figure("profiled_sms", "The SMs on which it was profiled"),
    Figure("basis", "What the estimate rests on: `counters`, `code` or `two_reports`", csv="basis"),
    Figure("validated", "Whether the model was tested on this GPU, at such clocks", csv="validated"),
    Figure("unvalidated", "Why not: `other_gpu` or `locked_clock`"),
    Figure("intensity.work", "The main work: `fp32`, `tensor_bf16`, `instructions`...", csv="intensity_work"),
    Figure("intensity.level", "`dram`, or `l2` on an integrated GPU"),
    Figure(
        "intensity.per_byte",
        "That work for each byte at that level",
        INTENSITY,
        Header(6, "work_per_byte", "Intensity [per byte]", words=_intensity),
        csv="intensity_per_byte",
    ),
    Figure("intensity.ridge_per_byte", "The ridge point", INTENSITY, csv="ridge_per_byte"),
    Figure("slowdown.*", "Predicted time over whole-GPU time, for every multiple of 8 SMs", csv="slowdown_{0}"),
    Figure("loads_pct.*", "Each measured unit's load, the busiest first", PERCENT, csv="{0}_load_pct"),
    Figure("curve", "The fitted costs, which `seconds_on` evaluates"),
    Figure("pressure", "What it asks of DRAM and L2, which `seconds_together` evaluates; null on an integrated GPU"),
    Figure("bytes_in_flight", "The most that a full SM has asked for and not yet got"),
)
