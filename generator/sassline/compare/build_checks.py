"""`sassline check` on compiled code. What it requires of MMA is what it requires of a launch."""

from collections.abc import Sequence

from sassline.builds.kernels import CODE, MMA, SPILLS, Entry
from sassline.builds.run import Inspection
from sassline.compare.checks import Checked, Row
from sassline.compare.checks.requirements import Check, Outcome, Status, unknown
from sassline.inputs.names import short_names
from sassline_core.base.wording import located


def _judge_spills(entry: Entry) -> Outcome:
    if (spills := entry.spills) is None:
        return unknown(entry, SPILLS)
    if spills.store_bytes or spills.load_bytes:
        where = "".join(f" at {located(*line)}" for line in spills.source_lines[:1])
        return Outcome(Status.FAILED, f"spills {spills.store_bytes:,} B and reloads {spills.load_bytes:,} B{where}")
    if not (entry.mma and entry.mma.complete):
        return unknown(entry, MMA)
    local = entry.local_bytes
    return Outcome(Status.PASSED, f"its {local:,} B of local memory are arrays or call frames" if local else "")


NO_SPILLS = Check("no spills", _judge_spills)


def check(found: Inspection, required: Sequence[Check[Entry]]) -> Checked:
    """Code that was not read is unknown, whatever is required."""
    short = short_names(entry.full_name for entry in found.entries)
    rows = []
    for entry in found.entries:
        for requirement, judge in required:
            outcome = unknown(entry, CODE) if entry.unread else judge(entry)
            rows.append(Row(entry.name, short[entry.full_name], entry.file, None, requirement, *outcome, entry.label))
    return Checked(rows, None, found.unmatched, found.problems)
