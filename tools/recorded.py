"""The recorded reports of fixtures/, for tests and tools."""

import atexit
import functools
import json
import lzma
import shutil
import tempfile
from pathlib import Path

from sassline.inputs.origin import SavedLaunch
from sassline.inputs.reader import read_launches

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
WORKLOADS = FIXTURES / "workloads"
ANSWERS = json.loads((WORKLOADS / "answers.json").read_text())

_unpacked = Path(tempfile.mkdtemp(prefix="sassline-tests-"))
atexit.register(shutil.rmtree, _unpacked)


@functools.cache
def report_path(name: str) -> Path:
    path = _unpacked / f"{name}.ncu-rep"
    path.write_bytes(lzma.decompress((FIXTURES / "reports" / f"{name}.ncu-rep.xz").read_bytes()))
    return path


@functools.cache
def launches(report: str) -> list[SavedLaunch]:
    return list(read_launches(report_path(report)))


def launch(report: str, kernel: str) -> SavedLaunch:
    return next(found for found in launches(report) if found.name == kernel)
