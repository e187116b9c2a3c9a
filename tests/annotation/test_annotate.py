import errno

import ncu_report
import pytest
from typer.testing import CliRunner

from sassline.cli.main import application
from sassline.errors import UserError
from sassline.inputs import framing, kinds, schema
from sassline.inputs.reader import read_launches
from sassline.inputs.schema import RESULTS
from sassline.pack.annotation import report as annotation
from sassline.pack.annotation.schema import message_class
from tools.recorded import FIXTURES, launches, report_path

SMALL = "integer-32sms"


def annotate(*words):
    result = CliRunner().invoke(application(), ["annotate", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def entries(path):
    with path.open("rb") as file:
        stream = kinds.unpacked(file)
        framing.read_header(stream)
        return [entry for block in framing.read_blocks(stream) for entry in block.entries]


def results(path):
    return [message_class(RESULTS[e.kind][0]).FromString(e.message) for e in entries(path) if e.kind in RESULTS]


def metrics(launch, ours):
    names = [name for name in launch.action.metric_names() if name.startswith("sassline__") == ours]
    return {name: repr(launch.action.metric_by_name(name).value()) for name in names}


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    path = tmp_path_factory.mktemp("annotated") / "integer.ncu-rep"
    annotate(report_path("integer"), "-o", path)
    return path


def test_nvidias_reader_finds_our_metrics_and_findings(annotated):
    action = ncu_report.load_report(str(annotated))[0][0]
    threads, steps = 1_081_344, 2048  # integer.cu: a multiply and an add in each step of lcg32
    assert action.name() == "lcg32"
    by_pc = action.metric_by_name("sassline__integer_data_by_pc")
    counts = {by_pc.correlation_ids().as_uint64(n): by_pc.as_double(n) for n in range(by_pc.num_instances())}
    assert sum(counts.values()) == by_pc.as_double() == 2 * threads * steps
    assert all("IMAD" in action.sass_by_pc(pc) for pc, count in counts.items() if count)
    rules = {rule["rule_identifier"] for rule in action.rule_results_as_dicts()}
    assert rules > {"SasslineInteger", "SasslineOccupancy", "SasslineTensor", "SasslineBound"}


def test_everything_else_survives(annotated):
    for old, new in zip(entries(report_path("integer")), entries(annotated), strict=True):
        if old.kind not in RESULTS:
            assert new == old
            continue
        before, after = (message_class(RESULTS[old.kind][0]).FromString(entry.message) for entry in (old, new))
        for field in ("MetricResults", "Sections", "RuleResults"):
            del getattr(after, field)[len(getattr(before, field)) :]
        assert after.SerializeToString() == before.SerializeToString()
    assert metrics(list(read_launches(annotated))[-1], ours=False) == metrics(launches("integer")[-1], ours=False)


@pytest.mark.parametrize("name", ["kinds-range", "kinds-graph", "kinds-processes", "markup"])
def test_every_kind_of_result_gets_one_set_of_sections(name, tmp_path):
    target = tmp_path / "new.ncu-rep"
    annotate(report_path(name), "-o", target)
    for old, new, result in zip(launches(name), read_launches(target), results(target), strict=True):
        assert metrics(new, ours=False) == metrics(old, ours=False)
        assert "sassline__bound_header_01" in metrics(new, ours=True)
        for items in (result.Sections, result.RuleResults):
            assert [item.Identifier for item in items].count("SasslineBound") == 1


def test_names_that_a_later_block_adds_keep_their_meaning(tmp_path):
    source = FIXTURES / "reports" / "integer-basic.ncu-rep.xz"
    split = tmp_path / "split.ncu-rep"
    with source.open("rb") as file, split.open("wb") as out:
        stream, known = kinds.unpacked(file), 0
        out.write(framing.read_header(stream))
        for number, block in enumerate(framing.read_blocks(stream)):
            header, messages = block.header, [e.message for e in block.entries]
            known += len(header.StringTable.Strings)
            if [entry.kind for entry in block.entries] == [schema.KERNEL]:
                result = message_class("ProfileResult").FromString(messages[0])
                result.MetricResults.add(NameId=known, MetricValue={"Uint64Value": number})
                header.StringTable.Strings.append(f"late__{number}")
                known, messages = known + 1, [result.SerializeToString()]
            payload = b"".join(map(framing.framed, messages))
            header.PayloadSize = len(payload)
            out.write(framing.framed(header.SerializeToString()) + payload)
    annotate(split, "-o", tmp_path / "new")
    before, after = ([metrics(x, ours=False) for x in read_launches(p)] for p in (split, tmp_path / "new.ncu-rep"))
    assert after == before and any(name.startswith("late__") for name in after[-1])


def test_annotating_again_replaces_our_sections(tmp_path):
    first, second, direct = (tmp_path / f"{name}.ncu-rep" for name in ("first", "second", "direct"))
    annotate(report_path(SMALL), "-o", first, "--weights", "instructions")
    annotate(first, "-o", second)
    annotate(report_path(SMALL), "-o", direct)
    ours = [metrics(next(read_launches(path)), ours=True) for path in (first, second, direct)]
    assert ours[0] != ours[1] == ours[2]
    for again, once in zip(results(second), results(direct), strict=True):
        assert (again.Sections, again.RuleResults) == (once.Sections, once.RuleResults)
        assert len(again.MetricResults) == len(once.MetricResults)


def test_compressed_in_and_out(tmp_path):
    annotate(FIXTURES / "reports" / f"{SMALL}.ncu-rep.xz", "-o", tmp_path / "small.ncu-repz")
    annotate(report_path(SMALL), "-o", tmp_path / "plain")
    assert entries(tmp_path / "small.ncu-repz") == entries(tmp_path / "plain.ncu-rep")
    assert (tmp_path / "small.ncu-repz").stat().st_size < (tmp_path / "plain.ncu-rep").stat().st_size / 2


def test_another_file_is_replaced_only_on_request_and_the_input_never(tmp_path):
    source, target, link = report_path(SMALL), tmp_path / "precious.ncu-rep", tmp_path / "link.ncu-rep"
    original = source.read_bytes()
    target.write_bytes(b"a week of profiling")
    link.symlink_to(source)
    with pytest.raises(UserError, match="--force"):
        annotate(source, "-o", target)
    assert target.read_bytes() == b"a week of profiling"
    for same in (source, link, source.with_suffix("")):
        with pytest.raises(UserError, match="is the input"):
            annotate(source, "-o", same, "--force")
    annotate(source, "-o", target, "--force")
    annotate(source, "-o", target)
    assert source.read_bytes() == original and target.stat().st_size > len(original)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) * 3 // 4], "truncated"),
        (lambda data: b"", "empty"),
        (lambda data: b"PK" + data, "neither an ncu report"),
    ],
)
def test_a_bad_report_writes_nothing(tmp_path, spoil, cause):
    source = tmp_path / "bad.ncu-rep"
    source.write_bytes(spoil(report_path("integer-basic").read_bytes()))
    with pytest.raises(UserError, match=cause):
        annotate(source, "-o", tmp_path / "new")
    assert list(tmp_path.iterdir()) == [source]


def test_a_failure_partway_leaves_no_partial_file(tmp_path, monkeypatch):
    def pieces(*_):
        yield b"NVR\0"
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(annotation, "_pieces", pieces)
    with pytest.raises(UserError, match="No space left"):
        annotate(report_path(SMALL), "-o", tmp_path / "new")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("old_mode", [None, 0o644])
def test_the_copy_is_as_private_as_the_report(tmp_path, old_mode):
    source, target = tmp_path / "private.ncu-rep", tmp_path / "new.ncu-rep"
    source.write_bytes(report_path("markup").read_bytes())
    source.chmod(0o600)
    if old_mode:
        target.touch(old_mode)
    annotate(source, "-o", target, "--force")
    assert target.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(UserError, match=r"nowhere.*No such file"):
        annotate(report_path(SMALL), "-o", tmp_path / "nowhere" / "new")
