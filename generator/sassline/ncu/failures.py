"""What to do when ncu fails in a known way. The signs are the messages in ncu's own binaries."""

import ctypes
import os
import re
from collections.abc import Collection

_ALLOW = "run as root, or have an administrator allow them: https://developer.nvidia.com/ERR_NVGPUCTRPERM"
_FREE = "stop what else reads them, such as DCGM (`dcgmi profile --pause`), Nsight Systems or another ncu"
_OTHER_NCU = "with --ncu PATH"
# The first that matches is the cause, and the later ones follow from it.
_ADVICE = {
    "resource was unavailable or the user": f"the GPU's counters are in use or restricted: {_FREE}; or {_ALLOW}",
    "ERR_NVGPUCTRPERM": f"the driver restricts the GPU's counters: {_ALLOW} (in Docker, add --cap-add SYS_ADMIN)",
    "resource was unavailable": f"the GPU's counters are in use: {_FREE}",
    "driver is not compatible|Insufficient driver version|compatible driver library": (
        f"this ncu does not fit the driver: update the driver, or {_OTHER_NCU} name the ncu of the CUDA version "
        "that nvidia-smi shows"
    ),
    r"Profiling is not supported on (device \d+|this device)\. ": (
        f"this ncu does not support the GPU: {_OTHER_NCU} name one whose --list-chips has it"
    ),
    "(Cannot|Failed to) lock GPU clock": "ncu may not lock the GPU's clocks here: add --clock-control none",
    "Failed to open/create lock file": "ncu's lock file is another user's: set TMPDIR to a folder of your own",
}
_FILTERS = (
    *("--kernel-name", "--kernel-id", "--launch-skip", "--launch-skip-before-match", "--devices"),
    *("--nvtx-include", "--nvtx-exclude", "--range-filter", "--profile-from-start", "--target-processes-filter"),
    *("--native-include", "--native-exclude", "--python-include", "--python-exclude"),
)


def advice(log: str, options: Collection[str]) -> str | None:
    """One line for what ncu printed, given the names of the user's options. None if there is nothing to add."""
    errors = "\n".join(re.findall(r"==ERROR==.*", log))
    if known := next((line for sign, line in _ADVICE.items() if re.search(sign, errors)), None):
        return known
    if "The application returned an error code" in errors:
        if "Connected to process" in log or _has_driver():
            return None
        return "found no CUDA driver: check nvidia-smi, and LD_LIBRARY_PATH for a stub (in Docker, add --gpus all)"
    if errors or "==WARNING== No kernels were profiled" not in log:
        return None
    if "Connected to process" not in log:
        children = "; if a child process does, add --target-processes all" if "--target-processes all" in log else ""
        return f"no kernel was profiled, since the program made no CUDA call: check that it runs on the GPU{children}"
    if filters := [name for name in _FILTERS if name in options]:
        ranges = "; a push/pop range needs --nvtx and a slash, as in step/" if "--nvtx-include" in filters else ""
        return f"no kernel was profiled: check {', '.join(filters)}, which no launch passed{ranges}"
    return "no kernel was profiled, though the program used CUDA: check that it launches one, and checks for errors"


def _has_driver() -> bool:
    """ncu reports a missing one from inside the program, and so not in its log."""
    try:
        driver = ctypes.CDLL("nvcuda" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return not driver.cuDriverGetVersion(ctypes.byref(ctypes.c_int()))  # the toolkit's stub gives an error
