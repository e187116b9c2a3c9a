"""What every analysis is: a launch in; a result, and what is missing from it, out."""

from collections.abc import Callable, Mapping, Sequence

from sassline_core.base.errors import Missing, Unavailable
from sassline_core.base.places import SourceLine
from sassline_core.base.records import TYPE_CHECKING, Record
from sassline_core.launch.launch import Launch
from sassline_core.sass.listing import Listing

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")

_MOST_SITES = 12


class Site(Record):
    """An instruction that a result points to."""

    pc: int
    source: SourceLine | None
    offset: int


def busiest_sites(listing: Listing, counts: Mapping[int, float]) -> tuple[Site, ...]:
    """`counts` is by position in the listing."""
    busiest = sorted(counts, key=lambda index: -counts[index])[:_MOST_SITES]
    return tuple(Site(listing.pcs[index], listing.sources[index], listing.offset(index)) for index in busiest)


def result_of(launch: Launch, measure: "Callable[[Launch], tuple[T | None, Sequence[Missing]]]") -> "T | None":
    """Another analysis's result, which is worked out only once. None where the report cannot support it."""
    try:
        return launch.once(measure)[0]
    except Unavailable:
        return None
