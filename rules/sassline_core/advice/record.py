"""What a kind of advice is. The docs' table, the metrics to collect and `unchecked` all come from these records."""

from collections.abc import Callable, Mapping

from sassline_core.advice.kernel import Kernel, Need
from sassline_core.advice.proposal import Proposal
from sassline_core.base.records import Record


class Remedy(Record):
    text: str
    """Its fields are the evidence's."""
    triton: str | None = None
    """The same in Triton's terms, where those differ."""
    condition: str | None = None
    """What must be true of the algorithm, as the end of a sentence that starts with "if"."""
    alters_precision: bool = False
    reorders_data: bool = False
    """It changes which bytes the work needs, so those that it spares were no waste."""


class Kind(Record):
    cause: str
    title: str
    flaw: str
    edit: str
    """For the docs: what is looked for, and what the model does about it."""
    needs: tuple[Need, ...]
    find: Callable[[Kernel], Proposal | None]
    """None where the kernel lacks the flaw."""
    remedies: Mapping[str | None, Remedy]
    """By form. The one under None serves every form without its own."""
    opcodes: tuple[str, ...] = ()
    """If none that starts so was executed, the kernel lacks the flaw, whatever else the report lacks."""
    is_rewrite: bool = False
    """It restructures sound code, where the others mend a flaw."""
    moves_floor: bool = False
    """It changes the useful arithmetic, or the rate at which that can run."""

    def remedy(self, form: str | None) -> Remedy:
        return self.remedies.get(form) or self.remedies[None]

    def keeps_floor(self, form: str | None) -> bool:
        return not (self.moves_floor or self.remedy(form).reorders_data)
