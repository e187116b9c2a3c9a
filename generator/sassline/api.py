"""The Python interface: the records of the commands' JSON, as dicts and lists that a notebook shows as a verdict."""

import os
import reprlib
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

from sassline.builds.run import Query, inspect_files
from sassline.compare import of_files
from sassline.compare.diff.why import THRESHOLD_PCT
from sassline.errors import UserError
from sassline.inputs.selection import NameBase, Selection
from sassline.ncu.recording import recorded
from sassline.program import application as whole_program
from sassline.render import brief as briefly
from sassline.render import notebook
from sassline.render.document import Part
from sassline.render.notebook import ShownDict, ShownList
from sassline.run import summary
from sassline.run.batch import Request, analyse_files
from sassline.run.decoding import decode
from sassline.run.results import LaunchResult, plain, record
from sassline.settings.user_settings import load_settings
from sassline.sharing import placements
from sassline_core.base.settings import Settings
from sassline_core.base.wording import listed

__all__ = [
    "UserError",
    "analyse",
    "application",
    "brief",
    "check",
    "diff",
    "inspect",
    "profile",
    "seconds_on",
    "seconds_together",
    "summarise",
]

DEFAULT_SLOWDOWN_PCT = Settings().slowdown_pct

Report = str | os.PathLike[str]
Launches = Iterable[Mapping[str, Any]] | Mapping[str, Any]


def profile(
    program: str | Iterable[Report],
    *,
    output: Report | None = None,
    overwrite: bool = False,
    top: float | None = None,
    options: str | Iterable[str] = (),
    ncu: Report | None = None,
    origins: bool = True,
) -> list[dict[str, Any]]:
    """Runs the program under ncu, as `sassline profile` does, and gives the records of `analyse`.

    `options` are ncu's. Raises `UserError`, with what to do where that is known, if ncu or the program fails.
    """
    if not (command := _words(program)):
        raise UserError('name the program to profile: api.profile(["./app"])')
    saved, named = (None if path is None else Path(path) for path in (output, ncu))
    with recorded([*_words(options), "--", *command], saved, overwrite, top, named, origins) as report:
        return analyse(report)


def analyse(
    report: Report,
    *,
    kernels: Iterable[str] = (),
    slowdown_pct: float = DEFAULT_SLOWDOWN_PCT,
    refine_with: Report | None = None,
    nvtx_include: Iterable[str] = (),
    nvtx_exclude: Iterable[str] = (),
) -> list[dict[str, Any]]:
    """One record per launch, in launch order. Raises `UserError` for a bad file or option.

    The options are those of `sassline report`, with `kernels` for `-k`.
    """
    request = Request(
        load_settings()._replace(slowdown_pct=slowdown_pct),
        Selection(_terms(kernels), nvtx_include=_terms(nvtx_include), nvtx_exclude=_terms(nvtx_exclude)),
        refine_with=None if refine_with is None else Path(refine_with),
    )
    batch = analyse_files([Path(report)], request)
    if batch.problems:
        raise UserError(batch.problems[0])
    return ShownList((ShownDict(record(launch), _verdict) for launch in batch.launches), _verdict)


def summarise(launches: Launches) -> list[dict[str, Any]]:
    """One record per kernel, in order of first launch."""
    return summary.summarise(_decoded(launches))


def application(launches: Launches) -> dict[str, Any]:
    """The whole program: where its time goes, and what to change first. It is `application` in the JSON."""
    whole = whole_program.application(_decoded(launches))
    return ShownDict(plain(whole), lambda _: notebook.of_application(whole))


def brief(launches: Launches) -> dict[str, Any]:
    """The JSON of `sassline report --brief`. Its `next` says whether to go on, stop or collect more."""
    return ShownDict(briefly.brief(list(_decoded(launches))), notebook.of_brief)


def seconds_on(launch: Mapping[str, Any], sms: int) -> float | None:
    """The predicted time of a record's launch on any number of SMs. None where the report could not tell."""
    return placements.seconds_on(_to_place(launch), sms)


def seconds_together(placed: Iterable[tuple[Mapping[str, Any], int]]) -> list[float | None]:
    """Each launch's predicted time on its SMs, while the others run without pause on theirs.

    All are None if one report could not tell, since each time depends on all the launches.
    """
    placed = list(placed)
    if not all(isinstance(entry, tuple | list) and len(entry) == 2 for entry in placed):
        raise UserError("give a list of pairs: [(launch, sms), (launch, sms)]")
    return placements.seconds_together([(_to_place(launch), sms) for launch, sms in placed])


