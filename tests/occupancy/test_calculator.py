import json
import random
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sassline_core.analyses.occupancy.changes import BEST_BLOCK, RESOURCES, changes
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Grid, Shape, fit
from sassline_core.hardware.occupancy.counters import THEORETICAL_PCT
from sassline_core.launch.residency import read_shape
from tools import toolchain
from tools.recorded import launches

RECORDED = ("occupancy", "occupancy-planted", "occupancy-advice", "integer-32sms", "libraries")
LAUNCHES_PER_CAPABILITY = 4000
UNLIMITED = 2**31 - 1
# Threads, registers and shared bytes per SM, and reserved bytes per block, from CCCL's arch_traits.h.
AFTER_CUDA_13_0 = {107: (1024, 65536, 228 * 1024, 1024)}


@pytest.mark.parametrize("report", RECORDED)
def test_the_calculator_equals_ncu_on_recorded_launches(report):
    for launch in launches(report):
        held = fit(read_shape(launch))
        assert held.occupancy_pct == pytest.approx(launch.need(THEORETICAL_PCT)), launch.name


@pytest.fixture
def oracle(cc, tmp_path):
    program = tmp_path / "oracle"
    include = next((toolchain.cuda_tool("nvcc").parent.parent / "targets").glob("*/include"))
    if cc in AFTER_CUDA_13_0:
        include = distribution("nvidia-cuda-runtime").locate_file("nvidia/cu13/include")
    toolchain.run("g++", "-I", include, Path(__file__).with_name("oracle.cpp"), "-o", program)
    return program


def device_by_nvidia(cc):
    if cc in AFTER_CUDA_13_0:
        return AFTER_CUDA_13_0[cc]
    script = f"import json, ncu_occupancy; print(json.dumps(ncu_occupancy.get_gpu_data({cc // 10}, {cc % 10})))"
    data = json.loads(
        toolchain.run(sys.executable, "-B", "-c", script, cwd=toolchain.ncu_root("2026.1") / "extras" / "python")
    )
    # The CUDA Programming Guide: from 8.0 on, 1 KB per block is reserved for the system.
    return data["max_threads_per_sm"], data["registers_per_sm"], data["smem_per_sm"], 1024 * (cc >= 80)


@pytest.mark.tools
@pytest.mark.parametrize("cc", CHIPS)
def test_the_calculator_equals_nvidias_on_random_launches(cc, oracle):
    device = _, _, shared_per_sm, reserved = device_by_nvidia(cc)
    pick = random.Random(cc)
    cases = [
        (
            pick.choice([pick.randint(1, 1024), 32 * pick.randint(1, 8)]),
            pick.randint(1, pick.choice([64, 255])),
            pick.choice([0, pick.randint(0, 8192), pick.randint(0, shared_per_sm - reserved), 128 * 50 + 1]),
            pick.choice([0, 1, pick.randint(0, 16)]),
            pick.choice([-1, pick.randint(0, 100)]),
        )
        for _ in range(LAUNCHES_PER_CAPABILITY)
    ]
    lines = "".join(" ".join(map(str, (*divmod(cc, 10), *device, *case))) + "\n" for case in cases)
    for (*block, carve_out), answer in zip(cases, toolchain.run(oracle, input=lines).splitlines(), strict=True):
        held = fit(Shape(cc, *block, None if carve_out < 0 else carve_out * shared_per_sm // 100))
        ours = [held.blocks, *(held.limits.get(cause, UNLIMITED) for cause in causes.SM_LIMITS)]
        assert ours == list(map(int, answer.split())), (block, carve_out)


@pytest.mark.parametrize(
    ("shape", "limiters"),
    [
        (Shape(90, 256, 32), ()),
        (Shape(90, 32, 16), ("block_limit",)),
        (Shape(90, 768, 40), ("block_size", "registers")),
        (Shape(90, 256, 64, 50_000), ("registers", "shared_memory")),
        (Shape(90, 256, 56, 56_000), ("shared_memory", "registers")),
        (Shape(90, 64, 16, barriers=16), ("barriers",)),
        (Shape(80, 64, 16, barriers=16), ()),
    ],
)
def test_ties_name_every_limiter_with_the_tightest_first(shape, limiters):
    assert fit(shape).limiters == limiters


@st.composite
def shapes(draw):
    cc = draw(st.sampled_from(sorted(CHIPS)))
    most = CHIPS[cc].sm.max_shared - CHIPS[cc].sm.reserved_shared
    shape = Shape(
        cc,
        threads=draw(st.integers(1, 1024)),
        registers=draw(st.integers(1, 64) | st.integers(1, 255)),
        shared_bytes=draw(st.integers(0, 8192) | st.integers(0, most)),
        barriers=draw(st.integers(0, 16)),
        carve_out_bytes=draw(st.none() | st.integers(0, most)),
    )
    assume(fit(shape).blocks)
    return shape


def applied(shape, change):
    fields = {name: getattr(change, name) for name in ("registers", "shared_bytes", "barriers", "threads")}
    if change.carve_out_pct is not None:
        fields["carve_out_bytes"] = change.carve_out_pct * shape.sm.max_shared // 100
    return shape._replace(**{name: value for name, value in fields.items() if value is not None})


@settings(max_examples=400)
@given(shapes())
def test_each_change_gives_what_it_promises_and_no_smaller_one_would(shape):
    now = fit(shape)
    for change in changes(shape):
        after = applied(shape, change)
        assert fit(after)[:2] == (change.blocks_per_sm, change.theoretical_pct)
        assert change.theoretical_pct > now.occupancy_pct
        if change.kind == RESOURCES:
            for name in ("registers", "shared_bytes", "barriers"):
                if (least := getattr(change, name)) is not None:
                    assert fit(after._replace(**{name: least + 1})).blocks <= now.blocks
    best = max(fit(shape._replace(threads=threads)).occupancy_pct for threads in range(32, 1025, 32))
    advised = [change.theoretical_pct for change in changes(shape) if change.kind == BEST_BLOCK]
    assert advised == [best] * (best > now.occupancy_pct)


@pytest.mark.parametrize(("blocks", "sizes"), [(1, (160,)), (160, (160,)), (161, (160, 320)), (1156, (1120, 1280))])
def test_grids_that_fill_whole_waves(blocks, sizes):
    assert Grid(blocks, sms=80, slots=160).whole_waves == sizes
