"""One profiled launch, as every analysis sees it. What was not measured is None, never 0."""

import math
from collections.abc import Callable
from functools import cached_property

from sassline_core.base.errors import Unavailable
from sassline_core.base.records import TYPE_CHECKING
from sassline_core.base.settings import Settings
from sassline_core.hardware import metrics
from sassline_core.hardware.chips import CHIPS, RENUMBERED, Chip, dotted
from sassline_core.hardware.metrics import Metric
from sassline_core.hardware.products import Product, product_named
from sassline_core.hardware.sm import Sm
from sassline_core.launch.action import Action

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")


class Launch:
    def __init__(self, action: Action, settings: Settings | None = None) -> None:
        self.action = action
        self.settings = settings or Settings()
        self.companion: Launch | None = None
        """The same launch, profiled on another number of SMs."""
        self.module: bytes | None = None
        """Identifies the binary that ran, where the host can."""
        self._computed: dict[object, object] = {}

    def value(self, *spellings: Metric) -> float | None:
        """The first of these metrics that has a value. A failed collection leaves NaN, which is none."""
        for metric in spellings:
            found = self.action.metric_by_name(metric.name)
            if found is not None and found.has_value() and math.isfinite(number := found.as_double()):
                return number
        return None

    def need(self, *spellings: Metric) -> float:
        number = self.value(*spellings)
        if number is None:
            raise Unavailable(f"the report has no value for {spellings[0].name}")
        return number

    def text(self, metric: Metric) -> str | None:
        found = self.action.metric_by_name(metric.name)
        return found.as_string() if found is not None and found.has_value() else None

    def counts_by_name(self, metric: Metric) -> dict[str, int] | None:
        found = self.action.metric_by_name(metric.name)
        if found is None or not found.num_instances() or not found.has_correlation_ids():
            return None
        names = found.correlation_ids()
        return {names.as_string(i) or "": found.as_uint64(i) for i in range(found.num_instances())}

    def once(self, compute: "Callable[[Launch], T]") -> "T":
        """`compute(self)`, remembered, so that analyses can share their work."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return self._computed[compute]  # type: ignore[return-value]

    @cached_property
    def name(self) -> str:
        return self.action.name(self.action.NameBase_FUNCTION)

    @cached_property
    def is_one_kernel(self) -> bool:
        """A range or a graph has a value of each launch metric for each of its launches."""
        found = self.action.metric_by_name("launch__grid_dim_x")
        return found is None or found.num_instances() <= 1

    @cached_property
    def cc(self) -> int:
        cc = int(10 * self.need(metrics.CC_MAJOR) + self.need(metrics.CC_MINOR))
        return RENUMBERED.get(cc, cc)

    @cached_property
    def chip(self) -> Chip:
        if self.cc not in CHIPS:
            raise Unavailable(f"compute capability {dotted(self.cc)} is not supported")
        return CHIPS[self.cc]

    @cached_property
    def product(self) -> Product | None:
        """None for one whose rates are not known. A timed launch ran on some product, even if an export omits it."""
        name = self.text(metrics.DEVICE_NAME)
        return None if name is None and self.value(*metrics.DURATIONS) else product_named(name)

    @cached_property
    def sm(self) -> Sm:
        """The chip's, but with the slots that the report itself states."""
        sm = self.chip.sm
        warps, blocks = self.value(metrics.SM_WARPS) or sm.warps, self.value(metrics.SM_BLOCKS) or sm.blocks
        return sm._replace(warps=int(warps), blocks=int(blocks))

    @cached_property
    def sms(self) -> int:
        """The SMs that the launch could use: fewer than the device's in a green context."""
        return int(self.value(metrics.LAUNCH_SMS) or self.value(metrics.DEVICE_SMS) or self.need(metrics.LAUNCH_SMS))

    @cached_property
    def seconds(self) -> float:
        return self._positive(*metrics.DURATIONS) / 1e9

    @cached_property
    def clock_hz(self) -> float:
        """The SM clock during this launch, which is rarely the device's nominal one."""
        if not self.value(*metrics.CLOCKS) and (cycles := self.value(*metrics.CYCLES)):
            return cycles / self.seconds
        return self._positive(*metrics.CLOCKS)

    def _positive(self, *spellings: Metric) -> float:
        number = self.need(*spellings)
        if number <= 0:
            raise Unavailable(f"the report gives {number:g} for {spellings[0].name}")
        return number
