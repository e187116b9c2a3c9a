"""A program's launches by kernel, for charts and tables. They stay packed, since they may not all fit in memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sassline.program.application import Application, KernelTime, application
from sassline.run.results import Identity, LaunchResult, identity_fields
from sassline.run.summary import KernelKey, kernel_key
from sassline_core.analyses.integer.limits import MemoryUse
from sassline_core.analyses.integer.main_work import MainWork
from sassline_core.analyses.integer.result import Width
from sassline_core.base.wording import UNKNOWN


class Group(NamedTuple):
    """One kernel."""

    kernel: KernelTime
    label: str
    """Its short name, with its GPU where there are several."""
    timed_seconds: float
    positions: Sequence[int]
    """Of its launches."""
    link: str = ""


class Measures(NamedTuple):
    """What tables and charts read of every launch. Unpacking it anew for each would take most of their time."""

    seconds: float | None
    floor_seconds: float | None
    bound: str
    roofline: MainWork | None
    integer_widths: Mapping[str, Width]
    memory: Mapping[str, MemoryUse | None]

    @classmethod
    def of(cls, launch: LaunchResult) -> "Measures":
        bound, either = launch.views.get("bound"), launch.roofline or launch.integer
        return cls(
            launch.seconds,
            launch.verdict.floor_seconds if launch.verdict else None,
            bound.headline if bound else UNKNOWN,
            launch.roofline,
            (launch.integer.widths if launch.integer else None) or {},
            either.memory if either else {},
        )


class Program(NamedTuple):
    launches: Sequence[LaunchResult]
    identities: Sequence[Identity]
    measures: Sequence[Measures]
    """Both are of the launches, and quick to read."""
    whole: Application
    groups: Sequence[Group]
    """In the order of `whole.kernels`."""
    ranks: Mapping[KernelKey, int]
    """Each kernel's place in that order."""

    @classmethod
    def of(cls, launches: Sequence[LaunchResult]) -> "Program":
        identities, measures, positions = list[Identity](), list[Measures](), defaultdict[KernelKey, list[int]](list)

        def noted() -> Iterator[LaunchResult]:
            for position, launch in enumerate(launches):
                identities.append(Identity(**identity_fields(launch)))
                measures.append(Measures.of(launch))
                positions[kernel_key(launch)].append(position)
                yield launch

        whole = application(noted())
        is_mixed, groups = len({kernel.device for kernel in whole.kernels}) > 1, []
        for kernel in whole.kernels:
            name, seconds = kernel.short_name, (kernel.time_pct or 0) / 100 * (whole.timed_seconds or 0)
            label = f"{name} on {kernel.device.removeprefix('NVIDIA ')}" if is_mixed and kernel.device else name
            own = positions[kernel_key(identities[kernel.position])]
            groups.append(Group(kernel, label, seconds, own))
        ranks = {kernel_key(identities[kernel.position]): rank for rank, kernel in enumerate(whole.kernels)}
        return cls(launches, identities, measures, whole, groups, ranks)

    def group_at(self, position: int) -> Group:
        return self.groups[self.ranks[kernel_key(self.identities[position])]]

    def summed_up(self) -> "Program":
        """With only the launch that stands for each kernel."""
        return self._replace(groups=[group._replace(positions=[group.kernel.position]) for group in self.groups])

    def measures_of(self, group: Group) -> list[Measures]:
        """The launch that stands for it comes first."""
        return [self.measures[at] for at in sorted(group.positions, key=lambda at: at != group.kernel.position)]

    def representatives(self) -> Iterator[tuple[Group, LaunchResult]]:
        """The launch that stands for each kernel."""
        return ((group, self.launches[group.kernel.position]) for group in self.groups)

    @property
    def on_device(self) -> str:
        """For a title: ` on NVIDIA H200`, or nothing unless all ran on one model."""
        device, *others = {group.kernel.device for group in self.groups}
        return f" on {device}" if device and not others else ""

    def which(self, shown: int) -> str:
        """For the caption of a chart of so many `representatives`."""
        of = f"{shown} of {len(self.groups):,} kernels, the most time first. " * (shown < len(self.groups))
        return of + "Each kernel is shown by its longest launch. " * (len(self.launches) > len(self.groups))
