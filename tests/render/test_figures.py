"""The figures that `--figure` picks, read back from their SVG."""

import functools
import itertools
import math
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sassline.render.drawing.chart import Axis, Chart, Entry, Key, Line, Point, Style
from sassline.render.drawing.draw import draw
from sassline.render.drawing.files import figure
from sassline.render.drawing.shapes import Text
from sassline.render.formats import Figure
from sassline.render.overviews.choice import chosen
from sassline.run.results import analyse_launch
from tools.recorded import launches, report_path


@functools.cache
def kernels(report):
    return [analyse_launch(launch) for launch in launches(report)]


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "Integer roofline on NVIDIA H100 80GB HBM3, DRAM traffic"),
        (["--figure", "roofline", "--level", "l2"], "Roofline on NVIDIA H100 80GB HBM3, L2 traffic"),
        (["--figure", "occupancy"], "Warp slots [%]"),
        (["--figure", "occupancy", "-k", "mix"], "= Achieved"),
        (["--figure", "sms"], "Time over that on all SMs"),
    ],
)
def test_the_option_picks_the_figure(sassline, options, expected):
    assert expected in texts(sassline("report", report_path("kinds-application"), "--format", "svg", *options).out)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "svg", "--figure", "roofline"], "no launch has a point on the roofline"),
        (["--format", "svg", "--figure", "sms", "--level", "l2"], "--level is for a roofline"),
        (["--format", "json", "--figure", "sms"], "--figure needs --format svg"),
    ],
)
def test_a_figure_that_cannot_be_drawn_names_the_cause(sassline, options, cause):
    run = sassline("report", report_path("integer-basic"), *options)
    assert run.code == 2 and cause in run.errors[0] and not run.out


def test_a_summary_has_one_integer_point_for_each_kernel():
    repeated = kernels("integer")[:2] * 3
    assert [len(chosen(repeated, None, None, summary).points) for summary in (False, True)] == [6, 2]


def test_dgemm_sits_under_the_roof_whose_marker_it_has():
    chart = chosen(kernels("libraries"), Figure.ROOFLINE, None)
    (point,) = (point for point in chart.points if "f64" in point.tip)
    (roof,) = (key for key in chart.keys if key.style == point.style)
    assert roof.text.startswith("tensor FP64") and point.spot[1] / roof.y == pytest.approx(0.92, abs=0.01)
    assert any("f64" in entry.text and entry.note.endswith("92%") for entry in chart.legend)


def test_floating_point_roofs_are_in_flop_and_integer_ones_in_ops():
    chart = chosen(kernels("libraries") + kernels("integer")[:1], Figure.ROOFLINE, None)
    roofs = dict(key.text.split(": ") for key in chart.keys)
    assert roofs["FP32"].endswith("TFLOP/s") and roofs["tensor FP8 QGMMA"].endswith("PFLOP/s")
    assert roofs["INT32"].endswith("Top/s") and roofs["tensor INT8 IMMA"].endswith("Pop/s")


def test_a_widths_roof_is_its_own_whatever_else_its_kernels_ran():
    roofs = {key.text.partition(":")[0]: key.y for key in chosen(kernels("integer"), Figure.ROOFLINE, None).keys}
    assert roofs["INT64"] == pytest.approx(roofs["INT32"] / 2, rel=0.03)


def test_a_kernels_area_is_the_time_of_all_its_launches():
    one, other = kernels("integer")[:2]
    first, second = chosen([one, *[other] * 3], Figure.ROOFLINE, None).points
    assert (first.size / second.size) ** 2 == pytest.approx(3 * other.seconds / one.seconds)


@pytest.mark.parametrize("name", [Figure.ROOFLINE, Figure.INTEGER, Figure.SMS])
def test_series_differ_in_more_than_colour(name):
    chart = chosen(kernels("everyday-h100"), name, None)
    styles = {point.style for point in chart.points}
    assert len({style.marker for style in styles}) == len(styles) > 1


@pytest.mark.parametrize("name", list(Figure))
def test_one_kernel_on_two_gpus_is_told_apart(name):
    here = kernels("integer")[0]
    there = replace(here, device="NVIDIA H200")
    words = " ".join(texts(figure(chosen([here, there], name, None), "svg")))
    assert "lcg32 on H200" in words and "lcg32 on H100" in words


def test_the_pieces_of_each_kernels_waterfall_fill_its_bar():
    chart = chosen(kernels("occupancy"), Figure.OCCUPANCY, None)
    for row in chart.y.ticks:
        assert math.fsum(bar.end - bar.start for bar in chart.bars if bar.row == row) == pytest.approx(100)
    assert "tail" in {bar.words for bar in chart.bars}


@pytest.mark.parametrize("name", list(Figure))
def test_a_hundred_kernels_with_hostile_names_stay_text_and_inside_the_figure(name):
    many = [
        replace(kernel, name=f"$x$ <b>&\x1b{'long_' * 30}{number}", demangled_name=None)
        for number, kernel in zip(range(100), itertools.cycle(kernels("integer")))
    ]
    chart = chosen(many, name, None)
    assert any(r"$x$ <b>&\x1b" in text for text in texts(figure(chart, "svg")) if text)
    for width in (330, 504):
        _, (left, _, right, _), shapes = draw(chart, width, 200)
        upright = [shape.box for shape in shapes if isinstance(shape, Text) and not shape.degrees]
        assert all(left <= box[0] and box[2] <= right for box in upright)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=12))
def test_no_two_words_overlap(spots):
    points = [Point(spot, label=f"kernel {number}") for number, spot in enumerate(spots)]
    keys = [Key(y, f"roof {number}", Style()) for number, (_, y) in enumerate(spots)]
    chart = Chart("", Axis.linear("x", 1), Axis.linear("", 1), points=points, keys=keys, legend=[Entry("a", note="b")])
    boxes = [shape.box for shape in draw(chart, 400, 200).shapes if isinstance(shape, Text) and shape.words]
    for one, other in itertools.combinations(boxes, 2):
        assert not (one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3])


def test_a_kernel_with_two_kinds_of_work_is_listed_with_all_its_time():
    by_name = {kernel.name: kernel for kernel in kernels("integer")}
    name = "a_name_too_long_to_stand_by_its_point"
    both = [replace(kernel, name=name, demangled_name=name) for kernel in (by_name["lcg32"], by_name["saxpy"])]
    chart = chosen(both, Figure.ROOFLINE, None)
    assert len(chart.points) == 2 and chart.legend[0].note.startswith("274 us")  # 135 us and 139 us


def test_a_label_keeps_off_a_line_that_its_point_lies_on():
    roof = Line([(0, 0.5), (1, 0.5)], note="roof")
    chart = Chart("", Axis.linear("", 1), Axis.linear("", 1), [roof], [Point((0.06, 0.5), label="kernel")])
    words = {shape.words: shape.box for shape in draw(chart, 400, 200).shapes if isinstance(shape, Text)}
    assert not any(words[each][1] < 100 < words[each][3] for each in ("kernel", "roof"))


def test_a_label_without_room_joins_the_legend():
    points = [Point((0.5, 0.5), Style.nth(number), f"kernel number {number}") for number in range(30)]
    shapes = draw(Chart("", Axis.linear("", 1), Axis.linear("", 1), points=points), 200, 60).shapes
    assert {point.label for point in points} <= {shape.words for shape in shapes if isinstance(shape, Text)}
