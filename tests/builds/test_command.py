"""`inspect` on what the real compilers make, against what they print themselves."""

import re
import subprocess
import tarfile

import pytest

from mma.test_forms import asked_for, emulation
from sassline.inputs.binaries.cubin import Cubin
from tools import toolchain
from tools.recorded import FIXTURES, WORKLOADS, launch
from tools.score.inspect import comparisons

pytestmark = pytest.mark.tools

SOURCE = WORKLOADS / "resources.cu"
KERNELS = {"scale", "crowded", "local_array", "prints", "calls", "sines", "fp8"}
TARGETS = ["70", "72", "75", "80", "86", "87", "88", "89", "90a", "100a", "103a", "110a", "120a", "121a"]


@pytest.fixture(autouse=True)
def toolkit():
    with toolchain.on_path():
        yield


def nvcc(*words, version=toolchain.CUDA):
    toolchain.run(toolchain.cuda_tool("nvcc", version), "-w", *words)


def codes(*targets):
    return [f"-gencode=arch=compute_{target.partition('_')[2]},code={target}" for target in targets]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    (folder / "main.cu").write_text("int main() {}")
    nvcc("-c", "-lineinfo", "-Xcompiler=-fPIC", *codes("sm_89", "sm_90"), SOURCE, "-o", folder / "both.o")
    nvcc("-shared", folder / "both.o", "-o", folder / "both.so")
    nvcc("-lib", folder / "both.o", "-o", folder / "both.a")
    nvcc(folder / "both.o", folder / "main.cu", "-o", folder / "both")
    nvcc("-fatbin", "-Xfatbin=-compress-all", *codes("sm_89", "sm_90"), SOURCE, "-o", folder / "both.fatbin")
    nvcc("-dc", "-arch=sm_90", SOURCE, "-o", folder / "unlinked.o")
    nvcc("-rdc=true", "-arch=sm_90", folder / "unlinked.o", folder / "main.cu", "-o", folder / "linked")
    old = codes("sm_70", "sm_100f", "compute_120")
    nvcc("-fatbin", *old, SOURCE, "-o", folder / "old.fatbin", version=toolchain.CUDA_FOR_VOLTA)
    return folder


@pytest.fixture
def inspect(sassline):
    def run(*words):
        done = sassline("inspect", *words, "--format", "json")
        assert (done.code, done.errors) == (0, [])
        return done.json["kernels"]

    return run


@pytest.mark.parametrize("file", ["both.o", "both.so", "both.a", "both", "both.fatbin"])
def test_every_kind_of_file_shows_a_form_native_on_one_target_and_emulated_on_the_next(inspect, built, file):
    kernels = inspect(built / file)
    assert len(kernels) == 16 and {kernel["name"] for kernel in kernels} == KERNELS
    assert {k["target"]: k["mma"]["emulated"] for k in kernels if k["mma"]["forms"]} == {"sm_89": False, "sm_90": True}


def test_the_screen_sets_targets_side_by_side_and_says_that_nothing_ran(sassline, built):
    screen = sassline("inspect", built / "both.o", "-k", "fp8").out
    assert re.search(r"sm_89 +sm_90\n.*\n MMA +FP8 m16n8k32, native .*resources.cu:\d+ +FP8 m16n8k32, emulated", screen)
    assert "not what ran" in screen


@pytest.mark.parametrize("target", ["sm_70", "sm_80", "sm_90", "sm_120"])
def test_resources_and_spills_are_those_that_ptxas_prints(target, tmp_path):
    command = [toolchain.cuda_tool("nvcc", toolchain.toolkit_for(target)), f"-arch={target}", "-cubin", "-Xptxas=-v"]
    said = subprocess.run([*command, SOURCE, "-o", tmp_path / "x"], capture_output=True, text=True, check=True).stderr
    kernels = toolchain.inspected(SOURCE, target)
    for part in said.split("Compiling entry function '")[1:]:
        kernel = kernels.pop(part.partition("'")[0])
        words = (" registers", " barriers", " bytes smem", " bytes stack frame", " bytes spill st", " bytes spill lo")
        printed = [int(found[1]) if (found := re.search(rf"(\d+){word}", part)) else 0 for word in words]
        figures = [kernel[key] for key in ("registers", "barriers", "shared_bytes", "local_bytes")]
        assert [*figures, kernel["spills"]["store_bytes"], kernel["spills"]["load_bytes"]] == printed
    assert not kernels


