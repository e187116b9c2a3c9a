"""Places launches on some of a GPU's SMs, alone or side by side."""

from collections.abc import Sequence

from sassline.errors import UserError
from sassline.run.results import LaunchResult
from sassline_core.model.sharing import Placement, together


def seconds_on(launch: LaunchResult, sms: int) -> float | None:
    bound = launch.bound
    if not (bound and bound.curve and bound.gpu_sms):
        return None
    if not (isinstance(sms, int) and 1 <= sms <= bound.gpu_sms):
        raise UserError(f"the SMs must be a whole number from 1 to {bound.gpu_sms}, not {sms!r}")
    return bound.curve.seconds(sms)


def seconds_together(placed: Sequence[tuple[LaunchResult, int]]) -> list[float | None]:
    alone = [seconds_on(launch, sms) for launch, sms in placed]
    if len(placed) < 2:
        return alone
    placements = [found._replace(sms=sms) for launch, sms in placed if (found := placement(launch))]
    if len(placements) < len(placed):
        return [None] * len(placed)
    whole = one_gpu([launch for launch, _ in placed])
    if (asked := sum(sms for _, sms in placed)) > whole:
        raise UserError(f"the launches are given {asked} SMs in all, and the GPU has {whole}")
    return list(together(placements, whole).seconds)


def placement(launch: LaunchResult) -> Placement | None:
    """On the whole GPU."""
    bound = launch.bound
    if not (bound and bound.curve and bound.pressure and bound.gpu_sms):
        return None
    return Placement(bound.curve, bound.pressure, bound.gpu_sms)


def one_gpu(launches: Sequence[LaunchResult]) -> int:
    """The SMs of the GPU model on which all that can be placed were profiled."""
    first, *others = dict.fromkeys((launch.device, found.sms) for launch in launches if (found := placement(launch)))
    if others:
        both = " and ".join(f"{device} ({sms} SMs)" for device, sms in (first, others[0]))
        raise UserError(f"the launches were profiled on different GPUs, {both}; profile them on the one to be shared")
    return first[1]
