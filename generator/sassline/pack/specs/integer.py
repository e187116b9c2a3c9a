"""What the Integer Roofline section draws."""

from sassline.pack.specs.model import Bars, Page, Point, Roof, Roofline, Section
from sassline_core.analyses.integer.limits import LEVEL_LABELS
from sassline_core.count.integer.work import WIDTHS
from sassline_core.host.registry import INTEGER

# A level's roof and its point for all ops share a colour. Its point for data ops is a lighter shade.
_COLOURS = {"dram": (0x0072B2, 0x8CCBF0), "l2": (0x009E73, 0x8FE0C4), "l1": (0xD55E00, 0xF5BE8C)}
_CEILING_COLOUR = 0xCC79A7


def _roofline(title: str, ops: str, on_tensor_cores: bool = False) -> Roofline:
    # DRAM comes last, so that its points stay on top where L2 moves the same bytes.
    levels = list(reversed(LEVEL_LABELS.items()))
    roofs = [Roof(f"{label} roof", f"{ops}_roof", f"{key}_peak", _COLOURS[key][0]) for key, label in levels]
    points = [Point(f"{label}, all ops", ops, key, _COLOURS[key][0]) for key, label in levels]
    words = f"Slopes: {', '.join(label for _, label in levels)}, the fastest on the left. Top: the hardware roof."
    if not on_tensor_cores:
        words += " Flat line below it: the mix ceiling."
        roofs.insert(0, Roof("Mix ceiling", f"{ops}_ceiling", "l1_peak", _CEILING_COLOUR, ceiling=True))
        points[:0] = [Point(f"{label}, data ops", f"{ops}_data", key, _COLOURS[key][1]) for key, label in levels]
    return Roofline(title, "clock", tuple(roofs), tuple(points), words)


SECTION = Section(
    INTEGER,
    description=(
        "Integer operations as the source counts them, from the executed instructions. Data ops work on loaded or "
        "stored values; the rest compute addresses or steer. The mix ceiling is the rate that the pipes and issue "
        "slots allow for these instructions. The page of a width that did not run stays empty."
    ),
    order=16,
    pages=(
        Page("Roofline", (_roofline("Integer Roofline", "all"),)),
        Page(
            "Ops and Units",
            (
                Bars("Ops by Opcode", "by_opcode", "Opcode", "Ops"),
                Bars("Ops by Width and Role", "by_role", "Width and Role", "Ops"),
                Bars("Units", "busy", "Unit", "Busy [%]"),
            ),
        ),
        *(Page(f"Roofline {w.upper()}", (_roofline(f"{w.upper()} Roofline", w),)) for w in WIDTHS.values()),
        Page("Roofline Integer MMA", (_roofline("Integer MMA Roofline", "mma", on_tensor_cores=True),)),
    ),
)
