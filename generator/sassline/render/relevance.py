"""Which sections matter to a launch. The screen, its details and the page give those the room."""

from sassline.pack.specs import SECTIONS
from sassline.pack.specs.model import Section
from sassline.run.results import LaunchResult
from sassline_core.analyses.mma import work
from sassline_core.model import scaling
from sassline_core.present.integer.view import works_on_data

VERDICT, BOUND, OCCUPANCY, MMA, INTEGER = "verdict", "bound", "occupancy", "mma", "integer"
_EXPLAINED_BY = {
    **dict.fromkeys(("occupancy", "small_grid", "tail", "partial_warps", "short_blocks", "uneven_warps"), OCCUPANCY),
    **dict.fromkeys(("emulated_mma", "mma_form", "tensor_cores"), MMA),
    **dict.fromkeys(("division", "bit_counts", "wide_indices", "addressing"), INTEGER),
}
"""The section that says most about a cause."""


def in_order(launch: LaunchResult) -> list[str]:
    """The verdict, the section of the main work, those that explain a change, then the others."""
    return list(dict.fromkeys((VERDICT, *_pertinent(launch), BOUND, OCCUPANCY, MMA, INTEGER)))


def sections(launch: LaunchResult) -> list[Section]:
    order = in_order(launch)
    return sorted(SECTIONS, key=lambda section: order.index(section.analysis.key))


def matters(launch: LaunchResult, key: str) -> bool:
    """Without a verdict any section may, and so may one whose cause the verdict could not check."""
    if launch.verdict is None:
        return True
    return key in (VERDICT, BOUND, *_pertinent(launch), *map(_EXPLAINED_BY.get, launch.verdict.unchecked))


def is_about_sms(launch: LaunchResult) -> bool:
    """The quick set collects only what the fewest SMs need, and a second report only refines them."""
    is_quick = not (launch.integer or (launch.occupancy and launch.occupancy.achieved_pct is not None))
    return bool(launch.bound and (is_quick or launch.bound.basis == scaling.TWO_REPORTS))


def _pertinent(launch: LaunchResult) -> list[str]:
    is_integer = launch.integer and (not launch.roofline or launch.roofline.work == work.INTEGER)
    changes = launch.verdict.changes if launch.verdict else ()
    return [
        *[MMA] * bool(launch.mma and launch.mma.forms),
        *[INTEGER] * bool(is_integer and works_on_data(launch.integer)),
        *(_EXPLAINED_BY[change.cause] for change in changes if change.cause in _EXPLAINED_BY),
    ]
