"""Every kind of profile and build. Expected values are those of fixtures/workloads/kinds.cu and triton_kernels.py."""

import functools

import ncu_report
import pytest

from sassline.inputs.reader import read_launches
from sassline.run.results import analyse_launch, record
from sassline_core.launch.executed import executed_code
from tools.recorded import launches, report_path

THREADS, STEPS = 1056 * 256, 64
MIX, FLIP = 2 * STEPS * THREADS, THREADS


@functools.cache
def records(report):
    return [record(analyse_launch(launch)) for launch in launches(report)]


def data_ops(kernel):
    return {width: ops for width, ops in kernel["integer"]["ops"]["data"].items() if ops}


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("kinds-application", [("mix", {"int32": MIX}), ("flip", {"int32": FLIP})]),
        ("kinds-processes", [("mix", {"int32": MIX}), ("flip", {"int32": FLIP})] * 2),
        ("kinds-debug", [("mix", {"int32": MIX}), ("flip", {"int32": FLIP})]),
        ("kinds-rdc", [("calls_linked", {"int32": MIX})]),
        (
            "kinds-variety",
            [("clustered", {"int32": THREADS}), ("scale", {"int32": THREADS}), ("scale", {"int64": THREADS})],
        ),
        ("kinds-many", [("mix", {"int32": 2 * (STEPS + launch) * THREADS}) for launch in range(20)]),
        ("triton", [("hash_words", {"int32": 4 << 22}), ("product", {})]),
    ],
)
def test_launches_come_in_order_with_the_ops_of_their_source(report, expected):
    assert [(kernel["name"], data_ops(kernel)) for kernel in records(report)] == expected


def test_each_launch_names_its_process():
    first, second, third, fourth = (kernel["process"] for kernel in records("kinds-processes"))
    assert first == second != third == fourth


def test_template_instances_share_a_name_and_differ_in_full():
    _, narrow, wide = records("kinds-variety")
    assert "shapes::scale<unsigned int, shapes::Tile<" in narrow["demangled_name"]
    assert "shapes::scale<unsigned long long, shapes::Tile<" in wide["demangled_name"]
    assert (narrow["grid"], narrow["block"]) == ([1056, 1, 1], [256, 1, 1])


def test_a_triton_product_is_on_the_tensor_cores():
    forms = records("triton")[1]["mma"]["forms"]
    assert [(form["input"], form["accumulator"], form["ops"]) for form in forms] == [("fp16", "fp32", 2 * 1024**3)]


def test_a_graph_keeps_its_place_between_kernels():
    found = [(kernel["name"], kernel["workload"]) for kernel in records("kinds-graph")]
    assert found == [("flip", "kernel"), ("graph", "graph"), ("mix", "kernel")]


@pytest.mark.parametrize(("report", "index"), [("kinds-range", 0), ("kinds-app-range", 0), ("kinds-graph", 1)])
def test_a_range_or_graph_names_its_kernels_and_claims_nothing_that_it_lacks(report, index):
    found = records(report)[index]
    assert (found["contains"], found["grid"], found["block"]) == (["mix", "flip"], None, None)
    assert found["integer"] is None
    assert (found["mma"] or {}).get("tensor_cores") is None
    assert {"integer", "mma"} <= {gap["analysis"] for gap in found["missing"] if gap["collect_with"]}


def test_a_kernel_launched_again_is_not_disassembled_or_traced_again():
    first, *others = (launch.once(executed_code) for launch in read_launches(report_path("kinds-many")))
    assert all(other.listing is first.listing and other.warps != first.warps for other in others)


def test_the_reader_is_not_asked_for_known_code(monkeypatch):
    first, *others = read_launches(report_path("kinds-many"))
    listing = first.once(executed_code).listing
    monkeypatch.delattr(ncu_report.IAction, "sass_by_pc")
    assert all(other.once(executed_code).listing is listing for other in others)


def test_kernels_of_one_name_from_a_jit_are_told_apart():
    products = [found for found in launches("mma-triton") if found.name == "product"]
    assert len({found.module for found in products}) == len(products) == 5
