"""Counts the replay passes of a list of counters with no GPU, through the CUPTI library that ships with ncu."""

import ctypes
import functools
import sys
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p

from sassline.pack.specs import SECTIONS
from sassline_core.launch import samples
from tools import toolchain

NCU = "2025.3"
CHIP_NAMES = {80: "GA100", 86: "GA102", 89: "AD102", 90: "GH100", 100: "GB100", 120: "GB202"}


@functools.cache
def _cupti():
    folder = toolchain.ncu_root(NCU) / "host" / "target-linux-x64"
    ctypes.CDLL(str(folder / "libnvperf_host.so"), ctypes.RTLD_GLOBAL)
    return ctypes.CDLL(str(folder / "libcupti.so.13.0"))


def _call(function, **fields):
    """Each function of cupti_profiler_host.h takes one struct, which starts with its size and a null pointer."""
    layout = [("size", c_size_t), ("private", c_void_p), *((name, type(value)) for name, value in fields.items())]
    struct = type("Parameters", (ctypes.Structure,), {"_fields_": layout})
    parameters = struct(ctypes.sizeof(struct), None, *fields.values())
    if status := getattr(_cupti(), f"cuptiProfilerHost{function}")(ctypes.byref(parameters)):
        raise ValueError(f"{function} failed with CUPTI error {status}")
    return parameters


def counter_passes(names, cc=90):
    """The passes that ncu takes for these hardware counters. A name that the chip lacks raises ValueError."""
    chip = c_char_p(CHIP_NAMES[cc].encode())
    host = c_void_p(_call("Initialize", kind=c_int(0), chip=chip, available=c_void_p(), host=c_void_p()).host)
    try:
        array = (c_char_p * len(names))(*(name.encode() for name in names))
        _call("ConfigAddMetrics", host=host, names=ctypes.cast(array, POINTER(c_char_p)), count=c_size_t(len(names)))
        length = c_size_t(_call("GetConfigImageSize", host=host, length=c_size_t()).length)
        buffer = ctypes.create_string_buffer(length.value)
        image = ctypes.cast(buffer, c_void_p)
        _call("GetConfigImage", host=host, length=length, image=image)
        scheduled = _call("GetNumOfPasses", length=length, image=image, passes=c_size_t()).passes
    finally:
        _call("Deinitialize", host=host)
    # Measured on an H100: once it has to replay, ncu takes one pass more than CUPTI schedules.
    return scheduled + (scheduled > 1)


def set_passes(set_name, cc=90):
    """The passes of one of the pack's sets: its counters, and one more each for patched code and for samples."""
    wanted = {m for s in SECTIONS if set_name in s.sets for m in s.analysis.metrics if cc in m.chips}
    counters = sorted({m.name for m in wanted if not m.per_kernel and not m.name.startswith(("launch__", "device__"))})
    return counter_passes(counters, cc) + len({m in samples.METRICS for m in wanted if m.per_kernel})


if __name__ == "__main__":
    print(counter_passes(sys.argv[1:]) if sys.argv[1:] else set_passes("sassline"))
