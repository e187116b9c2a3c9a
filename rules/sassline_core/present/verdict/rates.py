"""A launch's time, and its rates against their peaks, in one sentence."""

from collections.abc import Iterator

from sassline_core.analyses.integer.limits import LEVEL_LABELS, MemoryUse
from sassline_core.analyses.integer.main_work import MainWork
from sassline_core.analyses.integer.result import Integer
from sassline_core.analyses.mma.work import INTEGER
from sassline_core.base.records import Record
from sassline_core.base.wording import listed, ops_unit, percent, scaled
from sassline_core.present.integer.view import works_on_data
from sassline_core.present.roofline import work_label


class Rates(Record):
    seconds: float
    main: MainWork | None
    integer: Integer | None
    memory: dict[str, MemoryUse | None]
    """The farthest level comes first."""


def sentence(rates: Rates) -> str:
    known = [*_arithmetic(rates), *_traffic(rates)]
    return scaled(rates.seconds, "s") + (f" at {listed(known)}." if known else ".")


def _arithmetic(rates: Rates) -> Iterator[str]:
    """A copy has integer ops for its addresses, whose rate says nothing."""
    main, integer = rates.main, rates.integer
    if not (main and main.ops_per_second) or (main.work == INTEGER and not works_on_data(integer)):
        return
    rate, name = scaled(main.ops_per_second, f"{ops_unit(main.work)}/s"), work_label(main.work)
    if main.roof_pct is None:
        yield f"{rate} ({name}, whose peak is unknown)"
    elif main.work == INTEGER and integer and integer.ceiling_pct is not None:
        of_mix = f"{percent(integer.ceiling_pct)} of the mix ceiling"
        yield f"{rate} ({percent(main.roof_pct)} of the integer peak, {of_mix})"
    else:
        yield f"{rate} ({percent(main.roof_pct)} of the {name} peak)"


def _traffic(rates: Rates) -> Iterator[str]:
    level, use = next(iter(rates.memory.items()))
    if use:
        rate, name = scaled(use.bytes_per_second, "B/s"), LEVEL_LABELS[level]
        yield (
            f"{rate} of {name} traffic"
            if use.busy_pct is None
            else f"{rate} ({percent(use.busy_pct)} of {name}'s peak)"
        )
