"""Opens saved reports."""

from collections.abc import Iterator
from pathlib import Path

import ncu_report

from sassline_core.launch import Launch
from sassline_core.settings import Settings


def read_launches(path: Path, settings: Settings | None = None) -> Iterator[Launch]:
    report = ncu_report.load_report(str(path))
    for actions in report:
        for action in actions:
            yield Launch(action, settings)
