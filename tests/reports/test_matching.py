"""Which kernel is which, in the spellings of ncu's reports and exports and of the GNU demangler."""

from typing import NamedTuple

import pytest

from sassline import api
from sassline.compare.matching import full_name, instance, match
from tools.recorded import report_path


class Kernel(NamedTuple):
    name: str
    demangled_name: str | None
    mangled_name: str | None = None


def matched(before, after):
    old, new = ([Kernel("k", f"void {name}") for name in side] for side in (before, after))
    return sorted((old.index(one), new.index(other)) for (one,), (other,) in match(old, new, {}).matches)


LAMBDA = "k<at::f(at::It &)::[lambda() (instance {0})]::operator ()() const::[lambda(float) (instance 1)]>(T1)"
GNU_LAMBDA = "k<at::f(at::It&)::{{lambda()#{0}}}::operator()() const::{{lambda(float)#1}}>(int)"


@pytest.mark.parametrize(
    ("before", "after", "values"),
    [
        ("k<{}>(float *)", "k<{}>(float *, int)", (64, 128)),
        ("k<{}>(float *)", "k<{}>(double *)", (64, 128)),
        ("k<{}>(float *)", "k<{}, 64>(float *)", (64, 128)),
        ("k<{}>(float *)", "k<half, {}>(float *, int)", (64, 128)),
        ("k<{}, 1>()", "k<{}>()", (64, 128)),
        ("k<Tile<(int){}, (int)8>>(T1)", "k<Tile<{}, 8> >(Tile<4, 8>)", (4, -4)),
        ("k<(unsigned long){}>()", "k<{}ul>()", (4, 8)),
        ("k<(A<int>::Mode){}>()", "k<{}>()", (0, 1)),
        ("k<const {} *>()", "k<{} const*>()", ("int", "float")),
        ("a::b::k<a::b::{}>()", "k<b::{}>()", ("Row", "Column")),
        ("<unnamed>::k<<unnamed>::{}>()", "(anonymous namespace)::k<(anonymous namespace)::{}>()", ("A", "B")),
        ("{}::k(int)", "{}::k(long)", ("a", "b")),
        ("k({} *)", "k({} *, int)", ("int", "float")),
        ("k<void f<{}>(T1)::[lambda() (instance 1)]>()", "k<f<{}>(int)::{{lambda()#1}}>()", ("int", "long")),
        (LAMBDA, GNU_LAMBDA, (1, 2)),
    ],
)
def test_instances_stay_apart_however_they_are_spelled(before, after, values):
    assert matched(map(before.format, values), map(after.format, reversed(values))) == [(0, 1), (1, 0)]


def test_a_bool_has_three_spellings():
    for spelled in (["k<true>()", "k<false>()"], ["k<1>()", "k<0>()"]):
        assert matched(["k<(bool)0>()", "k<(bool)1>()"], spelled) == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["k<1>()", "k<2>()"], ["k<3>()", "k<4>()"]),
        (["k<1>()"], ["k<1, 2>()", "k<1, 3>()"]),
        (["k"], ["k<1>()", "k<2>()"]),
    ],
)
def test_what_could_be_either_of_two_is_left_over(before, after):
    assert matched(before, after) == []


@pytest.mark.parametrize("report", ["libraries", "kinds-variety", "application"])
def test_a_mangled_name_is_the_instance_that_ncu_prints(report):
    for launch in api.analyse(report_path(report)):
        printed = Kernel(launch["name"], launch["demangled_name"])
        mangled = Kernel(launch["name"], None, launch["mangled_name"])
        assert instance(full_name(printed)) == instance(full_name(mangled))
