"""Finding GPU code and naming kernels, which needs none of NVIDIA's programs."""

import gzip
import shutil
import struct
import tarfile

import pytest

from sassline.cli.output import check_target
from sassline.inputs.binaries import programs, symbols
from sassline.inputs.binaries.cubin import Cubin, Damaged
from sassline.inputs.binaries.search import is_compiled, search
from sassline.inputs.binaries.targets import Target
from tools.recorded import FIXTURES, report_path


def fatbin(size):
    return struct.pack("<IHHQHH", 0xBA55ED50, 1, 16, size, 2, 0x101).ljust(16 + size, b"\0")


@pytest.fixture
def cache(tmp_path):
    with tarfile.open(FIXTURES / "reports" / "triton-cache.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "cache"


def test_each_fat_binary_of_a_library_is_found_and_a_mention_of_the_magic_is_not(tmp_path):
    mention = fatbin(0)[:8] + b"\xff" * 24
    (library := tmp_path / "lib.so").write_bytes(b"\x7fELF".ljust(64, b"\0") + mention + fatbin(80) + fatbin(160))
    assert [(found.start, found.size) for found in search(library).containers] == [(96, 96), (192, 176)]


def test_a_folder_gives_each_cubin_once_and_not_its_ptx(cache):
    cubin = next(cache.glob("*/product.cubin"))
    cubin.with_name("zz.cubin").symlink_to(cubin)
    assert sorted(found.path.name for found in search(cache).containers) == ["hash_words.cubin", "product.cubin"]


def test_a_folder_leaves_out_no_code_in_silence(tmp_path):
    folder, elsewhere = tmp_path / "build", tmp_path / "elsewhere"
    for path in (folder, elsewhere, tmp_path / "objects"):
        path.mkdir()
    (elsewhere / "linked.fatbin").write_bytes(fatbin(80))
    (elsewhere / "back").symlink_to(folder)
    (folder / "link").symlink_to(elsewhere)
    (tmp_path / "objects" / "member.o").write_bytes(fatbin(80))
    names = b"../objects/member.o/\ngone.o/\n"
    (folder / "thin.a").write_bytes(b"!<thin>\n" + b"//".ljust(48) + b"%-10d`\n" % len(names) + names)
    (folder / "empty.cubin").touch()
    (folder / "notes.txt").write_text("not code")
    found, problems = search(folder).containers, search(folder).problems
    assert [container.path.name for container in found] == ["linked.fatbin", "member.o"]
    assert len(problems) == 2 and "empty.cubin" in problems[0] and "gone.o" in problems[1]


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"
ARCHIVE = b"!<arch>\n" + b"k.o/".ljust(48) + b"%-10d`\n" % 160 + b"\x7fELF".ljust(64, b"\0") + fatbin(80)


@pytest.mark.parametrize(
    ("name", "contents", "said"),
    [
        ("libk.so", b"", "empty"),
        ("libk.so.1.2", b"", "empty"),
        ("app", b"", "empty"),
        ("libk.so", LFS_POINTER, "git lfs pull"),
        ("kernels.bin", LFS_POINTER, "git lfs pull"),
        ("libk.so", None, "links to gone"),
        ("app", None, "links to gone"),
        ("k-1.0-py3-none-any.whl", b"PK\x03\x04", "unzip"),
        ("k.cubin.gz", gzip.compress(b"\x7fELF"), "unpack"),
        ("libk.deb", b"!<arch>\ndebian-binary", "unpack"),
        ("libk.a", ARCHIVE[:100], "cut short"),
        ("k.dll", b"text", "no GPU code"),
    ],
)
def test_whatever_may_be_code_in_a_folder_is_named(sassline, tmp_path, name, contents, said):
    path = tmp_path / name
    if contents is None:
        path.symlink_to("gone")
    else:
        path.write_bytes(contents)
        path.chmod(0o755)
    (problem,) = search(tmp_path).problems
    assert str(path) in problem and said in problem
    assert sassline("check", tmp_path, "--no-spills").code == 2


def test_the_other_files_of_a_build_are_passed_over(tmp_path):
    for name, contents in {".gitkeep": b"", "lock": b"", "__init__.py": b"", "k.cu": b"//", "libk.a": ARCHIVE}.items():
        (tmp_path / name).write_bytes(contents)
    shutil.copy(FIXTURES / "reports" / "nvtx.ncu-rep.xz", tmp_path)
    found = search(tmp_path)
    assert ([container.path.name for container in found.containers], found.problems) == (["libk.a"], [])


@pytest.mark.parametrize("words", [("inspect",), ("check", "--no-spills"), ("diff", "."), ("report",)])
@pytest.mark.parametrize("victim", ["product.cubin", "product.json", "linked.o"])
def test_no_input_in_a_folder_is_written_over(sassline, cache, monkeypatch, words, victim):
    """One of them is Triton's note of the shared memory, and one is only linked into the folder."""
    monkeypatch.chdir(cache)
    (outside := cache.parent / "linked.o").write_bytes(fatbin(80))
    (cache / "link.o").symlink_to(outside)
    target = next(cache.glob(f"*/{victim}"), outside)
    before = target.read_bytes()
    run = sassline(*words, ".", "--format", "json", "-o", target)
    assert (run.code, target.read_bytes()) == (2, before) and "which is an input" in run.errors[0]


def test_an_earlier_result_in_the_folder_may_be_replaced(cache):
    (result := cache / "result.json").write_text("{}")
    assert check_target(result, [cache]) is None


@pytest.mark.parametrize(
    ("code", "gpus"),
    [
        ("sm_70", [70, 75]),
        ("sm_80", [80, 86, 89]),
        ("sm_86", [86, 89]),
        ("sm_87", [87]),
        ("sm_100", [100, 103]),
        ("sm_100f", [100, 103]),
        ("sm_100a", [100]),
        ("sm_120", [120, 121]),
        ("compute_89", [89, 90, 100, 103, 110, 120, 121]),
        ("compute_90a", [90]),
        ("compute_100f", [100, 103]),
        ("compute_103f", [103]),
    ],
)
def test_code_loads_where_the_programming_guide_says(code, gpus):
    every = (70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121)
    assert [cc for cc in every if Target.named(code).loads_on(cc, code.startswith("compute"))] == gpus


def test_a_cubin_declares_the_block_that_triton_launches(cache):
    (kernel,) = Cubin(next(cache.glob("*/product.cubin")).read_bytes()).kernels
    assert (kernel.symbol, kernel.threads, kernel.static_shared(90), kernel.local_bytes) == ("product", 128, 0, 0)


@pytest.mark.parametrize("length", [20, 64, 3000])
def test_a_cubin_cut_short_is_refused(cache, length):
    with pytest.raises(Damaged):
        Cubin(next(cache.glob("*/product.cubin")).read_bytes()[:length])


@pytest.mark.parametrize(
    ("contents", "said"),
    [
        (b"", "empty"),
        (b"PK\x03\x04", "zip archive"),
        (b"\x7fELF\x02\x01".ljust(64, b"\x01"), "cut"),
        (b"int main() {}", "no GPU code"),
        (b"\x7fELF" * 9, "no GPU code"),
        (fatbin(99)[:70], "cut"),
    ],
)
def test_a_file_without_readable_code_is_named(sassline, tmp_path, contents, said):
    (path := tmp_path / "file").write_bytes(contents)
    run = sassline("inspect", path)
    assert run.code == 2 and str(path) in run.errors[0] and said in run.errors[0]


def test_a_report_is_sent_to_its_own_command(sassline):
    assert not is_compiled(report_path("integer"))
    assert "sassline report" in sassline("inspect", report_path("integer")).errors[0]


def test_one_line_says_how_to_get_the_programs(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(programs.sys, "path", [])
    with pytest.raises(programs.UserError, match="pip install nvidia-cuda-cuobjdump"):
        programs.require()


def test_the_programs_of_the_wheels_come_after_those_on_the_path(tmp_path, monkeypatch):
    found = [tmp_path / "toolkit" / "nvdisasm", tmp_path / "nvidia" / "cu13" / "bin" / "nvdisasm"]
    for path in found:
        path.parent.mkdir(parents=True)
        path.touch(mode=0o755)
    monkeypatch.setenv("PATH", str(found[0].parent))
    monkeypatch.setattr(programs.sys, "path", [str(tmp_path)])
    assert programs.copies("nvdisasm") == list(map(str, found))


@pytest.mark.parametrize("option", [("--target", "hopper"), ("--threads", "2000"), ("--shared", "lots")])
def test_a_bad_option_is_refused_before_any_work(sassline, cache, option):
    run = sassline("inspect", cache, *option)
    assert run.code == 2 and option[0] in run.errors[0]


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("plain", "plain"),
        ("_Z4copyPf", "copy"),
        ("_Z4copy6Params", "copy"),
        ("_ZL6hiddenPi", "hidden"),
        ("_ZN2at6native12_GLOBAL__N_16kernelIfLi4EEEvPT_", "kernel"),
        ("_ZN5tilesL3sumE3Arg", "sum"),
        ("__nv_static_25__0a1b2c3d_4_a_cu_1f2e3d4c__Z6hiddenPi", "hidden"),
    ],
)
def test_function_names(symbol, name):
    assert symbols.function_name(symbol) == name


def test_reports_and_compiled_code_are_not_mixed(sassline, cache):
    report = report_path("integer")
    for words in (
        ("diff", cache, report),
        ("check", report, "--no-spills"),
        ("diff", report, report, "--target", "90"),
    ):
        run = sassline(*words)
        assert run.code == 2 and "compiled code" in run.errors[0]
