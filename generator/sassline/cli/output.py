"""How a command ends: its output, then a line for each problem, then its exit code."""

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from sassline import files
from sassline.errors import UserError

if TYPE_CHECKING:
    from sassline.render.document import Part

BAD_INPUT = 2


class _Checked(io.RawIOBase):
    """Standard output's bytes. A failure ends the command with `BAD_INPUT`, which no caller takes for a result."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._failed = getattr(stream, "raw", stream), False

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._stream.isatty())

    def fileno(self) -> int:
        return int(self._stream.fileno())

    def write(self, data: Any) -> int:
        if self._failed:
            return len(data)
        try:
            return self._stream.write(data) or 0
        except OSError as error:
            self._failed = True
            if isinstance(error, BrokenPipeError):  # `| head` needs no message
                raise SystemExit(BAD_INPUT) from None
            raise UserError(f"cannot write to standard output: {error.strerror}") from None


@contextmanager
def checked_stdout() -> Iterator[None]:
    """Within this, no short write goes unnoticed, and a name that the encoding lacks is escaped."""
    if sys.stdout is None:
        raise UserError("standard output is closed")
    buffered = io.BufferedWriter(_Checked(sys.stdout.buffer))
    text = io.TextIOWrapper(buffered, sys.stdout.encoding, "backslashreplace", line_buffering=sys.stdout.isatty())
    with text, redirect_stdout(text):
        yield


def check_target(target: Path, inputs: Iterable[Path]) -> None:
    """Before the work, and so that no slip of the keyboard costs a file. `inputs` are all that the command reads."""
    from sassline.inputs.binaries.search import is_compiled, search
    from sassline.inputs.reader import holds_measurements
    from sassline.inputs.report_files import located
    from sassline.settings.calibration.store import calibration_path

    files.require_writable(target)
    if target.is_file():
        given = list(map(located, inputs))
        within = [file for path in filter(is_compiled, given) for file in search(path).inputs]
        if files.is_among(target, [*given, *within, calibration_path()]):
            raise UserError(f"will not write to {target}, which is an input")
    if holds_measurements(target) or re.search(r"\.(ncu-repz?|nsys-rep)(\.\w+)?$", target.name, re.IGNORECASE):
        raise UserError(f"will not write to {target}, which holds a profiler's measurements or is named like a report")


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def show(parts: Iterable["Part"]) -> None:
    from sassline.render import document, terminal

    sys.stdout.writelines(terminal.written(terminal.console_for(sys.stdout), document.Document(list(parts))))


def show_json(**fields: object) -> None:
    from sassline.run.results import SCHEMA, plain

    print(as_json(plain({"schema": SCHEMA, **fields})), end="")


def deliver(content: str | bytes | Iterable[str], target: Path | None) -> None:
    """Text, whole or in pieces, goes out as UTF-8."""
    pieces = [content] if isinstance(content, str | bytes) else content
    encoded = (piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece for piece in pieces)
    if target is None:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(encoded)
    else:
        with files.replacing(target) as file:
            file.writelines(encoded)


def complain(problems: Sequence[str]) -> None:
    from sassline.render.text import printable

    if sys.stdout:
        sys.stdout.flush()
    with suppress(OSError):  # the exit code still tells
        for problem in problems:
            print(f"sassline: {printable(problem)}", file=sys.stderr)


def finish(problems: Sequence[str]) -> None:
    complain(problems)
    if problems:
        raise typer.Exit(BAD_INPUT)
