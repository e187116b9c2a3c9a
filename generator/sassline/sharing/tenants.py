"""Turns the JSON's records into the tenants of the sharing model."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from sassline.errors import UserError
from sassline_core.analyses.bound.curve import Curve
from sassline_core.analyses.bound.pressure import Pressure, Reuse
from sassline_core.analyses.bound.sharing import Tenant, together

Launch = Mapping[str, Any]


def seconds_on(launch: Launch, sms: int) -> float | None:
    """The predicted time of a record's launch on any number of SMs. None where the report could not tell."""
    if not (isinstance(launch, Mapping) and "bound" in launch):
        raise UserError(f"a launch is one of the records that `analyse` gives, not {reprlib.repr(launch)}")
    bound = launch["bound"]
    if not (bound and bound["curve"]):
        return None
    if not (isinstance(sms, int) and 1 <= sms <= bound["gpu_sms"]):
        raise UserError(f"the SMs must be a whole number from 1 to {bound['gpu_sms']}, not {sms!r}")
    return Curve(**bound["curve"]).seconds(sms)


def seconds_together(placed: Sequence[tuple[Launch, int]]) -> list[float | None]:
    """Each launch's predicted time on its SMs, while the others run without pause on theirs.

    All are None if one report could not tell, since each time depends on all the launches.
    """
    placed = list(placed)
    if not all(isinstance(entry, tuple | list) and len(entry) == 2 for entry in placed):
        raise UserError("give a list of pairs: [(launch, sms), (launch, sms)]")
    alone = [seconds_on(launch, sms) for launch, sms in placed]
    if len(placed) < 2:
        return alone
    tenants = [found._replace(sms=sms) for launch, sms in placed if (found := tenant(launch))]
    if len(tenants) < len(placed):
        return [None] * len(placed)
    whole = one_gpu([launch for launch, _ in placed])
    if (asked := sum(sms for _, sms in placed)) > whole:
        raise UserError(f"the launches are given {asked} SMs in all, and the GPU has {whole}")
    return list(together(tenants, whole).seconds)


def tenant(launch: Launch) -> Tenant | None:
    """On the whole GPU."""
    bound = launch["bound"]
    if not (bound and bound.get("pressure")):
        return None
    reuse = bound["pressure"]["reuse"]
    pressure = Pressure(**bound["pressure"])._replace(reuse=reuse and Reuse(**reuse))
    return Tenant(Curve(**bound["curve"]), pressure, bound["gpu_sms"])


def one_gpu(launches: Sequence[Launch]) -> int:
    """The SMs of the GPU model on which all were profiled."""
    first, *others = dict.fromkeys((launch["device"], launch["bound"]["gpu_sms"]) for launch in launches)
    if others:
        both = " and ".join(f"{device} ({sms} SMs)" for device, sms in (first, others[0]))
        raise UserError(f"the launches were profiled on different GPUs, {both}; profile them on the one to be shared")
    return int(first[1])
