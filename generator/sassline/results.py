"""Runs every analysis on a launch, and turns the outcomes into the JSON interface."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sassline.specs import SECTIONS
from sassline_core.analysis import Outcome
from sassline_core.launch import Launch

SCHEMA = 1


@dataclass(frozen=True)
class Kernel:
    name: str
    outcomes: Mapping[str, Outcome]


def analyse_launch(launch: Launch) -> Kernel:
    return Kernel(launch.name, {section.analysis.key: section.analysis.run(launch) for section in SECTIONS})


def plain(value: Any) -> Any:
    """Records and their contents as dicts and lists."""
    if hasattr(value, "_asdict"):
        return {field.rstrip("_"): plain(item) for field, item in value._asdict().items()}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


def record(kernel: Kernel) -> dict[str, Any]:
    results = {key: plain(outcome.result) for key, outcome in kernel.outcomes.items()}
    missing = [plain(gap) for outcome in kernel.outcomes.values() for gap in outcome.missing]
    return {"name": kernel.name, **results, "missing": missing}


def document(kernels: Iterable[Kernel]) -> dict[str, Any]:
    return {"schema": SCHEMA, "kernels": [record(kernel) for kernel in kernels]}
