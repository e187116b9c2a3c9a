"""What users ask about tensor cores, on the nearest launch that an H100 could record."""

import pytest

from sassline_core.hardware import metrics
from sassline_core.host.registry import MMA
from support import edited
from tools.recorded import launch, launches, report_path

FP16_PRODUCT = 1
XAVIER = {metrics.CC_MAJOR.name: 7, metrics.CC_MINOR.name: 2}


def said(found):
    return " ".join(finding.text for finding in MMA.run(found).view.findings)


def test_a_kernel_without_floating_point_is_told_why_its_charts_are_empty():
    for kernel in ("histogram", "bfs_level", "transpose"):
        assert "rooflines are empty because no such work ran" in said(launch("integer", kernel))


def test_m8n8k4_shows_no_tensor_work_because_it_is_emulated():
    text = said(launch("mma", "m8n8k4_f16"))
    assert text.startswith("Tensor cores were not used")
    assert "runs on the CUDA cores" in text and "use m16n8k16" in text


def test_a_sparse_matrix_vector_product_has_no_mma():
    result = MMA.run(launch("libraries", "csrmv_v3_kernel")).result
    assert (result.tensor_cores, result.emulated, result.forms) == (False, False, ())


def test_half_arithmetic_on_the_tensor_pipe_is_no_mma():
    assert "17% of tensor pipe activity is HFMA2.MMA" in said(launch("mma", "half2_no_mma"))


def test_an_fp16_product_is_off_the_fp16_chart_and_its_tma_loads_are_off_the_l1_level():
    found = launches("libraries")[FP16_PRODUCT]
    charts = MMA.run(found).result.rooflines
    assert charts["fp16"]["dram"] == (False, "other_path")
    assert (charts["tensor"]["dram"], charts["tensor"]["l1"].reason) == ((True, None), "uncounted_traffic")
    assert "these came by TMA" in said(found)
    # The hardware's own count: what the L1 chart sees is a small part of what came from L2.
    seen = found.need(metrics.stock("derived__l1tex__lsu_writeback_bytes_mem_lgds.sum.per_second")) * found.seconds
    assert seen < 0.1 * found.need(metrics.stock("l1tex__m_xbar2l1tex_read_bytes.sum"))


def test_a_tcgen05_table_gets_its_types_from_one_op_counter(sassline, tmp_path):
    counter = "sm__ops_path_tensor_op_utchmma_src_fp16_dst_fp32_sparsity_off.sum"
    rows = f"UTCHMMA,1024\nFFMA,8192\nUTMALDG,512\nF2FP,4096\n{counter},{2**30}\n"
    (table := tmp_path / "thor.csv").write_text(f"Executed Instruction Mix\nMetric,Current\n{rows}")
    text = " ".join(sassline("report", table, "--chip", "thor").out.split())
    assert "FP16 in, FP32 out, dense: 1,024 x UTCHMMA, 1.07 GFLOP" in text
    assert "The FP16 chart counts only scalar instructions" in text and "FP32 chart (from FFMA)" in text
    assert "these came by TMA" in text


@pytest.mark.parametrize(("kernel", "busy", "idle"), [("f16_acc32", 0, 1), ("int8", 1, 0)])
def test_both_levels_of_nvprof_are_given_on_xavier(kernel, busy, idle):
    """A smaller GPU would take longer over the same instructions."""
    found = launch("mma", kernel)
    peaks = {name: None for name in found.action.metric_names() if name.startswith(("sm__ops_path", "sm__cycles_act"))}
    slower = {metrics.DURATION_NS.name: 4e9 * found.seconds}
    result = MMA.run(edited(found, XAVIER | peaks | slower)).result
    (form,) = result.forms
    per_cycle = 2048 if kernel == "int8" else 1024  # 8 tensor cores of 64 FP16 FMAs, or twice as many in INT8
    share = form.ops / (per_cycle * 132 * found.clock_hz * 4 * found.seconds)
    assert (result.nvprof_levels[busy], result.nvprof_levels[idle]) == (round(10 * share), 0)


def test_dense_and_sparse_forms_are_held_to_their_own_peaks():
    dense, sparse = (
        MMA.run(launch("mma-shapes", name)).result.forms[0] for name in ("m64n16k16_bf16", "m64n16k32_fp16_sparse")
    )
    clocks = [launch("mma-shapes", name).clock_hz for name in ("m64n16k16_bf16", "m64n16k32_fp16_sparse")]
    per_cycle = [form.peak_ops_per_second / 132 / clock for form, clock in zip((dense, sparse), clocks, strict=True)]
    assert per_cycle == pytest.approx([4096, 8192])  # NVIDIA's 989 and 1,979 Tflop/s, at 1.83 GHz


def test_fp8_types_in_the_source_need_not_mean_fp8_mma():
    assert "FP8 in, FP32 out" in said(launch("mma-triton", "attention"))
    assert "No FP8 MMA ran" in said(launches("mma-triton")[4])
    assert "FP8 is native here only as warpgroup MMA" in said(launch("mma", "fp8_via_f16"))


def test_a_warp_level_form_is_pointed_to_the_warpgroup_one():
    assert "warpgroup MMA (wgmma.mma_async) has 1.5 times the peak" in said(launch("mma", "bf16"))


def test_a_scalar_chart_that_sees_a_sliver_of_the_work_is_explained():
    found = launches("libraries")[4]
    assert MMA.run(found).result.work_pct["tensor_fp8"] > 98
    assert "The stock FP32 chart sees only its own part" in said(found)


def test_what_was_never_collected_is_not_measured(sassline):
    for kernel in sassline("report", report_path("integer-basic"), "--format", "json").json["kernels"]:
        (gap,) = (gap for gap in kernel["missing"] if gap["analysis"] == "mma")
        assert kernel["mma"] is None and "cannot tell" in gap["reason"]
        assert gap["collect_with"] == "sassline profile -o report -- ./app"
