"""The real ncu and CUDA tools that `make check-tools` fetches, for tests marked `tools`."""

import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest import mock

from sassline import api
from sassline.inputs.binaries.cubin import Cubin
from sassline.inputs.binaries.listings import Disassembly
from sassline.inputs.binaries.targets import Target
from sassline.ncu.find import HARMLESS_ABORT
from sassline_core.sass.listing import Listing

TOOLS = Path(os.environ.get("SASSLINE_TOOLS") or Path.home() / ".cache" / "sassline")
NCU_VERSIONS = ("2023.2.2.3", "2024.3.2.3", "2025.3.1.4", "2026.1.0.9")
CUDA_FOR_VOLTA, CUDA = "12.9", "13.0"


def _fetched(path: Path) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run `make tools`")
    return path


def ncu_root(version: str) -> Path:
    """The install's own folder, with sections/ and extras/. `version` may be shortened to `2025.3`."""
    full = next(known for known in NCU_VERSIONS if known.startswith(version))
    return next(_fetched(TOOLS / f"ncu-{full}").glob("nsight-compute-*"))


def ncu(version: str) -> Path:
    return ncu_root(version).parent / "bin" / "ncu"


def cuda_tool(name: str, version: str = CUDA) -> Path:
    return _fetched(TOOLS / f"cuda-{version}" / "bin" / name)


def run(*command: str | Path, **options: Any) -> str:
    """The command's output. It must succeed."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    succeeded = done.returncode == 0 or (Path(command[0]).name == "ncu" and HARMLESS_ABORT in done.stderr)
    assert succeeded, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return str(done.stdout)


def scratch_environment(home: Path) -> dict[str, str]:
    """For running ncu as a new user, who has no PYTHONPATH to lend the rules a module that ncu lacks."""
    return {"HOME": str(home), "PATH": os.defpath, "LC_ALL": "C.UTF-8"}


def on_path(version: str = CUDA) -> AbstractContextManager[object]:
    """Within this, sassline finds that toolkit's cuobjdump and nvdisasm."""
    return mock.patch.dict(os.environ, PATH=f"{cuda_tool('nvdisasm', version).parent}{os.pathsep}{os.environ['PATH']}")


def toolkit_for(arch: int | str) -> str:
    return CUDA_FOR_VOLTA if Target.named(str(arch)).cc < 75 else CUDA


def compiled(source: Path | str, arch: int | str, flags: Sequence[str] = ()) -> Path:
    """The cubin of `source` (a path, or CUDA text) for `arch` (`sm_90a`). It is kept for the next time."""
    arch, version = f"sm_{str(arch).removeprefix('sm_')}", toolkit_for(arch)
    cache = TOOLS / "compiled"
    cache.mkdir(exist_ok=True)
    if isinstance(source, Path):
        text = source.read_text()
        headers = re.findall(r'#include "(.*)"', text)
        inputs = [text, *(path.read_text() for path in sorted(source.parent.glob("*.cuh")) if headers)]
        inputs.append(str(source) if {"-G", "-lineinfo"} & set(flags) else "")
    else:
        inputs = [source]
    cached = cache / f"{hashlib.sha256(repr((inputs, arch, tuple(flags), version)).encode()).hexdigest()}.cubin"
    if not cached.exists():
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            cubin = Path(folder, "code.cubin")
            if not isinstance(source, Path):
                Path(folder, "kernel.cu").write_text(source)
                source = Path(folder, "kernel.cu")
            run(cuda_tool("nvcc", version), "-std=c++17", f"-arch={arch}", "-cubin", *flags, source, "-o", cubin)
            cubin.replace(cached)
    return cached


def disassemble(source: Path | str, arch: int | str, flags: Sequence[str] = ()) -> dict[str, Listing]:
    """Each kernel's listing, by its symbol."""
    cubin = compiled(source, arch, flags)
    with on_path(toolkit_for(arch)):
        disassembly = Disassembly(cubin)
    cc = Target.named(str(arch)).cc
    return {kernel.symbol: disassembly.code(kernel.symbol, cc).listing for kernel in Cubin(cubin.read_bytes()).kernels}


def inspected(source: Path | str, arch: int | str, flags: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
    """What `sassline inspect` gives for each kernel, by its symbol."""
    cubin = compiled(source, arch, flags)
    with on_path(toolkit_for(arch)):
        return {kernel["mangled_name"]: kernel for kernel in api.inspect(cubin)}
