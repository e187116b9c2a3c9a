"""Runs ncu with the pack, leaving nothing installed."""

import os
import signal
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from sassline import files, signals
from sassline.errors import UserError
from sassline.ncu import arguments, failures, log, pack
from sassline.ncu import folder as pack_folder
from sassline.ncu.arguments import Command, Option
from sassline.ncu.find import Ncu, folder_options
from sassline_core.base.errors import SET
from sassline_core.base.settings import ENVIRONMENT_VARIABLE, Settings, encode

_CHOOSE_METRICS = {"--set", "--section", "--metrics"}
_LONGEST_OPTION = 4000
_SECONDS_FOR_LAST_WORDS = 1


@dataclass
class Profiler:
    version: tuple[int, ...]
    command: Sequence[str]
    environment: Mapping[str, str]
    scratch: Path
    """A folder that goes when the profiler does."""
    log_target: BinaryIO | None = None
    """Takes what ncu prints, in all its runs. With None, ncu prints by itself and unread."""
    given: Collection[str] = ()
    """The names of the user's options."""
    interruption: int = 0
    """The exit code for a signal that came during `deferring_signals`."""
    advice: str | None = None
    """What to do about the first run that failed in a known way."""
    lost_output: bool = False
    _process: subprocess.Popen[bytes] | None = None

    def deferring_signals(self) -> AbstractContextManager[None]:
        """Within this a signal ends only ncu, which still has a report to write, and needs the pack."""

        def interrupted(number: int, _: object) -> None:
            self.interruption = 128 + number
            if self._process and number != signal.SIGINT:  # the terminal sends that to ncu too
                self._process.terminate()

        return signals.handled_by(interrupted)

    def run(self, options: Sequence[Option], program: Sequence[str]) -> int:
        """Gives ncu's exit code."""
        if not self.log_target:
            return self._wait_for(options, program)
        relay = log.Relay(path := self.scratch / "log", self.log_target)
        relay.start()
        try:
            others = (option for option in options if option[0] != "--log-file")
            code = self._wait_for([("--log-file", str(path)), *others], program)
        finally:
            relay.ended.set()
        relay.join(_SECONDS_FOR_LAST_WORDS)
        while relay.is_alive() and not self.interruption:
            relay.join(log.POLL_SECONDS)
        if self.interruption:
            return code
        self.advice = self.advice or failures.advice(path.read_text(errors="replace"), self.given)
        if relay.failure:
            self.lost_output = True
            self.advice = self.advice or f"cannot write ncu's output: {relay.failure.strerror}"
        return code

    def _wait_for(self, options: Sequence[Option], program: Sequence[str]) -> int:
        words = [*self.command, *(word for option in options for word in self._words(option)), *program]
        with subprocess.Popen(words, env=self.environment) as self._process:
            code = self._process.wait()
        return 128 - code if code < 0 else code

    def _words(self, option: Option) -> list[str]:
        """A list of kernels or metrics can be too long for a command line, and then goes in a response file."""
        line = " ".join(words := arguments.as_words([option]))
        if len(line) <= _LONGEST_OPTION or line.split() != words:
            return words
        files.write(path := self.scratch / f"option{hash(line)}", os.fsencode(line))
        return [f"@{path}"]


@contextmanager
def with_pack(ncu: Ncu, settings: Settings, command: Command) -> Iterator[Profiler]:
    given = command.given
    is_logged = command.program and "--quiet" not in given  # ncu refuses a log beside that
    with (
        files.scratch_folder() as scratch,
        log.destination(given.get("--log-file", "stdout")) if is_logged else nullcontext() as target,
    ):
        folder = scratch / "pack"
        pack_folder.write(folder, pack.contents(ncu.version, Settings()))
        folders = [folder, *_default_folders(ncu)]
        with ThreadPoolExecutor() as threads:  # ncu can take seconds to start
            pack.check(ncu, folder, *threads.map(partial(ncu.loaded, folders=folders), ("sections", "rules")))
        environment = {**os.environ, ENVIRONMENT_VARIABLE: encode(settings)}
        yield Profiler(ncu.version, [str(ncu.path), *folder_options(folders)], environment, scratch, target, given)


def ncu_command(words: Sequence[str]) -> Command:
    """With the pack's set, unless the user or the config file made another choice."""
    command = arguments.read(words)
    if not command.options and not command.program:
        raise UserError("name the program to profile: sassline profile [ncu options] -- ./app")
    if "--import" in command.given:
        raise UserError("ncu runs no rules on a saved report: use `sassline report` or `sassline annotate`")
    if _CHOOSE_METRICS.isdisjoint(command.given):
        return command._replace(options=[("--set", SET), *command.options])
    return command


def _default_folders(ncu: Ncu) -> list[Path]:
    """`--section-folder` replaces ncu's own search, so repeat that, without any installed copy of the pack."""
    folders = [Path(folder) for folder, _, files in os.walk(ncu.stock_folder()) if files]
    return [folder for folder in folders if not pack_folder.is_pack(folder)]
