"""What charts and tables need of a program's launches, gathered in one pass, since they may not all fit in memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from sassline.program.application import Application, application
from sassline.run.results import Identity, Kernel, fields
from sassline.run.summary import KernelKey, Record, kernel_key
from sassline_core.analyses.integer.limits import MemoryUse
from sassline_core.analyses.integer.main_work import MainWork
from sassline_core.analyses.integer.result import Integer, Width

T = TypeVar("T")


class Brief(NamedTuple):
    """Of one launch."""

    position: int
    identity: Identity
    bound: str
    main: MainWork | None
    widths: Mapping[str, Width]
    """Of its integer ops."""
    memory: Mapping[str, MemoryUse | None]


class Group(NamedTuple):
    """One kernel."""

    name: str
    label: str
    """With its GPU, where there are several."""
    device: str | None
    seconds: float
    """Of the launches whose time is known."""
    launches: Sequence[Brief]
    position: int
    """Of the launch that stands for it."""
    link: str = ""


class Program(NamedTuple):
    launches: Sequence[Kernel]
    whole: Application
    groups: Sequence[Group]
    """In the order of `whole.kernels`."""

    @classmethod
    def of(cls, launches: Sequence[Kernel]) -> "Program":
        briefs = defaultdict[KernelKey, list[Brief]](list)

        def records() -> Iterator[Record]:
            for position, launch in enumerate(launches):
                yield (found := fields(launch))
                briefs[kernel_key(found)].append(_brief(position, launch))

        whole = application(records())
        is_mixed, groups = len({kernel.device for kernel in whole.kernels}) > 1, []
        for kernel in whole.kernels:
            name, seconds = kernel.short_name, (kernel.time_pct or 0) / 100 * (whole.timed_seconds or 0)
            label = f"{name} on {kernel.device.removeprefix('NVIDIA ')}" if is_mixed and kernel.device else name
            own = briefs[kernel_key(kernel._asdict())]
            groups.append(Group(name, label, kernel.device, seconds, own, kernel.position))
        return cls(launches, whole, groups)

    def summed_up(self) -> "Program":
        """With only the launch that stands for each kernel."""
        kept = ([each for each in group.launches if each.position == group.position] for group in self.groups)
        return self._replace(groups=[g._replace(launches=own) for g, own in zip(self.groups, kept, strict=True)])

    def results(self, key: str, kind: type[T]) -> Iterator[tuple[Group, T]]:
        """Of the launch that stands for each kernel, where it has one."""
        for group in self.groups:
            if isinstance(result := self.launches[group.position].outcomes[key].result, kind):
                yield group, result

    @property
    def on_device(self) -> str:
        """For a title: ` on NVIDIA H200`, or nothing unless all ran on one model."""
        device, *others = {group.device for group in self.groups}
        return f" on {device}" if device and not others else ""

    def which(self, shown: int) -> str:
        """For the caption of a chart of so many `results`."""
        of = f"{shown} of {len(self.groups):,} kernels, the most time first. " * (shown < len(self.groups))
        return of + "Each kernel is shown by its longest launch. " * (len(self.launches) > len(self.groups))


def _brief(position: int, launch: Kernel) -> Brief:
    main, integer = (launch.outcomes[key].result for key in ("roofline", "integer"))
    return Brief(
        position,
        launch.identity,
        launch.outcomes["bound"].view.headline,
        main if isinstance(main, MainWork) else None,
        *((integer.widths or {}, integer.memory) if isinstance(integer, Integer) else ({}, {})),
    )
