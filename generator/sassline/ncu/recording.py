"""Profiles a program for a caller that wants the report, or else an exception."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sassline import files
from sassline.errors import UserError
from sassline.inputs import report_files
from sassline.ncu.job import profiled
from sassline.ncu.profile import ncu_command
from sassline.settings.user_settings import load_settings


@contextmanager
def recorded(
    words: Sequence[str], output: Path | None, overwrite: bool, top: float | None, ncu: Path | None, origins: bool
) -> Iterator[Path]:
    """The report, which without `output` lasts until the end. ncu writes aside, so no old one passes for new."""
    output = output and _writable(output, overwrite)
    command = ncu_command(words)
    if "--export" in dict(command.options):
        raise UserError("name the report with output=, not with -o")
    with files.scratch_folder() as scratch:
        report = scratch / f"report{report_files.PLAIN}"
        command = command._replace(options=[("--export", str(report).replace("%", "%%")), *command.options])
        with profiled(command, top, ncu, load_settings(), lambda line: print(line, file=sys.stderr), origins) as done:
            is_written = report.exists()
            if is_written and output:
                with report.open("rb") as source, files.replacing(output) as target:
                    report_files.write(source, target, output)

        if done.interruption:
            signal.raise_signal(done.interruption - 128)
        if done.code or not is_written:
            kept = f"; what was measured is in {output}" if is_written and output else ""
            ended = f"ncu or the program ended with {done.code}" if done.code else "no kernel was profiled"
            raise UserError(f"{done.advice or ended}{kept}")
        yield output or report


def _writable(output: Path, overwrite: bool) -> Path:
    output = Path(report_files.with_extension(str(output)))
    if os.path.lexists(output) and not overwrite:
        raise UserError(f"{output} exists: pass overwrite=True to replace it, or name another report")
    files.require_writable(output)
    return output
