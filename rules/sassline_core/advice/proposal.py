"""What a kind of advice finds in a launch."""

from collections.abc import Collection, Mapping

from sassline_core.base.records import Protocol, Record
from sassline_core.model.demand import Demand


class Evidence(Protocol):
    """A record. Its numbers are the JSON's `evidence`."""

    def words(self, form: str | None) -> str: ...
    def _asdict(self) -> Mapping[str, object]: ...


class Proposal(Record):
    """One change to one launch."""

    demand: Demand | None
    """What the launch would ask afterwards. None where the model cannot tell."""
    evidence: Evidence
    form: str | None = None
    """Which of its kind's remedies this is, where there are several."""
    places: Mapping[int, float] | None = None
    """How much of the flaw lies at each instruction. None for a change to the launch's shape."""
    share_pct: float = 100.0
    """Of the instructions, for a flaw of which nearly every kernel has a little."""
    touches: Collection[int] = ()
    """The instructions beyond `places` whose time it changes."""
