"""`api.profile`. Profiling needs a GPU, so a script gives a recorded report in ncu's place."""

import os
import signal

import pytest
import pyzstd

from sassline import api
from tools import toolchain
from tools.recorded import report_path

pytestmark = pytest.mark.tools
RECORD = f'cp {report_path("top-first")} "$report"'


@pytest.fixture
def ncu(home, tmp_path):
    def with_script(script):
        (path := tmp_path / "ncu").write_text(f"""#!/bin/sh
case "$*" in *--list-*|--version) exec {toolchain.ncu("2023.2")} "$@";; esac
printf '%s\\n' "$@" > {tmp_path}/words
for word; do
  case "$last" in --export) report=${{word%.ncu-rep}}.ncu-rep;; --log-file) log=$word;; esac; last=$word
done
{script}
""")
        path.chmod(0o755)
        return path

    return with_script


@pytest.mark.parametrize("top", [None, 90])
def test_it_gives_the_launches_and_keeps_the_report(ncu, tmp_path, top):
    launches = api.profile("./app 'a b'", output=tmp_path / "50%", options="--clock none", top=top, ncu=ncu(RECORD))
    assert [launch["name"] for launch in launches] == ["tick", "mix", "mix", "stream", "mix", "mix"] * 3
    assert launches == api.analyse(tmp_path / "50%.ncu-rep")
    assert (tmp_path / "words").read_text().endswith("--clock-control\nnone\n./app\na b\n")


def test_a_report_is_compressed_if_its_name_says_so(ncu, tmp_path):
    launches = api.profile("./app", output=(saved := tmp_path / "app.ncu-repz"), ncu=ncu(RECORD))
    assert len(launches) == 18 and pyzstd.decompress(saved.read_bytes()) == report_path("top-first").read_bytes()


def test_an_output_that_cannot_be_replaced_is_refused_before_the_program_runs(ncu, tmp_path, monkeypatch):
    (old := tmp_path / "old.ncu-rep").write_text("old")
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path)  # root may write to any folder
    with pytest.raises(api.UserError, match="read-only"):
        api.profile("./app", output=old, overwrite=True, ncu=ncu(RECORD))
    assert not (tmp_path / "words").exists()


def test_a_known_failure_is_raised_with_its_advice_and_an_old_report_stays(ncu, tmp_path):
    (old := tmp_path / "old.ncu-rep").write_text("old")
    denied = ncu('echo "==ERROR== ERR_NVGPUCTRPERM" > "$log"; exit 1')
    with pytest.raises(api.UserError, match="overwrite=True"):
        api.profile(["./app"], output=old, ncu=denied)
    with pytest.raises(api.UserError, match="run as root"):
        api.profile(["./app"], output=old, overwrite=True, ncu=denied)
    with pytest.raises(api.UserError, match="no kernel was profiled"):
        api.profile(["./app"], output=old, overwrite=True, ncu=ncu("exit 0"))
    assert old.read_text() == "old"


def test_a_program_that_fails_raises_and_keeps_what_was_measured(ncu, tmp_path):
    with pytest.raises(api.UserError, match="ended with 3; what was measured is in"):
        api.profile(["./app"], output=tmp_path / "part", ncu=ncu(f"{RECORD}; exit 3"))
    assert len(api.analyse(tmp_path / "part")) == 18


def test_ctrl_c_stops_the_calling_script_once_the_report_is_saved(ncu, tmp_path):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            api.profile(["./app"], output=tmp_path / "part", ncu=ncu(f"kill -INT {os.getpid()}; {RECORD}"))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(api.analyse(tmp_path / "part")) == 18
