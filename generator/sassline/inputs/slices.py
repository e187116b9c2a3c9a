"""Loads a slice of a report with NVIDIA's reader."""

import importlib
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import metadata
from io import BytesIO
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from sassline.errors import UserError
from sassline.files import scratch_folder
from sassline.inputs.framing import Entry, read_blocks
from sassline.inputs.listed import Values
from sassline.inputs.origin import Origin, SavedLaunch
from sassline.inputs.schema import RESULTS, with_metrics
from sassline.inputs.scratch import Scratch
from sassline_core.base.settings import Settings

_ASK_VERSION = (
    "import sys; sys.path.insert(0, sys.argv[1]); import ncu_report as r; print(r.load_report('empty').get_version())"
)


class _Action:
    """NVIDIA's action, but that the labels of a metric's instances come from the result's own message. Once that
    reader is asked for any, it never frees the launch's metrics, which take most of a MiB."""

    def __init__(self, action: Any, result: Entry, names: Sequence[str], file: object) -> None:
        self._action, self._result, self._names = action, result, names
        self._file = file  # the reader goes back to it

    def __getattr__(self, name: str) -> Any:
        return getattr(self._action, name)

    def metric_by_name(self, name: str, /) -> Any:
        if (metric := self._action.metric_by_name(name)) is not None:
            vars(metric)["correlation_ids"] = partial(self._labels, name)
        return metric

    @cached_property
    def _instances(self) -> dict[str, Any]:
        result = with_metrics(RESULTS[self._result.kind][0]).FromString(self._result.message)
        listed = (metric for metric in result.MetricResults if metric.MetricValueList)
        return {self._names[metric.NameId]: metric.MetricValueList for metric in listed}

    def _labels(self, name: str) -> Any:
        instances = self._instances.get(name)
        if not (instances and (fields := instances[0].CorrelationId.ListFields())):
            return self._action.metric_by_name(name).correlation_ids()
        return Values(None, list(map(attrgetter(f"CorrelationId.{fields[0][0].name}"), instances)))


@dataclass(frozen=True)
class Slice:
    pieces: Sequence[bytes]
    """A report of its own, which has these launches in the order of their IDs."""
    origins: Sequence[Origin]
    modules: Sequence[bytes | None]
    """For each launch, a digest of the binary that it ran."""
    reader: Path | None

    def launches(self, settings: Settings | None) -> Iterator[SavedLaunch]:
        file = Scratch(self.pieces)
        context = load_reader(self.reader).load_report(str(file.path))
        names, results = [], []
        for header, entries in (block for piece in self.pieces[1:] for block in read_blocks(BytesIO(piece))):
            names += header.StringTable.Strings
            results += [entry for entry in entries if entry.kind in RESULTS]
        # The reader puts all streams and processes in one range, in the order of the file.
        ranges = map(context.range_by_idx, range(context.num_ranges()))
        places = [(found, at) for found in ranges for at in range(found.num_actions())]
        position = {index: at for at, index in enumerate(sorted(origin.index for origin in self.origins))}
        for origin, module in zip(self.origins, self.modules, strict=True):
            if (at := position[origin.index]) >= len(places):
                continue
            action = places[at][0].action_by_idx(places[at][1])
            if action is not None and action.name() is not None:
                launch = SavedLaunch(_Action(action, results[at], names, (file, context)), settings, origin)
                launch.module = module
                yield launch


@cache
def reader_version(folder: Path | None, empty_report: bytes) -> str:
    """Empty if it cannot be told. A reader that comes with ncu is asked in a process of its own: up to 2026.1 the
    question crashes it if libstdc++ 13 or later was loaded first, which protobuf does."""
    module = Path(load_reader(folder).__file__ or "")
    if module.name == "__init__.py":
        with suppress(metadata.PackageNotFoundError):
            return metadata.version("ncu-report")
        return ""
    with scratch_folder() as scratch:
        (scratch / "empty").write_bytes(empty_report)
        command = [sys.executable, "-I", "-c", _ASK_VERSION, str(module.absolute().parent)]
        return subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False).stdout.strip()


def load_reader(folder: Path | None) -> ModuleType:
    """The `ncu_report` in this folder of an install, or else PyPI's."""
    if folder is None:
        return importlib.import_module("ncu_report")
    if not (folder / "ncu_report.py").is_file():
        raise UserError(f"{folder} has no ncu_report.py")
    sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module("ncu_report")
    except ImportError as error:
        raise UserError(f"the reader in {folder} does not load in this Python: {error}") from None
    finally:
        sys.path.remove(str(folder))
    if Path(module.__file__ or "").parent != folder:
        raise UserError(f"another reader is already loaded, from {module.__file__}")
    return module
