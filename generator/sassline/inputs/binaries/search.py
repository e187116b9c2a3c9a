"""Walks files and folders for GPU code. Whatever may hold some is either read or named."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs import kinds
from sassline.inputs.binaries.containers import START_BYTES, Container, in_file, is_code

NO_CODE = "it holds no GPU code; give a cubin, fatbin, object, library, program or Triton's cache"

_THIN_ARCHIVE = b"!<thin>\n"
_NAMED_AS_CODE = re.compile(r"\.(cubin|fatbin|ptx|o|a|so(\.\d+)*|obj|lib|dll|exe|pyd|whl)$", re.IGNORECASE)


@dataclass
class Search:
    containers: list[Container] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A line for each file that may hold code and cannot be read."""
    inputs: list[Path] = field(default_factory=list)
    """The files behind both, with those that Triton keeps beside a cubin."""


def is_compiled(path: Path) -> bool:
    """Whether `inspect` reads it, and not `report`. A folder counts, as Triton's cache is one."""
    if not path.is_file():
        return path.is_dir()
    try:
        start = _start(path)
    except OSError:
        start = b""
    return bool(_NAMED_AS_CODE.search(path.name)) or start.startswith(_THIN_ARCHIVE) or is_code(start)


def triton_metadata(cubin: Path) -> Path:
    return cubin.with_suffix(".json")


def search(path: Path) -> Search:
    """Of a file, or of every file under a folder."""
    found = Search()
    pending, seen = [(path, True)], set()
    while pending:
        file, is_named = pending.pop()
        is_expected = is_named or bool(_NAMED_AS_CODE.search(file.name))
        try:
            # Libraries have several names, and links may form a circle.
            if (real := os.path.realpath(file)) in seen:
                continue
            if file.is_dir():
                pending += [(entry, False) for entry in sorted(file.iterdir(), reverse=True)]
            elif not is_named and file.suffix == ".ptx" and file.with_suffix(".cubin").exists():
                found.inputs.append(file)  # the source of that cubin
            elif file.exists() and not (is_expected or _may_be_code(file)):
                continue
            else:
                found.inputs += [file, triton_metadata(file)] if file.suffix == ".cubin" else [file]
                seen.add(real)
                if (start := _start(file)).startswith(_THIN_ARCHIVE):
                    pending += [(member, True) for member in reversed(_members(file))]
                elif kinds.wrapper(start) or not is_code(start):
                    raise UserError(_what_else(file, start))
                else:
                    found.containers += list(in_file(file, start))
            seen.add(real)
        except OSError as error:
            found.problems.append(f"cannot read {file}: {error.strerror}")
        except UserError as error:
            found.problems.append(f"{file}: {error}")
    return found


def _may_be_code(file: Path) -> bool:
    """Whatever its name. An empty file that may be executed is a program that was not written."""
    if not file.is_file():
        return False
    if not (start := _start(file)):
        return not file.suffix and not file.name.startswith(".") and os.access(file, os.X_OK)
    is_wrapped = bool(kinds.wrapper(start)) and not kinds.is_profile(file)
    return is_wrapped or is_code(start) or start.startswith(_THIN_ARCHIVE)


def _start(path: Path) -> bytes:
    if path.is_symlink() and not path.exists():
        raise UserError(f"it links to {os.readlink(path)}, which does not exist")
    if path.exists() and not path.is_file():
        raise UserError("compiled code cannot be read from a pipe; save it as a file")
    with path.open("rb") as file:
        return file.read(START_BYTES)


def _members(archive: Path) -> list[Path]:
    """A thin archive holds only the paths of its objects, in the table named `//`."""
    data = archive.read_bytes()
    table = re.search(rb"// {46}(\d+) *`\n", data)
    names = data[table.end() :][: int(table[1])].split(b"/\n")[:-1] if table else []
    return [archive.parent / os.fsdecode(name) for name in names]


def _what_else(path: Path, start: bytes) -> str:
    if not start:
        return "the file is empty"
    if kinds.is_profile(path):
        return "this is a profile, which `sassline report` reads"
    return kinds.wrapper(start) or kinds.foreign(start) or NO_CODE
