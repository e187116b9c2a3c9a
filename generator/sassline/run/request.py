"""What to analyse, and how."""

from dataclasses import dataclass, field
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs.selection import Selection
from sassline_core.base.settings import Settings

MOST_SLOWDOWN_PCT = 10_000


@dataclass(frozen=True)
class Request:
    settings: Settings
    selection: Selection = field(default_factory=Selection)
    reader: Path | None = None
    """The folder of another `ncu_report` than PyPI's."""
    refine_with: Path | None = None
    """A report of the same program from another number of SMs."""
    hot_lines: bool = False
    instructions: bool = False
    table_cc: int | None = None
    """The compute capability of opcode tables, which do not state it."""
    weights_file: Path | None = None
    owns_process: bool = False
    """Allows what `tuning` does."""

    def __post_init__(self) -> None:
        if not 0 < (slowdown := self.settings.slowdown_pct) <= MOST_SLOWDOWN_PCT:
            raise UserError(f"the slowdown must be above 0 and at most {MOST_SLOWDOWN_PCT:,} percent, not {slowdown}")

    @property
    def inputs(self) -> list[Path]:
        """The files that are read beside the reports."""
        return [path for path in (self.refine_with, self.weights_file) if path]
