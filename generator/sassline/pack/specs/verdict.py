"""What the Verdict section draws."""

from sassline.pack.specs.model import Bars, Page, Section
from sassline_core.host.registry import VERDICT

SECTION = Section(
    VERDICT,
    description=(
        "What limits the kernel, how fast the same work could run, the changes that would save the most time, and the "
        "lines that stall. A flaw that costs no time is left out. The Source page marks each change and hot spot."
    ),
    order=1,
    pages=(Page("Savings", (Bars("Time Saved by Each Change Alone", "savings", "Change", "Time [%]", maximum=100),)),),
)
