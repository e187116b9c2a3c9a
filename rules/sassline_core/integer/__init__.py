"""Where an integer kernel is on a roofline."""

from sassline_core import metrics
from sassline_core.analysis import Analysis, Outcome
from sassline_core.launch import Launch, Unavailable


def analyse(launch: Launch) -> Outcome:
    raise Unavailable("this analysis is not built yet")


ANALYSIS = Analysis("integer", "SasslineInteger", "Integer Roofline", metrics.TIMING, analyse)