def test_occupancy_is_for_the_declared_or_the_given_block(inspect, built):
    def occupancy(name, *options):
        (kernel,) = inspect(built / "both.o", "-k", name, "--target", "8.9", *options)
        return kernel["occupancy"]

    tiled = occupancy("scale<int, 4096>")  # five blocks of 17 KiB fit in 100 KiB
    assert (tiled["threads"], tiled["blocks_per_sm"], tiled["limiters"]) == (128, 5, ["shared_memory"])
    assert occupancy("scale<int, 4096>", "--threads", "256") is None
    assert occupancy("calls") is None
    assert occupancy("calls", "--threads", "16x16")["at_most"]
    assert occupancy("calls", "--threads", "256", "--shared", "48KiB")["blocks_per_sm"] == 2


@pytest.mark.parametrize("file", ["both.o", "unlinked.o", "linked"])
def test_a_loop_includes_its_helpers_and_leaves_out_slow_paths(inspect, built, file):
    kernels = inspect(built / file, "--target", "sm_90", "-k", "calls", "-k", "scale<long long, 128>", "-k", "sines")
    loops = {kernel["name"]: kernel["loops"][0] for kernel in kernels}
    assert len(kernels) == 3
    assert loops["calls"]["integer"]["ops"]["data"] == {"int64": 0, "int32": 6, "int16": 0, "int8": 0}
    assert loops["scale"]["integer"]["ops"]["data"]["int64"] == 1
    assert loops["sines"]["instructions"] < loops["sines"]["other_instructions"]


def test_ptx_alone_and_a_dropped_target_are_named_and_nothing_is_claimed_of_them(inspect, built):
    kernels = {kernel["target"]: kernel for kernel in inspect(built / "old.fatbin", "-k", "crowded")}
    assert kernels.pop("sm_100f")["spills"]["store_bytes"]
    for kernel, reason in zip(kernels.values(), ("has dropped sm_70", "PTX alone"), strict=True):
        assert (kernel["mma"], kernel["spills"], kernel["loops"]) == (None, None, None)
        assert reason in kernel["missing"][-1]["reason"]


@pytest.mark.parametrize("other", ["extern __device__ void other(int *);", "__device__ void (*other)(int *) = set;"])
def test_a_call_to_another_file_or_through_a_pointer_leaves_the_mma_unknown(other):
    source = f'__device__ void set(int *p) {{ *p = 1; }} {other} extern "C" __global__ void k(int *p) {{ other(p); }}'
    mma = toolchain.inspected(source, "sm_90", ["-rdc=true"])["k"]["mma"]
    assert (mma["tensor_cores"], mma["emulated"]) == (None, None)


def test_code_that_is_compiled_only_later_never_passes_beside_other_code(sassline, built, tmp_path):
    (source := tmp_path / "later.cu").write_text("__global__ void later(int *p) { *p = 1; }")
    for options, code in ((codes("compute_80"), 3), (["-rdc=true", *codes("lto_90")], 2)):
        nvcc("-c", *options, source, "-o", tmp_path / "later.o")
        nvcc("-lib", built / "both.o", tmp_path / "later.o", "-o", library := tmp_path / f"lib{code}.a")
        assert sassline("check", library, "-k", "regex:later|calls", "--target", "90", "--no-spills").code == code


@pytest.fixture(scope="module")
def clean(built):
    """Code for every GPU of these tests, which passes on its own."""
    (source := built / "clean.cu").write_text("__global__ void clean(int *p) { *p = 1; }")
    nvcc("-c", *codes("sm_86", "sm_90", "sm_103", "sm_120"), source, "-o", built / "clean.o")
    return built / "clean.o"


@pytest.mark.parametrize(
    ("images", "gpu", "judged", "status"),
    [
        ("sm_80", "sm_86", "sm_80 on sm_86", "failed"),
        ("sm_80 sm_86 compute_86", "sm_89", "sm_86 on sm_89", "passed"),  # only sm_80 can meet the launch bounds
        ("sm_80 compute_86", "sm_86", "sm_80 on sm_86", "failed"),
        ("sm_100f", "sm_103", "sm_100f on sm_103", "failed"),
        ("sm_90", "sm_90a", "sm_90", "failed"),
        ("sm_80 compute_75 compute_80", "sm_90", "compute_80 on sm_90", "unknown"),
        ("sm_80", "sm_90", "sm_80 on sm_90", "unknown"),
        ("sm_100a", "sm_103", "sm_100a on sm_103", "unknown"),
        ("compute_80 compute_90a", "sm_120", "compute_80 on sm_120", "unknown"),
    ],
)
def test_a_target_is_held_to_the_image_that_its_gpu_would_load(sassline, clean, tmp_path, images, gpu, judged, status):
    nvcc("-fatbin", *codes(*images.split()), SOURCE, "-o", path := tmp_path / "k.fatbin")
    run = sassline("check", clean, path, "-k", "regex:clean|crowded", "--target", gpu, "--no-spills", "--format=json")
    assert [(row["target"], row["status"]) for row in run.json["checks"][1:]] == [(judged, status)]
    assert (run.json["checks"][0]["status"], run.code) == ("passed", {"passed": 0, "failed": 1, "unknown": 3}[status])


