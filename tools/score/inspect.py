"""Sets what `inspect` finds in our workloads against their recorded profiles. Needs `make tools`, but no GPU."""

import sys
from collections import Counter

from sassline import api
from sassline.run.results import analyse_launch, record
from sassline_core.hardware.chips import SCHEDULERS
from sassline_core.hardware.metrics import BLOCK_SIZE, REGISTERS, stock
from sassline_core.launch.executed import executed_code
from tools import toolchain
from tools.recorded import WORKLOADS, launches

BUILDS = {
    "integer": ("integer.cu", "-O3"),
    "algorithms": ("algorithms.cu", "-O3"),
    "peaks": ("peaks.cu", "-O3"),
    "mma": ("mma.cu", "-O3"),
    "mma-shapes": ("mma_shapes.cu", "-O3"),
    "mma-mixed": ("mma_mixed.cu", "-O3"),
    "mma-mixed-rdc": ("mma_mixed.cu", "-rdc=true"),
    "mma-mixed-debug": ("mma_mixed.cu", "-G"),
    "occupancy": ("occupancy.cu", "-O3"),
    "scaling": ("scaling.cu", "-O3"),
}
_FORM = ("opcode", "input", "accumulator", "emulation", "source_input", "source_shape")
_FEWEST_REGISTERS = 16
"""That the driver gives a thread."""
_SATURATED_PCT = 90
_IN_THE_LOOP = 0.98
"""Of the launch's instructions, so that what comes before and after it is within the tolerance."""


def comparisons(report):
    """(what, kernel, static, profiled, whether they agree)"""
    source, flag = BUILDS[report]
    cubin = toolchain.compiled(WORKLOADS / source, "sm_90a", [flag])
    found = {}
    for launch in launches(report):
        shape = int(launch.need(BLOCK_SIZE)), int(launch.value(stock("launch__shared_mem_per_block_dynamic")) or 0)
        if shape not in found:
            with toolchain.on_path():
                kernels = api.inspect(cubin, threads=shape[0], shared_bytes=shape[1])
            found[shape] = {kernel["mangled_name"]: kernel for kernel in kernels}
        profile = record(analyse_launch(launch))
        kernel = found[shape][profile["mangled_name"]]
        rows = [*_kernel(kernel, launch, profile, has_functions := flag != "-O3")]
        for what, static, profiled, *agree in rows if has_functions else [*rows, *_loop(kernel, launch, profile)]:
            yield what, launch.name, static, profiled, agree[0] if agree else static == profiled


def _kernel(kernel, launch, profile, has_functions):
    if kernel["occupancy"]:  # the linker can still change those of unlinked code
        yield "registers", max(kernel["registers"], _FEWEST_REGISTERS), launch.value(REGISTERS)
        if (static := launch.value(stock("launch__shared_mem_per_block_static"))) is not None:
            yield "shared memory", kernel["shared_bytes"] - kernel["dynamic_shared_bytes"], static
        if (pct := launch.value(stock("sm__maximum_warps_per_active_cycle_pct"))) is not None:
            yield "theoretical occupancy", round(kernel["occupancy"]["theoretical_pct"], 2), round(pct, 2)
    if (mma := profile["mma"]) and mma["evidence"] == "sass":
        static, profiled = _forms(kernel["mma"]["forms"]), _forms([*mma["forms"], *mma["not_executed"]])
        # A profile lacks the separate functions that were never called.
        yield "MMA forms", static, profiled, static >= profiled if has_functions else static == profiled


def _forms(forms):
    return {tuple(str(form.get(field)) for field in _FORM) for form in forms}


def _loop(kernel, launch, profile):
    """Of a kernel that is nearly all one loop with one path."""
    code, integer = launch.once(executed_code), profile["integer"]
    if not (code and code.threads and integer):
        return
    for loop in kernel["loops"]:
        first = code.listing.index_of[code.listing.pcs[0] + loop["offset"]]
        rounds = code.warps[first]
        if not _IN_THE_LOOP <= rounds * loop["instructions"] / sum(code.warps) <= 1:
            continue
        static, profiled = sum(loop["integer"]["ops"]["data"].values()), sum(integer["ops"]["data"].values())
        profiled /= code.threads[first] or 1
        yield (
            "data ops of the loop",
            static,
            profiled,
            abs(static - profiled) <= 0.02 * max(static, loop["instructions"]),
        )
        taken = profile["seconds"] * profile["clock_hz"] * profile["sms"] * SCHEDULERS / rounds
        yield "least cycles not above the measured", loop["cycles"], taken, loop["cycles"] <= 1.02 * taken
        if integer["binds"] in loop["unit_cycles"] and integer["binds_pct"] >= _SATURATED_PCT:
            tied = loop["unit_cycles"][integer["binds"]] >= 0.99 * loop["cycles"]
            yield "unit that binds", loop["unit"], integer["binds"], tied


def main():
    compared, agreed = Counter[str](), Counter[str]()
    for report in BUILDS:
        for what, kernel, static, profiled, agree in comparisons(report):
            compared[what] += 1
            agreed[what] += agree
            if not agree:
                print(f"{report}, {kernel}, {what}: {static} in the code and {profiled} in the profile")
    for what, count in compared.items():
        print(f"{what}: {agreed[what]} of {count}")
    return int(agreed != compared)


if __name__ == "__main__":
    sys.exit(main())
