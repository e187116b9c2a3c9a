"""Finds and runs NVIDIA's `cuobjdump` and `nvdisasm`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from sassline.errors import UserError

CUOBJDUMP, NVDISASM = "cuobjdump", "nvdisasm"
_REFUSAL = re.compile(r"^\S+ (?:fatal|error) +: (?!Memory allocation).*", re.MULTILINE)


class Refused(Exception):
    """No copy of the program could do it. The message is the last one's."""


class Killed(Exception):
    """The program did not start or did not finish, which says nothing about the code."""


def copies(program: str) -> list[str]:
    """The one on PATH, then the newest from NVIDIA's wheels."""
    wheels = [str(folder) for root in sys.path for folder in sorted(Path(root).glob("nvidia/cu[0-9]*/bin"))[::-1]]
    return list(filter(None, (shutil.which(program), shutil.which(program, path=os.pathsep.join(wheels)))))


def require() -> None:
    if absent := [program for program in (CUOBJDUMP, NVDISASM) if not copies(program)]:
        raise UserError(
            f"compiled code is read with NVIDIA's {' and '.join(absent)}: "
            "put a CUDA toolkit's bin folder on PATH, or run `pip install nvidia-cuda-cuobjdump nvidia-cuda-nvdisasm`, "
            "which the extra sassline[inspect] holds"
        )


def run(program: str, *arguments: str, folder: Path) -> str:
    """The output of the first copy that succeeds, since each release reads only some targets."""
    failure: Exception = Killed(f"{program} is not installed")
    for copy in copies(program):
        try:
            done = subprocess.run(
                [os.path.abspath(copy), *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
            )
        except OSError as error:
            failure = Killed(f"cannot run {copy}: {error.strerror}")
            continue
        if not done.returncode:
            return done.stdout
        if not (refusal := _REFUSAL.search(done.stderr)) or done.returncode < 0:
            how = f"was killed by signal {-done.returncode}" if done.returncode < 0 else f"ended with {done.returncode}"
            raise Killed(": ".join([f"{program} {how}", *done.stderr.strip().splitlines()[-1:]]))
        failure = Refused(" ".join(refusal[0].split()))
    raise failure
