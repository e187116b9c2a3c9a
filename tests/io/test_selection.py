"""Short names, and choosing launches by name and by NVTX range."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sassline import api
from sassline.errors import UserError
from sassline.inputs import ellipses
from sassline.inputs.cpp_names import parse
from sassline.inputs.names import is_called, short_names
from sassline.inputs.nvtx import expression_of
from sassline.inputs.origin import Origin
from sassline.inputs.reader import open_source
from sassline.inputs.selection import Selection
from sassline.run.decoding import decode
from tools import toolchain
from tools.recorded import report_path

LAMBDA = "(Iterator &)::[lambda() (instance 2)]::operator ()() const::[lambda(float) (instance 1)]"
SHAPE = "cute::tuple<cute::C<(int)128>, cute::C<(int)256>, cute::C<(int)64>>"
CLUSTER = "cute::tuple<cute::C<(int)2>, cute::C<(int)1>, cute::C<(int)1>>"
GEMM = "sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize{}_warpgroupsize1x1x1_execute_kernel"
FUSED = "triton_poi_fused__to_copy_add_mean_mul_pow_rsqrt_silu_{}"
NAMES = {
    "plain(int *)": "plain",
    "void tiled<(int)128, (int)8>(float *)": "tiled",
    "void twice<(int)32, (bool)1>(float *)": "twice<32, true>",
    "void twice<(int)32, (bool)0>(float *)": "twice<32, false>",
    "overloaded(int *)": "overloaded(int *)",
    "overloaded(float *)": "overloaded(float *)",
    "one::spaced(int)": "one::spaced",
    "two::spaced(int)": "two::spaced",
    "void a::elementwise_kernel<(int)4, a::BinaryFunctor<long, long, a::XorFunctor<long>>>(T2)": "XorFunctor<long>",
    f"void a::elementwise_kernel<(int)4, a::<unnamed>::exp_kernel{LAMBDA}>(T2)": "exp_kernel<float>",
    "void a::elementwise_kernel<(int)4, a::AddFunctor<c10::Half>>(T2)": "elementwise<AddFunctor<Half>>",
    "void a::unrolled_elementwise_kernel<a::AddFunctor<c10::Half>>(T1)": "unrolled<AddFunctor<Half>>",
    "void a::reduce_kernel<(int)512, a::ReduceOp<int, a::MeanOps<int, int>>>(T2)": "reduce_kernel<MeanOps<int>>",
    "void cub::DeviceScanKernel<cub::hub<int>::Policy900, std::plus<int>>(T2)": "DeviceScanKernel<plus<int>>",
    "void cutlass::Kernel2<cutlass_80_simt_sgemm_128x32_nn>(T1::Params)": "cutlass_80_simt_sgemm_128x32_nn",
    f"void cutlass::device_kernel<c::Gemm<cute::tuple<int, int>, c::Mma<{CLUSTER}, {SHAPE}, c::half_t>>>(T1)": (
        "Gemm<128x256x64, half_t>"
    ),
    "void apply_kernel<List<1>, ListFunctor<float, 1>, std::plus<float>>(T1)": "ListFunctor<plus, float>",
    GEMM.format("128x128x32"): "sm90_xmma_gemm_f32f32…tilesize128x128x32…",
    GEMM.format("64x128x32"): "sm90_xmma_gemm_f32f32_tf32f32…tilesize64x128x32…",
    FUSED.format(3): "triton_poi_fused__to_copy_add_mean_mul_pow…3",
    FUSED.format(12): "triton_poi_fused__to_copy_add_mean_mul_pow…12",
}
KERNELS = [(parse(demangled).name, demangled) for demangled in NAMES]


def test_names_say_what_a_kernel_does_and_no_more_than_tells_it_apart():
    assert list(short_names(KERNELS).values()) == list(NAMES.values())


@pytest.mark.parametrize("most", [16, 24, 48, 200])
def test_a_printed_name_fits_and_chooses_its_kernel_alone(most):
    origins = [Origin("", index, "kernel", None, *kernel) for index, kernel in enumerate(KERNELS)]
    for origin, printed in zip(origins, short_names(KERNELS, most).values(), strict=True):
        assert len(printed) <= most
        assert (
            Selection([printed]).choose(origins) == Selection([printed.replace("…", "...")]).choose(origins) == [origin]
        )


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from([*"<>(),_:", "k", "Op", "[lambda", "32", "int"]), max_size=40), max_size=5))
def test_any_text_gets_a_name_of_its_own(words):
    kernels = {("k", "void k<" + "".join(some)) for some in words}
    for kernel, printed in short_names(kernels, 20).items():
        assert [other for other in kernels if is_called(other, printed)] == [kernel]


def test_a_regex_is_held_to_printed_names_only_if_no_function_matches():
    origins = [Origin("", index, "kernel", None, *kernel) for index, kernel in enumerate(KERNELS)]
    assert [origin.index for origin in Selection(["regex:Xor"]).choose(origins)] == [8]
    assert [origin.index for origin in Selection(["regex:gemm"]).choose(origins)] == [17, 18]


# By the launches of fixtures/workloads/nvtx.cu.
IN_STEP = [1, 2, 3, 4, 5, 8]
RANGES = {
    **dict.fromkeys(["step/", "[step", "step/*", "<default domain>@step/", "regex:st/", "regex:/[s]tep/"], IN_STEP),
    **dict.fromkeys(["step", "epoch/", "Step/", "load, epoch"], ()),
    "layer 0]": [2],
    "step/attention": [5],
    "[step/attention]": [5],
    "step/*/attention": [3, 4, 5],
    "step/+/attention": [3, 4],
    "step/+": [2, 5],
    "epoch": [7, 8],
    "epoch,load": [8],
    "library@sort/": [10, 11],
    "library@plan": [12],
    "regex:layer [0-9]/": [2, 3, 4, 11],
    "regex:layer.*]": [2, 11],
    "regex:.*@step/": [*IN_STEP, 11],
    "regex:epoch|load": [7, 8, 9],
    "regex:/[e]poch,loa[d/]": [8],
    r"regex:x\[i\]/": [13],
    r"x\[i\]/": [13],
    r"a\/b/": [14],
    "aten::mm, seq = 1/": [15],
    r"me\@home/": [16],
    "a+b*c/": [17],
    r"<b>größe<\/b>/": [18],
    "wide/": [19],
}
ORIGINS = open_source(report_path("nvtx")).origins


@pytest.mark.parametrize("expression", RANGES)
def test_an_nvtx_expression(expression):
    assert [origin.index for origin in Selection(nvtx_include=[expression]).choose(ORIGINS)] == list(RANGES[expression])


@pytest.mark.tools
@pytest.mark.parametrize("expression", RANGES)
def test_ncu_chooses_the_same(expression, tmp_path):
    words = ("--import", report_path("nvtx"), "--page", "raw", "--csv", "--nvtx-include", expression)
    text = toolchain.run(toolchain.ncu("2026.1"), *words, env=toolchain.scratch_environment(tmp_path))
    assert [int(row[0]) for row in csv.reader(text.splitlines()) if row[0].isdigit()] == list(RANGES[expression])


@pytest.mark.parametrize("expression", ["", "*/step", "+/", "library@", "regex:(/"])
def test_a_bad_expression_is_refused(expression):
    with pytest.raises(UserError, match="expression"):
        Selection(nvtx_exclude=[expression])


def test_the_suggested_expression_of_a_range_finds_it():
    for origin in ORIGINS:
        for found in origin.nvtx:
            assert origin in Selection(nvtx_include=[expression_of(found)]).choose(ORIGINS)


def test_paths_are_by_domain_and_belong_to_a_thread():
    assert ORIGINS[11].range_paths == (("layer 1",), ("sort", "step"))
    assert ORIGINS[8].range_paths == (("step",), ("epoch",), ("load",))
    assert (ORIGINS[6].range_paths, ORIGINS[9].range_paths) == ((), (("load",),))


def test_ranges_choose_launches_in_the_command_the_api_and_saved_json(sassline):
    options = ("--nvtx-include", "step/", "--nvtx-include", "load", "--nvtx-exclude", "epoch")
    records = sassline("report", report_path("nvtx"), *options, "--format", "json").json["kernels"]
    assert [found["grid"][0] - 1 for found in records] == [1, 2, 3, 4, 5, 9]
    assert records == api.analyse(report_path("nvtx"), nvtx_include=["step/", "load"], nvtx_exclude="epoch")
    assert decode(records[2]).nvtx == ORIGINS[3].nvtx


@pytest.mark.parametrize(
    ("report", "hint"), [("nvtx", "the ranges are step/, layer 0/"), ("markup", "only with --nvtx")]
)
def test_a_range_that_matches_nothing_is_named(sassline, report, hint):
    run = sassline("report", report_path(report), "--nvtx-include", "step")
    assert run.code == 2 and "--nvtx-include step matches no launch" in run.errors[0] and hint in run.errors[0]


@pytest.mark.parametrize("form", [["--format", "screen"], ["--format", "table"], ["--summary"], ["--format", "json"]])
def test_a_filter_does_not_change_the_printed_name(sassline, form):
    printed = "scale<unsigned int, Tile<4, 8>>"
    assert printed in sassline("report", report_path("kinds-variety"), "-k", printed, *form).out


def test_thousands_of_long_names_are_told_apart_without_comparing_each_pair(monkeypatch):
    compared, fits = [], ellipses.fits
    monkeypatch.setattr(ellipses, "fits", lambda *pair: compared.append(1) or fits(*pair))
    kernels = [
        (f"sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize{size}x128_kernel", None) for size in range(1000, 3000)
    ]
    short = short_names(kernels)
    assert all(f"tilesize{1000 + at}x128" in short[kernel] for at, kernel in enumerate(kernels))
    assert len(compared) < 20 * len(kernels)
