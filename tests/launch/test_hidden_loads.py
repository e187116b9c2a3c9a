import pytest

from sassline import api
from sassline_core.hardware import metrics, units
from sassline_core.launch import loads
from support import edited
from tools.recorded import launch, report_path


@pytest.mark.parametrize(
    ("report", "kernel", "side", "unit"),
    [("fixes", "total_before", "memory", "l2_slice"), ("peaks", "mad_and_add3", "compute", "register_reads")],
)
def test_every_section_names_the_same_limit(report, kernel, side, unit):
    """One address takes every atomic of the first. The second reads three registers on each of two pipes."""
    (found,) = api.analyse(report_path(report), kernels=kernel)
    assert found["bound"]["class"] == side
    assert {found["bound"]["unit"], found["verdict"]["limit"], found["integer"]["binds"]} == {unit}


@pytest.mark.parametrize(
    ("name", "cc", "expected"),
    [
        ("NVIDIA GeForce RTX 3090", 86, 72.6),
        ("NVIDIA GeForce RTX 4060 Ti", 89, 72.6),
        ("NVIDIA A40", 86, 36.3),
        ("NVIDIA GeForce RTX 5090", 120, 36.3),
    ],
)
def test_a_geforce_that_sums_in_fp32_is_full_at_half_its_counter(name, cc, expected):
    changes = {metrics.CC_MAJOR.name: cc // 10, metrics.CC_MINOR.name: cc % 10, units.TENSOR.name: 36.3}
    found = edited(launch("mma", "bf16"), changes | {metrics.DEVICE_NAME.name: name})
    assert next(load.pct for load in loads.loads(found) if load.unit.key == "tensor") == pytest.approx(expected)
