"""Shares out the user's ncu options between the two runs of `--top`."""

import itertools
import os
import re
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sassline import files
from sassline.errors import UserError
from sassline.inputs.report_files import with_extension
from sassline.ncu.arguments import Command, Option, is_on
from sassline.ncu.top.splice import TIME

_FIRST_ONLY = ("--kernel-name", "--kernel-name-base", "--launch-count", "--call-stack", "--call-stack-type")
_SECOND_ONLY = ("--set", "--section", "--rule", "--apply-rules", "--import-source", "--source-folders", "--import-sass")
_OWN = ("--export", "--force-overwrite", "--metrics", "--config-file", "--config-file-path")
_CHOOSES = "it chooses the launches itself; narrow them with -k, -c, --launch-skip-before-match or --nvtx-include"
_PRINTS = "it prints the application; save the report with -o, and read that"
_KERNELS = "it profiles single kernels"
# An option alone is refused with any value.
_REFUSED = {
    **dict.fromkeys(("--kernel-id", "--filter-mode", "--launch-skip"), _CHOOSES),
    **dict.fromkeys(("--page", "--csv", "--open-in-ui", "--print-summary"), _PRINTS),
    **dict.fromkeys(("--replay-mode range", "--replay-mode app-range", "--graph-profiling graph"), _KERNELS),
    **dict.fromkeys(("--mode launch", "--mode attach"), "it starts the program itself"),
}


class Shared(NamedTuple):
    first: list[Option]
    second: list[Option]
    program: list[str]
    report: Path | None
    overwrite: bool
    kills: bool
    """The program ends when ncu has its count of launches."""
    note: str | None
    """What became of the options in ncu's config file."""


def share(command: Command) -> Shared:
    """Refuses now whatever would fail after the program has run."""
    if not command.program:
        raise UserError("name the program to profile: sassline profile --top 90 [ncu options] -- ./app")
    for option in command.options:
        if refused := _refused_as(option):
            raise UserError(f"--top cannot take {refused}: {_REFUSED[refused]}")
    # A standing count is meant for full profiles, and would cut the timing short.
    taken = [option for option in command.configured if not _refused_as(option) and option[0] != "--launch-count"]
    options = [*taken, *command.options]
    given = {name: value or "" for name, value in options}
    report, overwrite = _report_path(given["--export"]) if "--export" in given else None, "--force-overwrite" in given
    if report and os.path.lexists(report) and not overwrite:
        raise UserError(f"{report} exists: add -f to replace it, or name another report")
    if report and report.exists() and not report.is_file():
        raise UserError(f"cannot write {report}: it is not a file")
    if report:
        files.require_writable(report)

    def without(names: Sequence[str]) -> list[Option]:
        return [("--config-file", "off"), *(option for option in options if option[0] not in (*_OWN, *names))]

    metrics = ",".join(filter(None, [TIME, given.get("--metrics")]))
    return Shared(
        [("--metrics", TIME), ("--apply-rules", "no"), *without(_SECOND_ONLY)],
        [("--metrics", metrics), *without(_FIRST_ONLY)],
        command.program,
        report,
        overwrite,
        is_on(given.get("--kill", "no")),
        _note(command, taken),
    )


def _refused_as(option: Option) -> str | None:
    name, value = option
    return next((form for form in (name, f"{name} {value}") if form in _REFUSED), None)


def _note(command: Command, taken: list[Option]) -> str | None:
    left_out = [option for option in command.configured if option not in taken]
    clauses = [
        f"{verb} {', '.join(dict(options))}" for verb, options in (("takes", taken), ("ignores", left_out)) if options
    ]
    return f"from {command.config}, --top {' and '.join(clauses)}" if clauses else None


def _report_path(name: str) -> Path:
    """With ncu's macros and suffix."""
    if not name:
        raise UserError("-o needs the name of a report")
    name = with_extension(name)

    def expanded(number: int) -> Path:
        macros = {"%h": socket.gethostname(), "%p": str(os.getpid()), "%i": str(number), "%%": "%"}
        return Path(re.sub(r"%[hpi%]|%q\{(\w+)\}", lambda macro: macros.get(macro[0]) or _variable(macro[1]), name))

    if expanded(1) == expanded(2):
        return expanded(1)
    return next(path for path in map(expanded, itertools.count(1)) if not path.exists())


def _variable(name: str) -> str:
    if name not in os.environ:
        raise UserError(f"-o names the variable {name}, which is not set")
    return os.environ[name]
