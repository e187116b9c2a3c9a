"""`sassline check` as a document."""

from collections import Counter
from collections.abc import Iterator

from sassline.builds.wording import NOT_A_RUN
from sassline.compare.checks import WHOLE, Checked, Row
from sassline.compare.checks.requirements import Status
from sassline.compare.checks.slowdown import NOISE
from sassline.inputs.callers import place
from sassline.render import private
from sassline.render.difference import conditions_line, longest_first, origin_tables, reasons
from sassline.render.document import Document, Part, Result, Results


def document(found: Checked, to_post: bool = False) -> Document:
    """What is to be posted names files without their folders."""
    rows = found.checks
    if to_post:
        names = private.file_names(row.file for row in rows)
        rows = [row._replace(file=row.file and names[row.file]) for row in rows]
    return Document(list(_parts(found, rows)), f"sassline check: {found.result.replace('_', ' ')}", found.complaints)


def _parts(found: Checked, rows: list[Row]) -> Iterator[Part]:
    conditions, new, gone, operators, lines = found.baseline or ([], [], [], [], [])
    if any(row.target for row in rows):
        yield NOT_A_RUN
    if conditions:
        yield conditions_line(conditions)
    if rows:
        yield Results(list(_results(rows)))
        yield from (f"{title}: {longest_first(side)}" for title, side in (("New", new), ("Gone", gone)) if side)
        if any(row.status != Status.PASSED for row in rows):
            yield from origin_tables(operators, lines)
        if any(row.status == Status.UNKNOWN and row.evidence.endswith(NOISE) for row in rows):
            yield "Time longer launches to be sure. --allow-noise passes such a kernel, but never the whole."
        counts = Counter(row.status for row in rows)
        yield ", ".join(f"{counts[status]:,} {status}" for status in Status)


def _results(rows: list[Row]) -> Iterator[Result]:
    """Launches of one kernel that pass a check share a line, and so do those that miss it in the same way."""
    groups: dict[Row, list[Row]] = {}
    for row in rows:
        way = "" if row.status == Status.PASSED else row.evidence
        groups.setdefault(row._replace(index_=None, evidence=way, why=None, origin=None), []).append(row)
    several_files = len({row.file for row in rows} - {None}) > 1
    for first, *others in groups.values():
        where = [first.file] if several_files and first.file else []
        where += filter(None, [first.target])
        if first.index_ is not None:
            where.append(f"launch {first.index_}" + (f" and {len(others):,} more" if others else ""))
        if (origin := first.origin) and first.status != Status.PASSED:
            where += filter(None, [origin.label, place(origin.source, origin.via)])
        yield Result(
            first.status,
            first.short_name,
            ", ".join(where),
            first.requirement,
            first.evidence if all(row.evidence == first.evidence for row in others) else "",
            reasons(first.why) if first.why else (),
            is_one_of_many=not where and first.name != WHOLE,
        )
