"""The H100's reports against what the sources imply and what the hardware counted."""

import re

import pytest

from sassline.run.results import plain
from sassline_core.count.mma import counters, rates
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.metrics import stock
from sassline_core.host.registry import MMA
from support import edited
from tools.recorded import ANSWERS, launch, launches, report_path

PRODUCT_OPS = 2 * 2048**3
PIPE = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_"


def mma(found):
    return plain(MMA.run(found).result)


def counted(found):
    totals = ("src_fp16", "src_bf16_dst_fp32", "src_tf32_dst_fp32", "src_fp64", "src_fp8", "src_int8", "src_int1")
    return sum(found.need(stock(f"{counters.PREFIX}{name}.sum")) for name in totals)


@pytest.mark.parametrize("kernel", ANSWERS["mma"])
def test_each_kernel_matches_its_source(kernel):
    expected, result = ANSWERS["mma"][kernel], mma(launch("mma", kernel))
    found = {"tensor_cores": result["tensor_cores"], "emulated": result["emulated"]}
    assert len(result["forms"]) == ("source_ops" in expected)
    for form in result["forms"]:
        assert ("source_ops" in form) == form["emulated"] == expected["emulated"]
        found["sparse"] = form["sparse"]
        found |= {f"source_{key}": form.get(f"source_{key}", form[key]) for key in ("input", "accumulator", "ops")}
    assert found == expected


def test_cublas_products_have_their_known_size():
    results = [mma(found) for found in launches("libraries")[:5]]
    assert [result["ops"] for result in results] == [0, *[PRODUCT_OPS] * 4]
    assert [form["input"] for result in results for form in result["forms"]] == ["fp16", "fp64", "int8", "fp8"]
    assert results[0]["work_ops"]["fp32"] == PRODUCT_OPS + 2048**2  # and one multiply by alpha for each element


@pytest.mark.parametrize("report", ["mma", "libraries"])
def test_ops_equal_the_counters_but_for_placeholders(report):
    for found in launches(report):
        result = mma(found)
        assert result["ops"] + result["placeholder_ops"] == counted(found), found.name


@pytest.mark.parametrize("kernel", [name for name, answer in ANSWERS["mma"].items() if answer["tensor_cores"]])
def test_share_of_peak_and_level_agree_with_the_pipe(kernel):
    found = launch("mma", kernel)
    result = mma(found)
    half_rate = 0.5 if kernel == "f64" else 1  # m8n8k4 holds the pipe as long as a shape of twice its size
    assert result["forms"][0]["peak_pct"] == pytest.approx(half_rate * found.need(stock(PIPE + "elapsed")), rel=0.01)
    assert max(result["nvprof_levels"].values()) == max(1, round(found.need(stock(PIPE + "active")) / 10))


def test_table_of_peaks_equals_the_reports():
    found = launch("mma", "bf16")
    for leaf, rate in CHIPS[90].tensor_rates.items():
        assert rate == pytest.approx(found.need(stock(counters.peak_metric(leaf)))), leaf


def test_op_counters_alone_give_types_and_ops():
    for found in launches("mma-roofline"):
        from_code, result = mma(launch("mma", found.name)), mma(found)
        assert (result["evidence"], result["emulated"]) == ("op_counters", None)
        assert result["tensor_cores"] == from_code["tensor_cores"]
        ran = [(form["input"], form["sparse"]) for form in from_code["forms"] if form["tensor_cores"]]
        assert [(form["input"], form["sparse"]) for form in result["forms"]] == ran
        assert result["ops"] == pytest.approx(from_code["ops"], rel=0.005 if found.name == "wgmma_f16" else 0)


@pytest.mark.parametrize("kernel", ANSWERS["mma"])
def test_opcode_counts_alone_give_the_same_tensor_ops(kernel):
    found = launch("mma", kernel)
    result = mma(edited(found, {"inst_executed": None}))
    assert (result["evidence"], result["ops"]) == ("opcodes", mma(found)["ops"])
    assert result["emulated"] is (None if ANSWERS["mma"][kernel]["emulated"] else False)


def test_an_mma_that_never_runs_is_named():
    outcome = MMA.run(launch("mma", "mma_not_taken"))
    assert [form.opcode for form in outcome.result.not_executed] == ["HMMA.16816.F32"]
    assert "never run: HMMA.16816.F32 at mma.cu:" in outcome.view.findings[1].text


def test_scalar_ops_equal_the_sources():
    assert mma(launch("mma", "half2_no_mma"))["work_ops"]["fp16"] == 1056 * 128 * 256 * 4
    assert mma(launch("integer", "saxpy"))["work_ops"]["fp32"] == 2 * 2**25
    assert mma(launch("mma", "m8n8k4_f16"))["work_ops"]["fp16"] == 0  # its HADD2.F32 only convert


def test_integer_roof_gets_ops_and_peak():
    found = launch("mma", "int8")
    ops, _, peak, basis = rates.integer_mma(found)
    assert (ops, basis) == (ANSWERS["mma"]["int8"]["source_ops"], "report")
    assert 100 * ops / found.seconds / peak == pytest.approx(found.need(stock(PIPE + "elapsed")), rel=0.01)
    assert rates.integer_mma(launch("mma", "bf16")).ops == 0
    assert rates.integer_mma(launch("integer-basic", "lcg32")) is None


def test_counts_that_disagree_are_flagged():
    found = edited(launch("mma", "bf16"), {f"{counters.PREFIX}op_hmma_src_bf16_dst_fp32_sparsity_off.sum": 1e9})
    assert "Counts disagree" in [finding.title for finding in MMA.run(found).view.findings]


def test_source_column_sums_to_the_ops():
    for kernel in ("int4_emulated", "fp8_via_f16", "wgmma_fp8"):
        found = launch("mma", kernel)
        assert sum(MMA.columns(found)["tensor_ops"].values()) == mma(found)["ops"]


def test_native_shapes_match_their_names_and_the_counters():
    assert len(launches("mma-shapes")) == 24
    for found in launches("mma-shapes"):
        shape, given, *sparse = found.name.split("_")
        m, n, k = map(int, re.findall(r"\d+", shape))
        result = mma(found)
        (form,) = result["forms"]
        assert (form["shape"], form["input"], form["sparse"]) == ([m, n, k], given, bool(sparse))
        assert form["ops"] == 2 * m * n * k * 256 * 4 * (528 if m == 64 else 2112)
        assert form["ops"] + result["placeholder_ops"] == counted(found)
        assert max(result["nvprof_levels"].values()) == pytest.approx(found.need(stock(PIPE + "elapsed")) / 10, abs=1)


def test_triton_products_have_their_known_size():
    *products, attention = (mma(found) for found in launches("mma-triton"))
    ran = [(form["input"], form["ops"]) for result in products for form in result["forms"]]
    assert ran == [(given, 2 * 512**3) for given in ("fp16", "tf32", "int8", "fp8", "fp16")]
    assert {form["input"]: form["ops"] for form in attention["forms"]} == {"fp8": 2 * 512**3, "fp16": 2 * 512**3}


@pytest.mark.parametrize(("kernel", "unit"), [("bf16", "FLOP"), ("int4_emulated", "op")])
def test_floating_point_work_is_in_flop_and_integer_work_in_ops(sassline, kernel, unit):
    screen = " ".join(sassline("report", report_path("mma"), "-k", kernel, "-d").out.split())
    assert re.search(rf"[\d.]+ [MG]{unit}, [\d.]+% of its dense peak of [\d.]+ [TP]{unit}/s", screen)
