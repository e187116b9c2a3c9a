"""The Python interface: the records of the commands' JSON, as dicts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sassline.builds.run import Query, inspect_files
from sassline.errors import UserError
from sassline.inputs.selection import Selection
from sassline.run.batch import Request, analyse_files
from sassline.run.results import plain, record
from sassline.run.summary import summarise
from sassline.settings.user_settings import load_settings
from sassline.sharing.tenants import seconds_on, seconds_together
from sassline_core.base.settings import Settings

__all__ = ["UserError", "analyse", "inspect", "seconds_on", "seconds_together", "summarise"]

DEFAULT_SLOWDOWN_PCT = Settings().slowdown_pct

Report = str | os.PathLike[str]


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
    return list(map(record, batch.kernels))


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


def _terms(terms: Iterable[str]) -> list[str]:
    return [terms] if isinstance(terms, str) else list(terms)
