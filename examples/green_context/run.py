"""Profiles a kernel, runs it on the SMs that sassline estimates, and measures the slowdown.

Needs a GPU, nvcc 12.5 or later, ncu and sassline: python examples/green_context/run.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from sassline import api

SLOWDOWN_PCT = 10


def run(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{command[0]} ended with {done.returncode}")
    return done.stdout


with tempfile.TemporaryDirectory() as folder:
    program, report = Path(folder, "scale"), Path(folder, "scale.ncu-rep")
    run("nvcc", "-O3", "-arch=native", Path(__file__).with_name("scale.cu"), "-o", program, "-lcuda")
    # Profile at the clocks at which the kernel will run: ncu's default lowers the SMs' but not DRAM's.
    run(sys.executable, "-m", "sassline", "profile", "--clock-control", "none", "-o", report, "--", program)

    (launch,) = api.analyse(report, slowdown_pct=SLOWDOWN_PCT)
    bound = launch["bound"]
    if not (bound and bound["fewest_sms"]):
        sys.exit(f"no estimate: {launch['missing']}")
    sms, (low, high) = bound["fewest_sms"], bound["fewest_sms_range"]
    predicted = api.seconds_on(launch, sms) / api.seconds_on(launch, bound["gpu_sms"])
    print(f"{launch['name']}: {bound['class']} ({bound['unit']}), needs {sms} SMs (range {low} to {high})")

    granted, on_whole, on_part = map(float, run(program, sms).split())
    print(f"on {bound['gpu_sms']} SMs: {on_whole:.0f} us")
    print(f"on {granted:.0f} SMs: {on_part:.0f} us, {on_part / on_whole:.2f} times as long (predicted {predicted:.2f})")
