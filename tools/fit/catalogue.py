"""Rewrites the list of each die's metrics that `sassline metric` carries. Needs `make tools`."""

import csv
import ctypes
import json
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ncu_report

from sassline.lookup.chip_names import CC_OF_DIE
from sassline.lookup.metric_names.catalogue import COUNTER, FILE, RATIO, THROUGHPUT, VALUE, Entry
from tools import toolchain

NCUS = ("2026.1", "2024.3")
"""The newest, then one for the dies that it has dropped."""
OTHER_COLLECTIONS = ("launch", "device", "source")
"""Their metrics take no suffix, and are the same on every die."""


def query() -> dict[str, Entry]:
    known = {ncu: re.findall(r"\w+", toolchain.run(ncu, "--list-chips")) for ncu in map(toolchain.ncu, NCUS)}
    kinds, dies = dict[str, str](), dict[str, set[str]]()
    for die in CC_OF_DIE:
        ncu = next((ncu for ncu in known if die in known[ncu]), None)
        for name, kind in listed(ncu, "--query-metrics", "--chips", die) if ncu else listed_by_the_reader(die):
            if re.fullmatch(r"\w+", name):  # names with a dot are aliases for sampling
                kinds[name] = kind
                dies.setdefault(name, set()).add(die)
    for collection in OTHER_COLLECTIONS:
        for name, _ in listed(next(iter(known)), "--query-metrics-collection", collection, "--chips", "gh100"):
            if re.fullmatch(r"\w+", name):
                kinds[name], dies[name] = VALUE, set(CC_OF_DIE)
    return {name: Entry(kinds[name], frozenset(dies[name])) for name in sorted(kinds)}


def listed(ncu: Path, *words: str) -> list[tuple[str, str]]:
    rows = csv.reader(toolchain.run(ncu, *words, "--csv").splitlines())
    return [(row[0], row[1].lower()) for row in rows if len(row) > 1]


def listed_by_the_reader(die: str) -> Iterator[tuple[str, str]]:
    """For a die that is newer than every ncu at hand: PyPI's reader bundles the library that ncu asks."""
    library = ctypes.CDLL(str(Path(ncu_report.__file__).with_name("libnvperf_host.so")))
    pointer, size, chip = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p(die.upper().encode())

    def call(function: str, *fields: Any) -> list[Any]:
        """Each function of nvperf_host.h takes one struct: its size, a null pointer, then these fields."""

        members: tuple[Any, ...] = (size(), pointer(), *fields)

        class Parameters(ctypes.Structure):
            _fields_ = tuple((f"_{at}", type(field)) for at, field in enumerate(members))

        parameters = Parameters(ctypes.sizeof(Parameters), None, *fields)
        if status := getattr(library, f"NVPW_{function}")(ctypes.byref(parameters)):
            raise RuntimeError(f"NVPW_{function} gave {status} for {die}")
        return [getattr(parameters, name) for name, *_ in Parameters._fields_]

    call("InitializeHost")
    *_, length = call("CUDA_MetricsEvaluator_CalculateScratchBufferSize", chip, pointer(), size())
    scratch = ctypes.create_string_buffer(length)
    place = (pointer(ctypes.addressof(scratch)), size(length))
    *_, evaluator = call("CUDA_MetricsEvaluator_Initialize", *place, chip, pointer(), pointer(), size(), pointer())
    for number, kind in enumerate((COUNTER, RATIO, THROUGHPUT)):
        asked = (pointer(evaluator), ctypes.c_uint8(number), pointer(), ctypes.POINTER(size)(), size())
        *_, names, starts, count = call("MetricsEvaluator_GetMetricNames", *asked)
        yield from ((ctypes.string_at(names + start).decode(), kind) for start in starts[:count])


if __name__ == "__main__":
    by_entry: dict[Entry, list[str]] = {}
    for metric, found in query().items():
        by_entry.setdefault(found, []).append(metric)
    rows = [{"kind": entry.kind, "dies": sorted(entry.dies), "names": names} for entry, names in by_entry.items()]
    FILE.write_bytes(lzma.compress(json.dumps(rows).encode(), preset=9))
