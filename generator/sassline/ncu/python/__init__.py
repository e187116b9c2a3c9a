"""What `sassline profile` adds for a Python program, so that each launch has its operator and its line."""

import os
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sassline.errors import UserError
from sassline.ncu.arguments import Command
from sassline.ncu.python import sitecustomize

STACKS = ("--call-stack-type", "python")

_STACKS_SINCE = (2024, 3)
_PYTHON = re.compile(r"python[\d.]*t?|.*\.py|torchrun")
_NCCL = r"nccl(Dev|Sym\w*)?Kernel"


def wants_origins(command: Command) -> bool:
    """Not where ncu leaves the launching to others, or where more NVTX ranges would change what the user's choose."""
    given, options = command.given, (*command.configured, *command.options)
    at_top = any(name.startswith("--nvtx-") and (value or "").endswith("]") for name, value in options)
    is_by_range = "range" in given.get("--replay-mode", "")
    is_plain = not (at_top or is_by_range or "--communicator" in given or given.get("--mode") in ("launch", "attach"))
    return is_plain and _may_run_python(command.program)


def _may_run_python(program: Sequence[str]) -> bool:
    if any(_PYTHON.fullmatch(Path(word).name) for word in program):
        return True
    with suppress(OSError, IndexError), open(shutil.which(program[0]) or program[0], "rb") as file:
        return file.read(2) == b"#!" or Path(program[0]).name in ("sh", "bash", "uv")
    return False


def with_origins(command: Command, version: tuple[int, ...]) -> Command:
    given = command.given
    added = [("--nvtx", None)] * ("--nvtx" not in given) + [("--nvtx-exclude", sitecustomize.LEFT_OUT)]
    if version >= _STACKS_SINCE and STACKS not in (*command.configured, *command.options):
        added += [STACKS]
        if "--call-stack" in given and "--call-stack-type" not in given:
            added += [("--call-stack-type", "native")]
    options, wanted = command.options, given.get("--kernel-name", "regex:")
    if "nccl" in wanted + given.get("--kernel-id", "") and "(?!" not in wanted:
        raise UserError(f"{sitecustomize.NCCL}. --no-origins tries it all the same")
    if wanted.startswith("regex:") and "--kernel-id" not in given and given.get("--graph-profiling") != "graph":
        added += [("--kernel-name", f"regex:^(?!.*{_NCCL}).*({wanted.removeprefix('regex:') or '.'})")]
        options = [option for option in options if option[0] != "--kernel-name"]
    return command._replace(options=[*added, *options])


def environment(inherited: Mapping[str, str], scratch: Path, given: Collection[str] = ()) -> dict[str, str]:
    """The folder holds that one file, so that it hides none of the program's modules."""
    (folder := scratch / "python").mkdir()
    shutil.copy(sitecustomize.__file__, folder)
    added = {"PYTHONPATH": os.pathsep.join(filter(None, (str(folder), inherited.get("PYTHONPATH"))))}
    has_chosen_ranks = "--devices" in given or "LOCAL_RANK" in inherited  # the latter: a launcher started sassline
    return {**inherited, **added, **({} if has_chosen_ranks else {sitecustomize.FIRST_RANK_ONLY: "1"})}
