"""The work that places a launch on the roofline, against its source and the H100's published rates."""

import pytest

from sassline_core.hardware import metrics
from sassline_core.host.registry import ROOFLINE
from support import edited
from tools.recorded import ANSWERS, launch, launches


def main_work(found):
    return ROOFLINE.run(found).result


@pytest.mark.parametrize(
    ("index", "work", "peak_per_cycle"),
    [
        (0, "fp32", 256),
        (1, "tensor_fp16", 4096),
        (2, "tensor_fp64", 256),
        (3, "tensor_int8", None),
        (4, "tensor_fp8", 8192),
    ],
)
def test_a_gemm_stands_by_its_multiply_adds(index, work, peak_per_cycle):
    gemm = launches("libraries")[index]
    found = main_work(gemm)
    assert found.work == work
    assert found.ops_per_second * gemm.seconds == pytest.approx(2 * 2048**3, rel=0.01)
    if peak_per_cycle:
        assert found.roof_ops_per_second == pytest.approx(peak_per_cycle * 132 * gemm.clock_hz)


def test_dgemm_is_as_near_its_roof_as_the_tensor_pipe_is_busy():
    found = main_work(launches("libraries")[2])
    assert found.roof_pct == found.attainable_pct == pytest.approx(92, abs=1)


def test_a_float_kernel_is_not_placed_by_its_addresses():
    found = main_work(launch("integer", "saxpy"))
    assert found.work == "fp32"
    assert found.memory["dram"].ops_per_byte == pytest.approx(2 / 12, rel=0.1)
    assert found.roof_pct < 1 and found.attainable_pct > 80
    assert main_work(launch("scaling-validation", "spmv_ell")).work == "fp32"  # its columns are loaded integers


@pytest.mark.parametrize(("kernel", "width"), [("lcg32", "int32"), ("lcg64", "int64"), ("dot_int8", "int8")])
def test_an_integer_kernel_has_the_roof_of_its_width(kernel, width):
    assert main_work(launch("integer", kernel))[:2] == ("integer", width)


@pytest.mark.parametrize("kernel", [name for name, answer in ANSWERS["mma"].items() if not answer["emulated"]])
def test_an_mma_counts_only_if_it_ran(kernel):
    found, answer = main_work(launch("mma", kernel)), ANSWERS["mma"][kernel]
    assert found.work.startswith("tensor_") == answer["tensor_cores"]
    if answer["tensor_cores"]:
        assert found.work == f"tensor_{answer['source_input']}"
        assert found.variant.endswith("sparse") == answer["sparse"]


def test_op_counters_give_what_the_code_gives():
    by_code, by_counters = (main_work(launch(report, "bf16")) for report in ("mma", "mma-roofline"))
    assert by_counters[:2] == by_code[:2] and by_counters.roof_pct == pytest.approx(by_code.roof_pct, rel=0.05)


@pytest.mark.parametrize(("report", "kernel"), [("integer-basic", "saxpy"), ("mma-roofline", "m8n8k4_f16")])
def test_work_that_may_hide_on_an_uncounted_path_is_unknown(report, kernel):
    outcome = ROOFLINE.run(launch(report, kernel))
    assert outcome.result is None and outcome.missing[0].collect_with


def test_a_product_of_unknown_tensor_rate_has_a_rate_and_no_roof(monkeypatch):
    found = edited(
        launch("mma", "bf16"),
        {name: None for name in launch("mma", "bf16").action.metric_names() if "ops_path" in name},
    )
    monkeypatch.setattr(found, "text", lambda metric: "NVIDIA H20" if metric == metrics.DEVICE_NAME else None)
    outcome = ROOFLINE.run(found)
    assert outcome.result.work == "tensor_bf16" and outcome.result.ops_per_second
    assert outcome.result.roof_ops_per_second is outcome.result.roof_pct is None and outcome.missing
