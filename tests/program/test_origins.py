"""A launch's library, operator and line. The expected lines are looked up in the workloads' source."""

import pytest

from sassline import api
from sassline.inputs.callers import Frame, callers
from sassline.inputs.nvtx import Range
from sassline.inputs.operators import operators, own_name
from sassline.inputs.origin import Origin, with_callers
from tools.recorded import WORKLOADS, report_path

PACKAGES = "/venv/lib/python3.12/site-packages"


def line_with(file, text):
    (number,) = (n for n, line in enumerate((WORKLOADS / "pytorch" / file).read_text().splitlines(), 1) if text in line)
    return number


def pushed(*names):
    return [Range(None, name, True) for name in names]


def caller(name="kernel", ranges=(), files=()):
    return callers([(name, operators(pushed(*ranges)), [Frame(file, 1, "f") for file in files])])[0]


def test_the_three_gemms_over_the_vocabulary_lead_to_the_line_that_calls_the_model():
    origins = [launch["origin"] for launch in api.analyse(report_path("torch-gpt2"))]
    gemms = [one for one in origins if one["op"] == "aten::mm" and 50257 in (*one["shapes"][0], *one["shapes"][1])]
    assert [(one["library"], one["backward"]) for one in gemms] == [("cublas", False), *[("cublas", True)] * 2]
    assert gemms[0]["shapes"] == [[4096, 768], [768, 50257]] and gemms[0]["called_as"] == "aten::linear"
    assert {one["source"]["line"] for one in gemms} == {line_with("gpt2_step.py", "loss = model(")}
    assert all(one["via"]["file"].endswith("modeling_gpt2.py") for one in gemms)


def test_a_backward_launch_keeps_its_line_when_it_is_chosen_alone():
    (launch,) = api.analyse(report_path("torch-gpt2"), kernels="cunn_SoftMaxBackward")
    assert launch["origin"]["source"]["line"] == line_with("gpt2_step.py", "loss = model(")


def test_the_users_triton_kernel_is_theirs_and_no_trial_of_its_autotuner_was_profiled():
    _, own, compiled = (launch["origin"] for launch in api.analyse(report_path("torch-autotuning")))
    assert (own["library"], own["source"]["line"]) == ("triton", line_with("real_runs.py", "double[lambda"))
    assert (compiled["library"], compiled["fused"]) == ("inductor", ["add", "sin", "sum"])
    assert compiled["source"]["line"] == line_with("real_runs.py", "y.sin()")


@pytest.mark.parametrize(
    "fused",
    [
        "_to_copy add mean mul pow rsqrt",
        "_log_softmax _log_softmax_backward_data nll_loss_forward scalar_tensor slice view",
        "_native_batch_norm_legit_no_training convolution max_pool2d_with_indices relu",
        "constant_pad_nd embedding_dense_backward masked_fill native_layer_norm_backward",
    ],
)
def test_fused_operators_are_told_apart_though_their_names_have_underscores(fused):
    assert caller(f"triton_poi_fused_{fused.replace(' ', '_')}_12").fused == tuple(fused.split())


@pytest.mark.parametrize(
    ("files", "source", "via"),
    [
        ([f"{PACKAGES}/torch/functional.py", "/home/a/model.py", "/home/a/train.py"], "/home/a/model.py", None),
        ([f"{PACKAGES}/timm/vit.py", "/usr/lib/python3.12/contextlib.py", "a.py"], "a.py", f"{PACKAGES}/timm/vit.py"),
        (["<string>", f"/tmp/cache/ab/c{'a2' * 25}b.py", "/src/pytorch/torch/_dynamo/eval.py", "a.py"], "a.py", None),
        ([r"C:\Python\Lib\site-packages\torch\nn\x.py", r"C:\me\torch\a.py"], r"C:\me\torch\a.py", None),
        ([f"{PACKAGES}/vllm/run.py", "<frozen runpy>"], None, f"{PACKAGES}/vllm/run.py"),
    ],
)
def test_the_source_is_the_innermost_frame_of_the_users_own(files, source, via):
    found = caller(files=files)
    assert (found.source and found.source.file, found.via and found.via.file) == (source, via)


def test_a_custom_kernel_with_pytorchs_types_stays_the_users():
    assert caller("void mine<c10::Half>(at::PhiloxCudaState)", ["my::op, seq = 1, op_id = 2"]).owner is None


@pytest.mark.parametrize(
    ("name", "own", "operator"),
    [
        ("step, the first", "step, the first", None),
        ("cub::DeviceScan", "cub::DeviceScan", None),
        ("Optimizer.step#SGD.step, op_id = 7", "Optimizer.step#SGD.step", None),
        ("Torch-Compiled Region: 0/0, op_id = 7", None, None),
        ("aten::mm, seq = 3", None, "aten::mm"),
        ("MyFunction, seq = 3, op_id = 9, sizes = [[2], []], input_op_ids = [(0,-1)]", None, "MyFunction"),
    ],
)
def test_operators_are_told_from_the_users_ranges(name, own, operator):
    assert own_name(*pushed(name)) == own
    assert [found.name for found in operators(pushed(name))] == [operator] * bool(operator)


def test_the_range_around_backward_holds_what_autograds_thread_launches(sassline):
    whole = sassline("report", report_path("torch-gpt2"), "--format", "json").json["application"]
    shares = {row["path"][0]: row["time_pct"] for row in whole["ranges"] if len(row["path"]) == 1}
    assert sum(shares[name] for name in ("forward", "backward", "optimizer")) == pytest.approx(100)
    (launch,) = api.analyse(report_path("torch-gpt2"), kernels="cunn_SoftMaxBackward", nvtx_include="backward/")
    assert launch["origin"]["op"] == "aten::_log_softmax_backward_data"


@pytest.mark.parametrize(
    ("kernels", "paths"),
    [
        ({2: "at::native::gelu_backward"}, (("step",),)),
        ({2: "at::native::normalize"}, ()),
        ({2: "my_backward"}, ()),
        ({3: "at::native::normalize", 2: "at::native::gelu_backward"}, ()),
    ],
)
def test_only_autograds_thread_is_inside_anothers_range_and_only_if_its_caller_is_known(kernels, paths):
    step = tuple(pushed("step"))
    origins = [Origin("", 0, "kernel", 1, nvtx=step, thread=1)]
    origins += [
        Origin("", thread, "kernel", 1, name, name, thread=thread, elsewhere=((1, step),))
        for thread, name in kernels.items()
    ]
    assert with_callers(origins)[-1].range_paths == paths


def test_a_filter_that_matches_nothing_lists_the_users_ranges_and_no_operator(sassline):
    (said,) = sassline("report", report_path("torch-gpt2"), "--nvtx-include", "step/").errors
    assert "the ranges are forward/, backward/" in said and "aten::" not in said


def test_a_range_of_record_function_is_chosen_by_the_name_that_is_shown():
    chosen = api.analyse(report_path("torch-gpt2"), nvtx_include="optimizer/Optimizer.step#AdamW.step")
    assert {launch["origin"]["source"]["line"] for launch in chosen} == {line_with("gpt2_step.py", "optimizer.step()")}


def test_arguments_of_one_shape_are_each_named(sassline):
    screen = sassline("report", report_path("torch-development"), "--nvtx-include", "attention_float32 after").out
    assert ", ".join(["4 x 1024 x 16 x 64"] * 3) in screen
