"""Changes that the caller of a library's kernels can make. A kind is one record, and no two count the same launch."""

from collections.abc import Iterator, Sequence

from sassline.program.advice import attention, fusion, gemms, layout, overhead
from sassline.program.advice.kind import Kind, Part
from sassline.program.calls import Call

KINDS = {
    kind.key: kind
    for kind in (attention.KIND, layout.KIND, gemms.ALIGNMENT, gemms.TENSOR_CORES, fusion.KIND, overhead.KIND)
}
"""In the order in which they claim launches: the more particular fix first."""


def changes(calls: Sequence[Call]) -> Iterator[tuple[Kind, list[Part]]]:
    """Each with the parts of the program that one edit mends, the largest saving first."""
    claimed = {launch.position for call in calls for launch in call.launches if launch.origin.autotuning}
    for kind in KINDS.values():
        free = [call for call in calls if claimed.isdisjoint(launch.position for launch in call.launches)]
        by_edit: dict[str, list[Part]] = {}
        for part in kind.find(free if kind.claims else calls):
            if part.is_worthwhile:
                by_edit.setdefault(part.edit, []).append(part)
                claimed.update(launch.position for launch in part.launches)
        for parts in by_edit.values():
            yield kind, sorted(parts, key=lambda part: -(part.saves_seconds or 0))
