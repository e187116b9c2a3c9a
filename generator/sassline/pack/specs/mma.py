"""What the Tensor Cores section draws."""

from sassline.pack.specs.model import Bars, Page, Section
from sassline_core.host.registry import MMA

SECTION = Section(
    MMA,
    description=(
        "Whether the tensor cores ran and on which types, what was emulated, "
        "and why a point is missing from a stock roofline."
    ),
    order=18,
    pages=(
        Page(
            "MMAs and Work",
            (
                Bars("Each MMA Against Its Peak", "form_peak_pct", "MMA", "Share of its own peak [%]", 100),
                Bars("Work by Type", "work_gop", "Type", "Operations [Gop]"),
            ),
        ),
    ),
)
