import hashlib
import itertools
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from sassline.errors import UserError
from sassline.ncu import folder, pack
from sassline_core.base.settings import FILE_NAME, Settings, decode, encode

OLD = {"sassline_core.zip": b"old core", "sassline_a.py": b"old a", "SasslineGone.section": b"old"}
NEW = {"sassline_core.zip": b"new core", "sassline_a.py": b"new a", "sassline_b.py": b"new b"}


def held_by(place):
    return {path.name: path.read_bytes() for path in place.iterdir() if path.name != folder.MANIFEST}


def test_upgrade_drops_old_files_and_keeps_those_of_others(tmp_path):
    folder.write(tmp_path, OLD)
    (tmp_path / "Mine.section").write_bytes(b"mine")
    folder.write(tmp_path, NEW)
    assert held_by(tmp_path) == {**NEW, "Mine.section": b"mine"}
    assert folder.remove(tmp_path) == {"Mine.section": "sassline did not write"}


def test_a_file_of_the_same_name_that_it_did_not_write_is_not_replaced(tmp_path):
    (tmp_path / "sassline_a.py").write_bytes(b"mine")
    with pytest.raises(UserError, match="did not write"):
        folder.write(tmp_path, NEW)
    assert held_by(tmp_path) == {"sassline_a.py": b"mine"}


def test_a_manifest_cannot_name_files_outside_its_folder(tmp_path):
    outside = tmp_path / "thesis.tex"
    outside.touch()
    folder.write(tmp_path / "pack", OLD)
    with open(tmp_path / "pack" / folder.MANIFEST, "a") as manifest:
        manifest.write("".join(f"{hashlib.sha256().hexdigest()}  {name}\n" for name in ("../thesis.tex", outside)))
    assert folder.remove(tmp_path / "pack") == {}
    assert list(tmp_path.iterdir()) == [outside]


@pytest.mark.parametrize("name", OLD)
def test_an_edited_file_is_neither_replaced_nor_removed(tmp_path, name):
    folder.write(tmp_path, OLD)
    (tmp_path / name).write_bytes(b"edited")
    with pytest.raises(UserError, match=f"{name} in .*, which you have edited"):
        folder.write(tmp_path, NEW)
    assert held_by(tmp_path) == {**OLD, name: b"edited"}
    assert folder.remove(tmp_path) == {name: "you have edited"}
    assert held_by(tmp_path) == {name: b"edited"}


def test_a_file_that_became_a_link_is_the_users(tmp_path):
    folder.write(tmp_path / "pack", OLD)
    (tmp_path / "pack/sassline_a.py").rename(tmp_path / "mine.py")
    (tmp_path / "pack/sassline_a.py").symlink_to(tmp_path / "mine.py")
    with pytest.raises(UserError, match="edited"):
        folder.write(tmp_path / "pack", NEW)


def test_a_calibration_changes_the_settings_alone_and_hides_no_edit(tmp_path):
    folder.write(tmp_path, {**OLD, FILE_NAME: encode(Settings("mine")).encode()})
    (tmp_path / "sassline_a.py").write_bytes(b"edited")
    folder.recalibrate(tmp_path, {"Some GPU/alu": 61.5})
    assert decode((tmp_path / FILE_NAME).read_text()) == Settings("mine", calibration={"Some GPU/alu": 61.5})
    assert folder.remove(tmp_path) == {"sassline_a.py": "you have edited"}


def failing_at(monkeypatch, step, error):
    steps = itertools.count()

    def wrap(operation):
        def wrapped(*arguments, **options):
            if next(steps) == step:
                raise error
            return operation(*arguments, **options)

        return wrapped

    for name in ("chmod", "replace"):
        monkeypatch.setattr(Path, name, wrap(getattr(Path, name)))


@pytest.mark.parametrize("step", range(9))
def test_an_interrupted_upgrade_leaves_whole_files_that_can_all_be_removed(tmp_path, monkeypatch, step):
    folder.write(tmp_path, OLD)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        failing_at(patch, step, KeyboardInterrupt())
        folder.write(tmp_path, NEW)
    held = held_by(tmp_path)
    assert held.keys() >= OLD.keys() or held.keys() >= NEW.keys()
    assert all(data in (OLD.get(name), NEW.get(name)) for name, data in held.items())
    assert folder.remove(tmp_path) == {}


@pytest.mark.parametrize("too_large", NEW)
def test_a_write_that_fails_leaves_the_old_pack(tmp_path, too_large):
    folder.write(tmp_path, OLD)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(UserError, match="File too large"):
            folder.write(tmp_path, {**NEW, too_large: bytes(2 << 20)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert held_by(tmp_path) == OLD


def test_the_archived_core_reads_the_settings_beside_it(tmp_path, home):
    settings = Settings("mine", {"popcount": 4.0}, {"address": "data"}, {"Some GPU/alu": 61.5})
    folder.write(tmp_path / "pack", pack.contents(None, settings))
    code = "import sys; sys.path[0] = sys.argv[1]; from sassline_core.base.settings import *; print(of_pack())"
    said = subprocess.check_output([sys.executable, "-S", "-c", code, tmp_path / "pack/sassline_core.zip"], text=True)
    assert said.strip() == repr(settings)


def test_pack_for_an_old_ncu_has_only_what_it_can_load(sassline, tmp_path):
    assert sassline("pack", tmp_path / "old", "--ncu-version", "2023.2.2").returncode == 0
    text = "".join(path.read_text() for path in (tmp_path / "old").glob("*.section"))
    assert text.count("\nIdentifier:") >= 4
    assert "SourceMetrics" not in text and "CC_1" not in text


@pytest.mark.parametrize("words", [["--ncu-version", "latest"], ["--ncu-version", "2022.4"]])
def test_pack_refuses_a_version_that_it_does_not_support(sassline, tmp_path, words):
    done = sassline("pack", tmp_path / "pack", *words)
    assert (done.returncode, "from 2023.2 on" in done.stderr) == (2, True)
    assert not (tmp_path / "pack").exists()


def test_pack_onto_a_file_says_why_not(sassline, tmp_path):
    (tmp_path / "file").write_text("mine")
    done = sassline("pack", tmp_path / "file")
    assert done.stderr == f"sassline: cannot write {tmp_path / 'file'}: File exists\n"


@pytest.mark.parametrize(("version", "named"), [(None, 0), ((2023, 2), 0), ((2024, 3), 1)])
def test_only_an_ncu_that_can_read_it_is_told_the_default_page(version, named):
    assert pack.files_for(version)["SasslineInteger.section"].text.count("SetDefault") == named
