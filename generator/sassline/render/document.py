"""What a command has to say, in no format. `terminal`, `markdown` and `junit` write it, and keep its text inert."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from sassline_core.present.findings import Table

FAILED, UNKNOWN, PASSED = "failed", "unknown", "passed"
_MOST_ALIKE = 10


class Tone(StrEnum):
    """By the terminal's style for it."""

    STRONG = "bold"
    FAINT = "dim"
    WARNING = "yellow"


class Toned(NamedTuple):
    """A paragraph. A plain one is a `str`."""

    words: str
    tone: Tone


class Heading(NamedTuple):
    words: str
    note: str = ""


class Items(NamedTuple):
    items: Sequence[str]


class Result(NamedTuple):
    status: str
    name: str
    where: str
    requirement: str
    evidence: str
    reasons: tuple[str, ...] = ()
    is_one_of_many: bool = False
    """Whether it may be counted among others like it, and not named."""

    @property
    def subject(self) -> str:
        return f"{self.name} ({self.where})" if self.where else self.name

    @property
    def lines(self) -> list[str]:
        told = ": ".join(filter(None, [self.subject, self.requirement, self.evidence]))
        return [f"{self.status.upper():8}{told}", *(f"{'':8}{reason}" for reason in self.reasons)]

    @property
    def message(self) -> str:
        return " ".join([f"{self.evidence}.", *self.reasons]) if self.reasons else self.evidence


class Results(NamedTuple):
    results: Sequence[Result]

    def folded(self) -> Iterator[Result]:
        """Many kernels that have the same outcome share a line, unless they failed."""

        def kind(result: Result) -> Result | None:
            if not result.is_one_of_many or result.status == FAILED:
                return None
            return result._replace(name="", evidence="" if result.status == PASSED else result.evidence)

        counts = Counter(map(kind, self.results))
        for result in self.results:
            alike = kind(result)
            if alike is None or 0 < counts[alike] <= _MOST_ALIKE:
                yield result
            elif count := counts.pop(alike, 0):
                yield alike._replace(name=f"{count:,} kernels")


def worst_first(result: Result) -> tuple[bool, ...]:
    return result.status != FAILED, result.status == PASSED, result.is_one_of_many


Part = str | Toned | Heading | Items | Table | Results


class Document(NamedTuple):
    """A terminal shows only the parts: the title is the command just typed, and the problems go to standard error."""

    parts: Sequence[Part]
    """What matters most comes first, since a long document may be cut."""
    title: str = ""
    problems: Sequence[str] = ()