@pytest.mark.parametrize("version", [toolchain.CUDA_FOR_VOLTA, toolchain.CUDA])
def test_code_for_one_chip_is_named_as_not_loadable_on_another(sassline, inspect, clean, tmp_path, version):
    """The cuobjdump of CUDA 12.9 lists sm_100a as sm_100."""
    (source := tmp_path / "k.cu").write_text("__global__ void only(int *p) { *p = 1; }")
    nvcc("-fatbin", *codes("sm_90a", "compute_90a", "sm_100a"), source, "-o", tmp_path / "k.fatbin", version=version)
    with toolchain.on_path(version):
        assert [kernel["target"] for kernel in inspect(tmp_path)] == ["sm_90a", "sm_100a"]
        for gpu in ("sm_103", "sm_120"):
            assert [kernel["loadable"] for kernel in inspect(clean, tmp_path, "--target", gpu)] == [True, False]
        assert "sm_103 can load no code of 1 kernel: only" in sassline("inspect", clean, tmp_path, "--target=103").out


def test_occupancy_is_for_the_gpu_and_a_cubin_for_another_does_not_hinder(inspect):
    """An SM of cc 8.6 holds 1,536 threads, and one of 8.0 holds 2,048."""
    cubins = [toolchain.compiled(SOURCE, target) for target in ("sm_80", "sm_90")]
    found = inspect(*cubins, "-k", "fp8", "-k", "calls", "--target", "80,86", "--threads", "512")
    blocks = {kernel["gpu"]: kernel["occupancy"]["block_limits"] for kernel in found if kernel["name"] == "calls"}
    assert {gpu: limits["block_size"] for gpu, limits in blocks.items()} == {None: 4, "sm_86": 3}


