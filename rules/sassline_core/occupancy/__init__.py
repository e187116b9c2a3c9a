"""Why achieved occupancy is below 100%."""

from sassline_core import metrics
from sassline_core.analysis import Analysis, Outcome
from sassline_core.launch import Launch, Unavailable


def analyse(launch: Launch) -> Outcome:
    raise Unavailable("this analysis is not built yet")


ANALYSIS = Analysis("occupancy", "SasslineOccupancy", "Occupancy Breakdown", metrics.TIMING, analyse)
