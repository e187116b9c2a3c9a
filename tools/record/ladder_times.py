"""Writes each step's measured saving, and each ladder's fastest rung, into the ladders' two lists."""

import json

from tools.recorded import WORKLOADS, launches


def durations(report):
    return [launch.seconds for launch in launches(report.removesuffix(".ncu-rep"))]


def main():
    for path in sorted(WORKLOADS.glob("ladders/*.json")):
        cases = json.loads(path.read_text())
        for step in cases["steps"]:
            before, after = (durations(report)[index] for report, index in (step["before"], step["after"]))
            step["saves_pct"] = round(100 * (1 - after / before), 1)
        for ladder in cases["ladders"]:
            times = durations(ladder["report"])
            ladder["best"] = times.index(min(times))
        rows = {key: ",\n".join(f"  {json.dumps(row)}" for row in value) for key, value in cases.items()}
        path.write_text("{\n" + ",\n".join(f' "{key}": [\n{text}\n ]' for key, text in rows.items()) + "\n}\n")


if __name__ == "__main__":
    main()
