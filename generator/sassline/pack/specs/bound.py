"""What the Bound section draws."""

from sassline.pack.specs.model import Bars, Page, Section
from sassline_core.analyses.bound.entry import QUICK_SET
from sassline_core.base.errors import SET
from sassline_core.host.registry import BOUND
from sassline_core.present.bound.view import THRESHOLDS

SLOWDOWN = Bars("Predicted Slowdown", "slowdown", "SMs in a green context", "Time, relative to the whole GPU")
SECTION = Section(
    BOUND,
    description=f"What bounds a kernel, and how few SMs it needs. {THRESHOLDS}",
    order=19,
    pages=(
        Page(
            "Loads and SM Scaling",
            (
                Bars("Load on Each Unit", "loads", "Unit", "Share of peak [%]", maximum=100),
                SLOWDOWN,
            ),
        ),
    ),
    sets=(SET, QUICK_SET, "full"),
)