@pytest.mark.parametrize("death", ["kill -9 $$", "exit 137"])
def test_a_killed_disassembler_ends_the_run_as_bad_input(sassline, built, tmp_path, monkeypatch, death):
    (tmp_path / "nvdisasm").write_text(f"#!/bin/sh\n{death}\n")
    (tmp_path / "nvdisasm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for words in (("inspect",), ("check", "--no-spills"), ("diff", built / "both.o")):
        run = sassline(*words, built / "both.o", "--target", "90")
        assert run.code == 2 and re.search("both.o: nvdisasm (was killed by signal 9|ended with 137)", run.errors[0])


def test_a_cubin_with_more_sections_than_elf_can_number_in_16_bits(inspect, tmp_path):
    entries = "".join(f".visible .entry k{n}() .maxntid 96 {{ ret; }}\n" for n in range(22_000))
    (tmp_path / "many.ptx").write_text(f".version 8.0\n.target sm_90\n.address_size 64\n{entries}")
    toolchain.run(toolchain.cuda_tool("ptxas"), "-O0", "-arch=sm_90", "many.ptx", "-o", "many.cubin", cwd=tmp_path)
    data = (tmp_path / "many.cubin").read_bytes()
    assert data[60:62] == b"\0\0"  # e_shnum
    kernels = Cubin(data).kernels
    assert len(kernels) == 22_000 and len({(kernel.code_bytes, kernel.threads) for kernel in kernels}) == 1
    assert [kernel["declared_threads"] for kernel in inspect(tmp_path, "-k", "k0", "-k", "k21999")] == [96, 96]


@pytest.mark.parametrize("target", ["sm_100a", "sm_103a"])
@pytest.mark.parametrize(
    ("columns", "relinquishes", "blocks", "at_most"),
    [
        ("512", False, 1, False),
        ("64", False, 1, False),
        ("512", True, 1, False),
        ("64", True, 8, True),
        ("n", True, 16, True),
    ],
)
def test_tensor_memory_limits_the_blocks(inspect, target, columns, relinquishes, blocks, at_most):
    """An SM has 512 columns. Without them, 16 blocks of 128 threads would fit."""
    permit = 'asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");' * relinquishes
    source = f"""extern "C" __global__ void k(unsigned *out, int n) {{
        __shared__ unsigned start;
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;"
                     :: "r"((unsigned)__cvta_generic_to_shared(&start)), "r"({columns}));
        {permit} __syncthreads(); *out = start;
        asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" :: "r"(start), "r"({columns}));
    }}"""
    found = inspect(toolchain.compiled(source, target), "--threads", "128")[0]["occupancy"]
    assert (found["blocks_per_sm"], found["theoretical_pct"], found["at_most"]) == (blocks, blocks * 6.25, at_most)
    assert found["limiters"] == ["tensor_memory"] * (blocks < 16)


def test_what_the_linker_may_still_raise_is_unknown(inspect, built):
    (kernel,) = inspect(built / "unlinked.o", "-k", "calls")
    assert (kernel["registers"], kernel["local_bytes"], kernel["shared_bytes"]) == (None, None, None)


def test_a_choice_that_matches_nothing_says_what_there_is(sassline, built):
    for option, listed in ((("--target", "sm_80"), "sm_89 and sm_90"), (("-k", "absent"), "crowded")):
        run = sassline("inspect", built / "both.o", *option)
        assert run.code == 2 and listed in run.errors[0]


def test_tritons_cache_gives_the_occupancy_of_the_recorded_launch(inspect, tmp_path):
    with tarfile.open(FIXTURES / "reports" / "triton-cache.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (kernel,) = inspect(tmp_path, "-k", "product")
    action = launch("triton", "product").action
    for figure, metric in (
        (kernel["shared_bytes"], "launch__shared_mem_per_block_dynamic"),
        (kernel["occupancy"]["threads"], "launch__block_size"),
        (kernel["registers"], "launch__registers_per_thread"),
    ):
        assert figure == action.metric_by_name(metric).value()


@pytest.mark.parametrize("target", TARGETS)
def test_every_mma_form_is_identified(inspect, target):
    with toolchain.on_path(toolchain.toolkit_for(target)):
        kernels = inspect(toolchain.compiled(WORKLOADS / "mma_forms.cu", target))
    assert len(kernels) >= 7
    for kernel in kernels:
        (form,), name = kernel["mma"]["forms"], kernel["name"]
        assert not kernel["unknown_opcodes"]
        if name.startswith("tcgen05"):
            assert form["family"].startswith("UTC") and kernel["mma"]["tensor_cores"] and not form["emulated"]
            continue
        asked = [form.get(f"source_{key}") or form[key] for key in ("input", "accumulator", "ops")]
        assert (*asked[:2], form["sparse"], form["block_scaled"], asked[2]) == asked_for(name), name
        assert form.get("emulation") == emulation(name, int(target.rstrip("a"))), name


@pytest.mark.parametrize("report", ["integer", "mma"])
def test_the_code_agrees_with_its_profile(report):
    rows = list(comparisons(report))
    assert len(rows) > 40 and [row for row in rows if not row[-1]] == []


@pytest.mark.parametrize(
    ("file", "words", "code"),
    [
        ("both.o", "-k fp8 --tensor-cores fp8 --no-emulation --target sm_89", 0),
        ("both.o", "-k fp8 --tensor-cores fp8", 1),
        ("both.o", "-k fp8 --tensor-cores fp16 --target sm_90", 0),
        ("both.o", "--no-emulation", 1),
        ("both.o", "-k calls --tensor-cores any", 1),
        ("both.o", "-k crowded --no-spills", 1),
        ("both.o", "-k local_array -k prints -k sines --no-spills", 0),
        ("both.o", "--no-spills --target sm_80", 4),
        ("both.o", "--no-spills -k absent", 4),
        ("both.o", "--max-time 1ms", 2),
        ("old.fatbin", "-k calls --no-spills --target sm_100", 0),
        ("old.fatbin", "-k calls --no-spills --target sm_70", 3),
        ("old.fatbin", "-k calls --no-emulation --target sm_120", 3),
    ],
)
def test_check(sassline, built, file, words, code):
    run = sassline("check", built / file, *words.split())
    assert run.code == code
    assert code in (2, 4) or ("not what ran" in run.out and " ran " not in run.out)


def test_diff_shows_what_a_looser_launch_bound_changed(sassline):
    builds = [toolchain.compiled(SOURCE, "sm_90", flags) for flags in ((), ["-DBLOCKS=1"])]
    kernels = sassline("diff", *builds, "--format", "json").json["kernels"]
    (moved,) = (kernel for kernel in kernels if kernel["changes"])
    changes = {change["figure"]: (change["before"], change["after"]) for change in moved["changes"]}
    assert (len(kernels), moved["after"]["name"]) == (8, "crowded")
    assert changes["spill stores"][1] == 0 and changes["theoretical occupancy"] == (100, 50)


def test_diff_compares_two_targets_and_never_calls_unread_code_unchanged(sassline, built):
    across = sassline("diff", *(toolchain.compiled(SOURCE, target) for target in ("sm_89", "sm_90")), "-k", "fp8").out
    assert re.search(r"fp8 \(sm_89 -> sm_90\)(.|\n)*MMA .*native.*emulated", across)
    same = sassline("diff", built / "old.fatbin", built / "old.fatbin", "-k", "calls").out.splitlines()
    assert "Unchanged: calls (sm_100f)" in same and sum("not compared" in line for line in same) == 2
