"""On a GPU: the wall time of `sassline profile --top 90` on a PyTorch program, against stock `--set roofline`."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "fixtures" / "workloads" / "pytorch" / "gpt2_step.py"
OPTIONS = ("--clock-control", "none", "--profile-from-start", "off", "-f")
MOST_RATIO = 0.5
# Only the first collects origins.
COMMANDS = {
    "top": (sys.executable, "-m", "sassline", "profile", "--top", "90"),
    "stock": ("ncu", "--set", "roofline"),
}


def measure(name, folder):
    log = Path(folder, f"{name}.log")
    command = [*COMMANDS[name], *OPTIONS, "-o", Path(folder, name), sys.executable, PROGRAM]
    start = time.perf_counter()
    with log.open("w") as file:
        subprocess.run(command, check=True, stdout=file, stderr=subprocess.STDOUT)
    seconds = time.perf_counter() - start
    passes = re.findall(r"- (\d+) pass", log.read_text())
    counts = ", ".join(f"{passes.count(count)} launches in {count}" for count in sorted(set(passes), key=int))
    print(f"{name}: {seconds:.1f} s; {counts} passes", flush=True)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", metavar="FOLDER", help="for the reports and logs")
    keep = parser.parse_args().keep
    # Otherwise the first would pay for reading PyTorch from disk, and for what cuDNN compiles and caches.
    subprocess.run([sys.executable, PROGRAM], check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        ours, stock = (measure(name, keep or folder) for name in COMMANDS)
    print(f"ratio {ours / stock:.2f}, for a target of {MOST_RATIO}")
    return int(ours > MOST_RATIO * stock)


if __name__ == "__main__":
    sys.exit(main())
