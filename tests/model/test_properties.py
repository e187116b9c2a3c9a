"""What must hold of the time model for any launch."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sassline_core.advice.kernel import Kernel
from sassline_core.base.settings import Settings
from sassline_core.hardware import units
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.occupancy.counters import ACTIVE_CYCLES, BUSIEST_CYCLES, ELAPSED_CYCLES
from sassline_core.host.registry import BOUND, VERDICT
from sassline_core.launch import loads, traffic
from sassline_core.model import demand
from sassline_core.model.fit import model
from support import edited, only
from tools.recorded import launch, launches
from tools.score import chips

REPORTS = ("fixes", "ladder-attention", "ladder-rownorm", "occupancy", "scaling-quick", "integer-basic")
TERMS = (demand.GLOBAL_MEMORY, demand.SHARED_MEMORY, demand.BARRIERS, demand.DEPENDENCIES, demand.FETCH)
any_launch = st.sampled_from(REPORTS).flatmap(lambda report: st.sampled_from(launches(report)))


def on_chip(cc):
    return {
        "device__attribute_compute_capability_major": cc // 10,
        "device__attribute_compute_capability_minor": cc % 10,
    }


@pytest.mark.parametrize("report", REPORTS)
def test_the_verdict_and_the_fewest_sms_rest_on_one_curve_that_takes_the_measured_time(report):
    for found in launches(report):
        fitted = found.once(Kernel).demand
        assert fitted.seconds == pytest.approx(found.seconds)
        assert BOUND.run(found).result.curve in (None, fitted.curve)
        assert set(fitted.latency) == set(TERMS)


@given(any_launch, st.data(), st.floats(1, 10))
def test_more_load_is_never_faster(found, data, factor):
    now = found.once(model).demand
    quantity = data.draw(st.sampled_from(sorted({*now.latency, *(part.follows for part in now.busy)})))
    assert now.scaled({quantity: factor}).seconds >= now.seconds * (1 - 1e-3)


@given(any_launch)
def test_an_empty_edit_saves_nothing(found):
    kernel = found.once(Kernel)
    edits = [
        kernel.demand.scaled({}),
        kernel.demand.regridded(kernel.demand.blocks),
        kernel.relieved(kernel.demand, {}),
    ]
    edits += [kernel.without(kernel.demand, {}), kernel.accessing(kernel.demand, kernel.accesses)]
    assert [kernel.saving_pct(each) for each in edits] == pytest.approx([0] * len(edits), abs=1e-6)


@pytest.mark.parametrize(
    ("report", "index", "term"),
    [("ladder-triton-scan", 1, demand.GLOBAL_MEMORY), ("ladder-rownorm", 0, demand.BARRIERS)],
)
def test_the_largest_term_of_a_latency_bound_launch_is_the_one_that_was_sampled_most(report, index, term):
    latency = launches(report)[index].once(model).demand.latency
    assert max(latency, key=latency.get) == term


def test_a_launch_that_sleeps_is_not_blamed_on_an_idle_unit():
    for found in launches("occupancy-random"):
        busiest = found.once(loads.loads)[0]
        if busiest.pct < 15:
            assert found.once(model).demand.by_unit()[busiest.unit.key] < 0.3 * found.seconds


def test_calibrated_latencies_reach_the_verdict():
    recorded = launch("scaling-h100", "read_wide")
    slower = edited(recorded, {}, Settings(calibration={"NVIDIA H100 80GB HBM3/dram_latency": 600}))
    usual, calibrated = (each.once(Kernel).demand.latency[demand.GLOBAL_MEMORY] for each in (recorded, slower))
    assert calibrated > 1.3 * usual


def test_the_fixed_time_is_at_most_what_the_sms_were_idle():
    """A V100's launch of 8,909 cycles, with SMs active for 7,061."""
    found = launch("fixes", "transpose_before")
    cycles = {ELAPSED_CYCLES.name: 8909, ACTIVE_CYCLES.name: 7061, BUSIEST_CYCLES.name: None}
    idle = {counter.name: 10 for unit in units.UNITS.values() for counter in unit.counters}
    short = edited(found, idle | cycles | {"gpu__time_duration.sum": 8909e9 / found.clock_hz, "launch__grid_size": 80})
    assert short.once(model).demand.fixed_seconds * found.clock_hz == pytest.approx(8909 - 7061)
    assert VERDICT.run(short).result.limit != "launch_overhead"


@pytest.mark.parametrize(("cc", "width"), [(70, 32), (75, 32), (80, 64), (86, 32), (89, 32), (90, 128), (120, 32)])
def test_bytes_read_follow_the_width_of_the_chips_port(cc, width):
    found = launch("scaling-h100", "read_wide")
    basic = edited(only(found, {units.PORT_IN.name: 50, "sm__cycles_elapsed.avg.per_second": 1e9}), on_chip(cc))
    assert basic.once(model).counted.flow.read == pytest.approx(0.5 * width * basic.sms * 1e9 * basic.seconds)


@pytest.mark.parametrize(("cc", "at_peak"), [(75, 1), (80, 3), (86, 1), (89, 2), (90, 3), (120, 2)])
@pytest.mark.parametrize(("sectors_a_request", "scattered"), [(1, 1), (4, 0)])
def test_scattering_is_judged_by_sectors_a_request_on_every_chip(cc, at_peak, sectors_a_request, scattered):
    counters = {units.L2_TAGS.name: 10, units.L2_SECTORS.name: 10 * sectors_a_request / at_peak}
    found = only(launch("scaling-h100", "gather"), counters | {"sm__cycles_elapsed.avg.per_second": 1e9})
    assert edited(found, on_chip(cc)).once(model).counted.flow.scattered == scattered


@pytest.mark.parametrize("fact", ["l1_requests", "port_bytes", "sectors_per_tag"])
def test_the_h100s_row_is_what_its_reports_show(fact):
    values = sorted(chips.measured(launches("ladder-convolution") + launches("ladder-stencil"))[90, fact])
    assert values[len(values) // 2] == pytest.approx(getattr(CHIPS[90].memory, fact), rel=0.05)


@pytest.mark.parametrize(("cc", "unit"), [(70, "fp64_tensor"), (75, "fp16_tensor"), (80, "fp64_tensor")])
def test_the_shared_pipe_is_named_for_what_the_chip_runs_on_it(cc, unit):
    counters = {"sm__pipe_shared_cycles_active.avg.pct_of_peak_sustained_elapsed": 80, traffic.L2_READ.name: 1}
    found = edited(only(launch("fixes", "busy_after"), counters), on_chip(cc))
    assert loads.busiest(found).unit.key == unit
