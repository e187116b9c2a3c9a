"""Pipes, roofs and the verdict, against the hardware's counters and its documented rates."""

import pytest

from sassline_core.base.settings import Settings
from sassline_core.hardware.metrics import stock
from sassline_core.host.registry import INTEGER
from sassline_core.launch import pipelines
from sassline_core.sass.opcodes import ALU, FMA, FMA_HEAVY, XU
from support import edited
from tools.recorded import ANSWERS, launch, launches

REPORTS = ["integer", "integer-32sms", "peaks", "algorithms", "mma", "occupancy", "scaling"]
COMPUTE = ["lcg32", "lcg64", "xorshift32", "add_xor64", "dot_int8", "add_max16", "popcount", "quarter_warp"]
H100 = "NVIDIA H100 80GB HBM3"


def result(report, kernel):
    return INTEGER.run(launch(report, kernel)).result


def findings(found):
    return {finding.title: finding for finding in INTEGER.run(found).view.findings}


@pytest.mark.parametrize("report", [*REPORTS, "libraries"])
def test_predicted_pipes_are_within_three_percent_of_the_counters(report):
    compared = 0
    for found in launches(report):
        warps = found.once(pipelines.mix).warps
        if found.name == "DeviceScanKernel":  # spins, so each replay pass executes something else
            continue
        for counters, predicted_on in [(["alu"], [ALU]), (["xu"], [XU]), (["fmaheavy", "fmalite"], [FMA, FMA_HEAVY])]:
            counts = [found.value(stock(f"sm__inst_executed_pipe_{name}.sum")) for name in counters]
            if None in counts:
                continue
            predicted = sum(
                # Half-precision arithmetic occupies both halves of the FMA pipe, and each counts it.
                count * (2 if opcode.startswith(("HADD2", "HMUL2", "HFMA2")) and ".F32" not in opcode else 1)
                for opcode, count in warps.items()
                if pipelines.placement(opcode, found.cc)[0] in predicted_on
            )
            assert predicted == pytest.approx(sum(counts), rel=0.03), (found.name, counters)
            compared += 1
    assert compared


@pytest.mark.parametrize("report", [*REPORTS, "everyday-h100", "ladder-gemm", "ladder-triton-attention"])
def test_no_launch_is_above_a_roof(report):
    for found in launches(report):
        integer = INTEGER.run(found).result
        assert integer.binds_pct <= 102, found.name
        assert integer.ops_per_second <= 1.02 * integer.ceiling_ops_per_second
        assert integer.ceiling_ops_per_second <= 1.001 * integer.roof_ops_per_second, found.name
        assert not integer.unknown_opcodes


@pytest.mark.parametrize("kernel", COMPUTE)
def test_compute_kernels_reach_their_ceiling(kernel):
    integer = result("integer", kernel)
    assert integer.ops_per_second >= 0.9 * integer.ceiling_ops_per_second


def test_roofs_follow_the_clock_and_the_sms_of_a_green_context():
    found = launch("integer-32sms", "lcg32")
    integer = INTEGER.run(found).result
    # 64 multiply-adds and 64 three-input adds a cycle, on 32 SMs.
    assert integer.widths["int32"].roof_ops_per_second == pytest.approx(32 * 256 * found.clock_hz)
    assert integer.pipes["alu"][1:3] == (64, "report")
    assert integer.ceiling_pct > 95


@pytest.mark.parametrize(
    ("kernel", "unit"),
    [("lcg32", "fma_heavy"), ("xorshift32", "alu"), ("popcount", "xu"), ("vector_add", "dram"), ("histogram", "l1")],
)
def test_the_verdict_names_what_binds(kernel, unit):
    assert result("integer", kernel).binds == unit


def test_a_quarter_warp_loses_three_quarters_of_its_lanes():
    assert result("integer", "quarter_warp").lanes_lost_pct == pytest.approx(75, abs=0.1)


@pytest.mark.parametrize("kernel", ["histogram", "bfs_level", "transpose"])
def test_kernels_without_floating_point_get_a_point(kernel):
    values = INTEGER.run(launch("integer", kernel)).view.values
    assert all(values[key] > 0 for key in ("all", "all_roof", "dram", "l2", "l1", "dram_peak", "l2_peak", "l1_peak"))
    assert ("all_data" in values) == (kernel != "transpose")


def test_a_hash_beats_one_op_per_lane_because_an_instruction_holds_several():
    found = launch("algorithms", "sha256")
    integer = INTEGER.run(found).result
    assert integer.ops_per_second > 1.5 * 64 * found.sms * found.clock_hz
    assert integer.ops_per_second < integer.ceiling_ops_per_second
    rows = {row[0]: row for row in findings(found)["Roofs"].table.rows}
    assert rows["logic"][2:4] == ("ALU pipe", "64 (report)")


def test_a_point_above_its_roof_is_reported_and_not_clamped():
    original = launch("integer", "lcg32")
    fast = edited(original, {"gpu__time_duration.sum": original.seconds * 1e9 / 2})
    assert INTEGER.run(fast).result.ceiling_pct > 190
    assert "the launch's time" in findings(fast)["Above the roof"].text


def test_a_calibration_sets_the_roofs_of_its_own_gpu_only():
    original = launch("integer", "lcg32")
    rates = {f"{H100}/fma_heavy": 32.0, f"{H100}/dram": 3e12, "Another GPU/alu": 1.0}
    found = edited(original, {}, Settings(calibration=rates))
    integer = INTEGER.run(found).result
    assert integer.pipes["fma_heavy"][1:3] == (32, "measured")
    assert integer.pipes["alu"].basis == "report"
    assert integer.memory["dram"][1:3] == (3e12, "measured")
    assert "calibrat" in findings(found)["Above the roof"].text


def test_an_integrated_gpu_has_no_dram_roof_and_misses_nothing():
    orin = {"device__attribute_compute_capability_major": 8, "device__attribute_compute_capability_minor": 7}
    outcome = INTEGER.run(edited(launch("integer", "histogram"), orin))
    assert list(outcome.result.memory) == ["l2", "l1"]
    assert not outcome.missing


def test_without_operands_the_pipes_are_known_and_the_ops_are_not():
    original = launch("integer", "lcg32")
    outcome = INTEGER.run(edited(original, {"inst_executed": None}))
    assert outcome.result.ops == {"data": None, "address": None, "control": None}
    assert outcome.result.ops_per_second is None
    assert outcome.result.ceiling_pct == pytest.approx(INTEGER.run(original).result.ceiling_pct)
    assert "ops by width and role" in outcome.missing[0].reason


def test_a_basic_report_says_what_would_collect_the_counts():
    outcome = INTEGER.run(launch("integer-basic", "lcg32"))
    assert outcome.result is None
    assert "profile" in outcome.missing[0].collect_with


def test_integer_mma_stands_apart_under_its_own_roof():
    found = launch("mma", "int8")
    integer = INTEGER.run(found).result
    assert integer.tensor.ops == ANSWERS["mma"]["int8"]["source_ops"] > 100 * integer.total_ops
    assert integer.roof_ops_per_second < integer.tensor.ops_per_second < integer.tensor.roof_ops_per_second
    assert result("mma", "bf16").tensor.ops == 0
