"""A saved JSON that was damaged is refused, or is read with the damaged part unknown."""

import json

import pytest

from sassline import api
from sassline.compare.checks import check, requirements
from sassline.compare.checks.slowdown import Limit
from sassline.compare.diff import difference
from sassline.compare.loading import Loaded
from sassline.compare.saved_json import read_json
from sassline.errors import UserError
from sassline.inputs.selection import Selection
from sassline.render.difference import parts
from sassline.run.decoding import decode
from sassline.run.packed import PackedLaunch
from tools.recorded import report_path

ABSENT = object()
OF_WHOLE = [requirements.no_cause_in_caller("any")]
REQUIRED = [
    *map(requirements.tensor_cores, ("any", "fp16:fp32", "int4")),
    *map(requirements.no_cause, ("any", "tail")),
    requirements.NO_EMULATION,
    requirements.least_occupancy(5),
    requirements.least_roof(5),
    requirements.most_time("1s"),
]


@pytest.fixture(scope="module")
def text():
    """Of a launch with every part: advice, an emulated MMA, a range and a gap."""
    (launch,) = api.analyse(report_path("demo-before"))
    mma = next(one["mma"] for one in api.analyse(report_path("mma")) if one["mma"]["emulated"])
    gap = {"analysis": "verdict", "reason": "no samples", "collect_with": None}
    launch["verdict"]["unchecked"] = ["tail"]
    return json.dumps(launch | {"mma": mma, "nvtx": [{"domain": None, "name": "a", "nested": True}], "missing": [gap]})


def paths(value, path=()):
    """With the first item of each list, and the first of an object's fields that no code names."""
    named_fields = len(path) < 2 or isinstance(path[-1], int) or path[-1] == "source"
    keys = list(value)[: None if named_fields else 1] if isinstance(value, dict) else []
    for key in [0] if isinstance(value, list) and value else keys:
        yield (*path, key)
        yield from paths(value[key], (*path, key))


def damaged(text, path, value):
    holder = launch = json.loads(text)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    if value is ABSENT:
        del holder[path[-1]]
    return json.dumps([launch])


@pytest.mark.parametrize("value", [ABSENT, None, "", "x", 10**400, [[]], {"x": 1}], ids=lambda value: str(value)[:7])
def test_no_damage_gives_a_traceback(text, tmp_path, value):
    whole, file, refused = [PackedLaunch.of(decode(json.loads(text)))], tmp_path / "saved.json", 0
    for path in paths(json.loads(text)):
        file.write_text(damaged(text, path, value))
        try:
            launches, _ = read_json(file)
        except UserError:
            refused += 1
            continue
        assert check(Loaded(launches), REQUIRED, OF_WHOLE, Loaded(whole), Limit(5), Selection()).checks
        for sides in ((whole, launches), (launches, whole)):
            assert list(parts(difference(*sides, 2, {}), 2))
    assert refused


def test_whole_numbers_with_a_point_are_the_same_numbers(sassline, text, tmp_path):
    (plain := tmp_path / "plain.json").write_text(f"[{text}]")
    (pointed := tmp_path / "pointed.json").write_text(json.dumps([json.loads(text, parse_int=float)]))
    assert sassline("diff", plain, pointed).out.startswith("Nothing moved")


@pytest.mark.parametrize(
    "path",
    ["seconds", "grid", "integer.ops.data.int32", "occupancy.achieved_pct", "mma.tensor_cores", "bound.loads_pct.dram"],
)
def test_no_compared_figure_may_be_of_another_type(sassline, text, tmp_path, path):
    (file := tmp_path / "saved.json").write_text(damaged(text, path.split("."), "7"))
    for words in (("diff", file, file), ("check", file, "--no-emulation")):
        run = sassline(*words)
        assert (run.code, run.out, len(run.errors)) == (2, "", 1) and f"bad `{path}`" in run.errors[0]
