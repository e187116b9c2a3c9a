"""One page with nothing to fetch: the program's summary and figures, and a view of each launch that they link to."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from sassline.pack.specs import SECTIONS
from sassline.program.application import Application, Saving
from sassline.render import charts, code, private, text
from sassline.render.application import launches as counted_launches
from sassline.render.application import on_changes, sentences, title
from sassline.render.drawing.draw import draw
from sassline.render.drawing.files import svg
from sassline.render.formats import Figure
from sassline.render.overviews import choice
from sassline.render.overviews.program import Group, Program
from sassline.render.page import tables
from sassline.run.results import LaunchResult
from sassline_core import __version__
from sassline_core.analyses.integer.limits import LEVEL_LABELS
from sassline_core.base.wording import percent

MOST_DETAILED = 200
"""Launches with a view of their own. With more, they are those that the changes and the longest kernels link to."""

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("sassline.render", "page"),
    autoescape=True,
    finalize=lambda value: text.printable(value) if type(value) in (str, tables.Number, tables.KernelName) else value,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.tests["number_cell"] = lambda cell: isinstance(cell, tables.Number)
_templates.tests["kernel_name"] = lambda cell: isinstance(cell, tables.KernelName)
_templates.globals.update(
    chart_of=charts.chart_of,
    code=code,
    drawn=lambda chart, width, height: Markup(svg(draw(chart, width, height))),
    header=text.header,
    launch_facts=text.launch_facts,
    numeric_columns=text.numeric_columns,
    pages=charts.pages,
    sections=SECTIONS,
    instructions=tables.instructions,
    version=__version__,
)


class _View(NamedTuple):
    kernel: LaunchResult
    name: str
    file: str
    link: str
    among_others: list[str]


def page(launches: Sequence[LaunchResult], problems: Sequence[str] = ()) -> str:
    program = Program.of(launches)
    whole, identities = program.whole, program.identities
    addresses = list(_addresses(each.index or 0 for each in identities))
    links = {position: addresses[position] for position in _detailed(whole, len(launches))}
    groups = [group._replace(link=links.get(group.kernel.position, "")) for group in program.groups]
    by_position = {position: group for group in groups for position in group.positions}
    group_of = [by_position[position] for position in range(len(launches))]
    file_names = private.file_names(each.file for each in identities)
    views = [
        _View(
            launches[at],
            group_of[at].kernel.short_name,
            file_names[identities[at].file],
            link,
            _among_others(
                group_of[at], [change for change in whole.changes if group_of[change.position] is group_of[at]]
            ),
        )
        for at, link in links.items()
    ]
    program, script = program._replace(groups=groups), _asset("page.js")
    figures = {(name, level): chart for name in Figure for level, chart in choice.KINDS[name].charts(program).items()}
    written = _templates.get_template("page.html.j2").render(
        title=", ".join(file_names.values()) if len(file_names) <= 3 else f"{len(file_names):,} reports",
        problems=map(private.problem, problems),
        alone=len(launches) == 1,
        sentences=sentences(whole),
        changes=tables.changes(whole, group_of, links),
        on_changes=on_changes(whole),
        kernels=tables.kernels(program),
        ranges=tables.ranges(whole),
        all_launches=tables.launches(program, group_of, links, file_names),
        figures=figures,
        figure_names={name: choice.KINDS[name].label for name, _ in figures},
        levels=LEVEL_LABELS,
        views=views,
        on_details=f"{len(views):,} launches have a view of their own." * (len(views) < len(launches)),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return private.without_folders(written)


def _addresses(ids: Iterable[int]) -> Iterator[str]:
    """By ncu's ID, so that no filter changes them. Where several files have an ID, the later ones are numbered."""
    seen = Counter[int]()
    for id_ in ids:
        seen[id_] += 1
        yield f"#launch-{id_}" + f"-{seen[id_]}" * (seen[id_] > 1)


def _among_others(group: Group, changes: Sequence[Saving]) -> list[str]:
    """How the figures of one launch add up to the summary's."""
    kernel, count = group.kernel, group.kernel.launches
    total = f", which take {text.duration(kernel.seconds)} together" * bool(kernel.seconds)
    found = [f"One of {count:,} launches of this kernel{total}. The figures below are this launch's."] * (count > 1)
    return found + [
        f"{title(change)}: saves {text.duration(change.saves_seconds)}"
        + f" in {counted_launches(change.launches)}" * (count > 1)
        + f", {percent(change.saves_pct)} of the whole program."
        for change in changes
        if change.saves_pct
    ]


def _detailed(whole: Application, launches: int) -> list[int]:
    """Positions, in launch order."""
    kernels, changes = ([each.position for each in rows] for rows in (whole.kernels, whole.changes))
    others = range(launches) if launches <= MOST_DETAILED else ()
    return sorted({*kernels[:MOST_DETAILED], *changes, *others})


def _asset(name: str) -> Markup:
    return Markup(files("sassline.render").joinpath("page", name).read_text("utf-8"))
