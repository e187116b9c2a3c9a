"""The times of several launches."""

import math
from collections.abc import Sequence

from sassline.run.packed import PackedLaunch

Launches = Sequence[PackedLaunch]

# Two runs of one short kernel differ by up to 0.4 us, and launches within a run by up to 0.6 us (docs/measured.md).
_RUN_NOISE_SECONDS = _LAUNCH_NOISE_SECONDS = 0.5e-6


def noise_seconds(launches: int) -> float:
    """In the total of so many: what shifts a whole run adds up, and what scatters its launches partly cancels."""
    return _RUN_NOISE_SECONDS * launches + _LAUNCH_NOISE_SECONDS * math.sqrt(launches)


def typical(launches: Launches) -> PackedLaunch:
    """Of those that are best measured, the one with the median time. So all figures are of one real launch."""
    timed = [launch for launch in launches if launch.seconds] or launches
    most = max(launch.analyses for launch in timed)
    measured = sorted((launch for launch in timed if launch.analyses == most), key=lambda launch: launch.seconds or 0)
    return measured[(len(measured) - 1) // 2]