def inspect(
    file: Report,
    *,
    kernels: Iterable[str] = (),
    targets: Iterable[str] = (),
    threads: int | None = None,
    shared_bytes: int | None = None,
) -> list[dict[str, Any]]:
    """One record per kernel and target of compiled code, as in `sassline inspect --format json`.

    `threads` and the dynamic `shared_bytes` of a block are for its occupancy.
    """
    query = Query(
        load_settings(), Selection(_terms(kernels)), _terms(targets), threads, shared_bytes, owns_process=False
    )
    found = inspect_files([Path(file)], query)
    if found.problems:
        raise UserError(found.problems[0])
    return list(map(plain, found.entries))


class Choice(TypedDict, total=False):
    """The options that `diff` and `check` share."""

    pair: Mapping[str, str] | Iterable[str]
    kernels: Iterable[str]
    kernel_name_base: str
    launches: Iterable[int]
    nvtx_include: Iterable[str]
    nvtx_exclude: Iterable[str]
    targets: Iterable[str]
    weights: str


def diff(
    before: Report, after: Report, *, threshold: float = THRESHOLD_PCT, **choice: Unpack[Choice]
) -> dict[str, Any]:
    """The JSON of `sassline diff`, for two reports, their saved JSON, or two builds."""
    result = of_files.diff(Path(before), Path(after), _reading(**choice), threshold)
    if result.problems or not result.found:
        raise UserError(next(iter(result.problems), "there are no kernels to compare"))
    return ShownDict(result.json(), lambda _: notebook.of_diff(result, threshold))


def check(
    report: Report | Iterable[Report],
    *,
    baseline: Report | None = None,
    max_slowdown: float | None = None,
    allow_gone: Iterable[str] = (),
    allow_noise: bool = False,
    max_time: str | None = None,
    min_roof: float | None = None,
    no_cause: Iterable[str] = (),
    tensor_cores: Iterable[str] = (),
    no_emulation: bool = False,
    no_spills: bool = False,
    min_occupancy: float | None = None,
    **choice: Unpack[Choice],
) -> dict[str, Any]:
    """The JSON of `sassline check`. All is well only if its `result` is `passed`."""
    required = of_files.Required(
        baseline=None if baseline is None else Path(baseline),
        max_slowdown=max_slowdown,
        allow_gone=_terms(allow_gone),
        allow_noise=allow_noise,
        max_time=max_time,
        min_roof=min_roof,
        no_cause=_terms(no_cause),
        tensor_cores=_terms(tensor_cores),
        no_emulation=no_emulation,
        no_spills=no_spills,
        min_occupancy=min_occupancy,
    )
    files = [Path(report)] if isinstance(report, str | os.PathLike) else list(map(Path, report))
    found = of_files.check(files, _reading(**choice), required)
    if found.problems:
        raise UserError(found.problems[0])
    return ShownDict(found.json(), lambda _: notebook.of_check(found))


def _verdict(launches: Launches) -> Iterable[Part]:
    return notebook.of_brief(brief(launches))


def _decoded(launches: Launches) -> Iterable[LaunchResult]:
    if isinstance(launches, str | os.PathLike):
        raise UserError(f"give launches, not a file: api.analyse({os.fspath(launches)!r}) reads them")
    return (decode(_checked(launch)) for launch in ([launches] if isinstance(launches, Mapping) else launches))


def _checked(launch: object) -> Mapping[str, Any]:
    if not (isinstance(launch, Mapping) and "bound" in launch):
        raise UserError(f"a launch is one of the records that `analyse` gives, not {reprlib.repr(launch)}")
    return launch


def _reading(**choice: Unpack[Choice]) -> of_files.Reading:
    if unknown := choice.keys() - Choice.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if (name_base := choice.get("kernel_name_base", NameBase.FUNCTION)) not in list(NameBase):
        raise UserError(f"kernel_name_base is {listed(list(NameBase), 'or')}, not {name_base!r}")
    selection = Selection(
        _terms(choice.get("kernels", ())),
        NameBase(name_base),
        list(choice.get("launches", ())),
        _terms(choice.get("nvtx_include", ())),
        _terms(choice.get("nvtx_exclude", ())),
    )
    pair = choice.get("pair", ())
    renamed = pair if isinstance(pair, Mapping) else of_files.pairs(_terms(pair))
    request = Request(load_settings(choice.get("weights")), selection)
    return of_files.Reading(request, _terms(choice.get("targets", ())), renamed)


def _to_place(launch: object) -> LaunchResult:
    """Only what placing it reads, since a scheduler asks many times."""
    return decode({key: _checked(launch).get(key) for key in ("device", "bound")})


def _words(command: Report | Iterable[Report]) -> list[str]:
    try:
        if isinstance(command, str):
            return shlex.split(command)
    except ValueError as error:
        raise UserError(f"cannot split {command!r} into words: {error}") from None
    return list(map(str, [command] if isinstance(command, os.PathLike) else command))


def _terms(terms: Iterable[str]) -> list[str]:
    return [terms] if isinstance(terms, str) else list(terms)
