import json
import sys
from typing import NamedTuple

import pytest

from sassline.cli import main


class Run(NamedTuple):
    code: int
    out: str
    errors: list[str]

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in the JSON"))


@pytest.fixture
def sassline(monkeypatch, capsys):
    """Runs the command line in this process."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["sassline", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        captured = capsys.readouterr()
        return Run(end.value.code or 0, captured.out, captured.err.splitlines())

    return run
