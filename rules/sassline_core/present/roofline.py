"""Words for a launch's main work, and the fields of `roofline`. It has no section of its own."""

from sassline_core.analyses.integer.main_work import MainWork
from sassline_core.analyses.mma.work import INTEGER, TENSOR
from sassline_core.base.wording import percent
from sassline_core.present.figures import PERCENT, RATE, WORDS, Figure
from sassline_core.present.findings import View

FIGURES = (
    Figure(
        "work",
        "The [main work](figures.md#main-work): `integer`, `fp16`, `fp32`, `fp64`, or `tensor_` and the input type, "
        "such as `tensor_fp16`",
        WORDS,
        csv="main_work",
    ),
    Figure("variant", "What else sets the roof: the main integer width, or the MMA's family and ` sparse`"),
    Figure("ops_per_second", "Of that work. A multiply-add is 2 ops", RATE, csv="main_ops_per_second"),
    Figure("roof_ops_per_second", "That work's peak, on the launch's SMs and at its clock", RATE),
    Figure("roof_pct", "The first as a share of the second", PERCENT, csv="roof_pct"),
    Figure(
        "attainable_pct",
        "Share of the roofline above the launch's point: the roof or, left of the ridge, the slope of DRAM "
        "(of L2 on an integrated GPU)",
        PERCENT,
        csv="attainable_pct",
    ),
    Figure("memory", "As `integer.memory`, but with the intensity of the main work"),
)


def work_label(work: str) -> str:
    return work if work == INTEGER else work.upper().replace(TENSOR.upper(), "tensor ")


def view(result: MainWork) -> View:
    share = "" if result.attainable_pct is None else f", {percent(result.attainable_pct)} of the roofline"
    return View(work_label(result.work) + share, ())
