"""The result of every analysis of one launch, and its JSON."""

import dataclasses
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, TypeVar

from sassline.inputs.callers import Caller
from sassline.inputs.nvtx import Range
from sassline.inputs.origin import SavedLaunch
from sassline.inputs.schema import KERNEL
from sassline.run.code_rows import CodeRow, Instruction
from sassline.run.peaks import Peaks, peaks_of
from sassline_core.advice.verdict import Verdict
from sassline_core.analyses.bound.entry import Bound
from sassline_core.analyses.integer.main_work import MainWork
from sassline_core.analyses.integer.result import Integer
from sassline_core.analyses.mma.result import Mma
from sassline_core.analyses.occupancy.breakdown import Occupancy
from sassline_core.base.errors import Missing, Unavailable, describe
from sassline_core.hardware import metrics
from sassline_core.hardware.chips import dotted
from sassline_core.host.analysis import Analysis, Outcome, has_failed
from sassline_core.host.registry import ANALYSES
from sassline_core.launch.launch import Launch
from sassline_core.present.findings import WARNING, Finding, View

SCHEMA = 1
_OF_ORIGIN = ("file", "index", "workload", "process", "nvtx", "range_paths")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Identity:
    """What tells one launch from another. None where the report does not say."""

    name: str = ""
    file: str | None = None
    index: int | None = None
    workload: str | None = None
    process: int | None = None
    short_name: str | None = None
    """Known once all the files were listed."""
    demangled_name: str | None = None
    mangled_name: str | None = None
    device: str | None = None
    compute_capability: str | None = None
    grid: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None
    seconds: float | None = None
    contains: tuple[str, ...] | None = None
    """The kernels of a range or a graph, in order."""
    failed: bool = False
    sms: int | None = None
    clock_hz: float | None = None
    nvtx: tuple[Range, ...] = ()
    range_paths: tuple[tuple[str, ...], ...] = ()

    @property
    def shown_name(self) -> str:
        return self.short_name or self.name


@dataclass(frozen=True, slots=True)
class LaunchResult(Identity):
    """A launch in the command, whether analysed or read from saved JSON. Its fields are those of the JSON.

    An analysis that the report cannot support is None, and `missing` says why.
    """

    origin: Caller | None = None
    peaks: Peaks | None = None
    verdict: Verdict | None = None
    integer: Integer | None = None
    occupancy: Occupancy | None = None
    mma: Mma | None = None
    bound: Bound | None = None
    roofline: MainWork | None = None
    missing: tuple[Missing, ...] = ()
    hot_lines: tuple[CodeRow, ...] | None = None
    instructions: tuple[CodeRow, ...] | None = None
    """Like `hot_lines`, None unless asked for, and empty where the report has no counts by instruction."""
    views: Mapping[str, View] = field(default_factory=dict)
    """What each analysis shows, by its key. Saved JSON has none."""
    marked: Mapping[int, Instruction] = field(default_factory=dict)
    """By PC, the instructions that its findings point to. Kept only beside `hot_lines` or `instructions`."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for view in self.views.values() for finding in view.findings]

    def gaps(self, analysis: str) -> list[Missing]:
        return [gap for gap in self.missing if gap.analysis == analysis]


NOT_SAVED = ("views", "marked")


def identity_fields(launch: Identity) -> dict[str, Any]:
    """To make a smaller or a larger record of. Equal names share their memory."""
    values = {each.name: getattr(launch, each.name) for each in dataclasses.fields(Identity)}
    return {key: sys.intern(value) if type(value) is str else value for key, value in values.items()}


def analyse_launch(launch: Launch, on_fault: Callable[[str], None] | None = None) -> LaunchResult:
    """With `on_fault`, a fault in one analysis is told to it and spares the others."""
    outcomes = {key: _run(analysis, launch, on_fault) for key, analysis in ANALYSES.items()}
    results: dict[str, Any] = {key: outcome.result for key, outcome in outcomes.items()}
    origin = (launch.origin.caller if isinstance(launch, SavedLaunch) else None) or Caller()
    if origin.owner and results["verdict"]:
        results["verdict"] = _for_owner(results["verdict"], origin.owner)
    return LaunchResult(
        **identity_fields(identify(launch)),
        origin=origin,
        peaks=_known(lambda: peaks_of(launch)),
        **results,
        missing=tuple(gap for outcome in outcomes.values() for gap in outcome.missing),
        views={key: outcome.view for key, outcome in outcomes.items()},
    )


def _for_owner(verdict: Verdict, owner: str) -> Verdict:
    """Only a library's authors can act on the advice for its kernel."""
    conditions = (
        ", and ".join(filter(None, (f"you can edit {owner}'s source", one.condition))) for one in verdict.changes
    )
    marked = (one._replace(condition=condition) for one, condition in zip(verdict.changes, conditions, strict=True))
    return verdict._replace(changes=tuple(marked))


def _run(analysis: Analysis, launch: Launch, on_fault: Callable[[str], None] | None) -> Outcome:
    try:
        return analysis.run(launch)
    except Exception as error:
        if on_fault is None:
            raise
        gap = Missing(analysis.key, f"the {analysis.title} analysis failed ({type(error).__name__}: {error})", None)
        on_fault(gap.reason)
        return Outcome(None, View("failed", (Finding("Internal error", describe(gap), WARNING),)), (gap,))


def identify(launch: Launch) -> Identity:
    origin = getattr(launch, "origin", None)
    contains = _kernel_names(launch) if origin and origin.workload != KERNEL else None
    return Identity(
        **{key: getattr(origin, key) for key in _OF_ORIGIN if origin},
        name=launch.name,
        demangled_name=launch.action.name(launch.action.NameBase_DEMANGLED) or None,
        mangled_name=launch.action.name(launch.action.NameBase_MANGLED) or None,
        device=launch.text(metrics.DEVICE_NAME),
        compute_capability=_known(lambda: dotted(launch.cc)),
        grid=None if contains else _dimensions(launch, "grid"),
        block=None if contains else _dimensions(launch, "block"),
        seconds=_known(lambda: launch.seconds),
        contains=contains,
        failed=has_failed(launch),
        sms=_known(lambda: launch.sms),
        clock_hz=_known(lambda: launch.clock_hz),
    )


def _known(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except Unavailable:
        return None


def _kernel_names(launch: Launch) -> tuple[str, ...] | None:
    names = launch.action.metric_by_name("launch__kernel_name")
    return None if names is None else tuple(names.as_string(i) or "" for i in range(names.num_instances())) or None


def _dimensions(launch: Launch, of: str) -> tuple[int, ...] | None:
    sizes = tuple(int(launch.value(metrics.stock(f"launch__{of}_dim_{axis}")) or 0) for axis in "xyz")
    return sizes if all(sizes) else None


def plain(value: Any) -> Any:
    """Records and their contents as dicts and lists."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "_asdict"):
        left_out = getattr(value, "left_out", ())
        return {field.rstrip("_"): plain(item) for field, item in value._asdict().items() if field not in left_out}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


def record(launch: LaunchResult) -> dict[str, Any]:
    """Its JSON, which `decoding.decode` reads back."""
    values = {each.name: getattr(launch, each.name) for each in dataclasses.fields(launch)}
    code = {key: values.pop(key) for key in ("hot_lines", "instructions")}
    asked = {key: rows or None for key, rows in code.items() if rows is not None}
    return {key: plain(value) for key, value in (values | asked).items() if key not in NOT_SAVED}
