"""One page with nothing to fetch: the program's summary and figures, and a view of each launch that they link to."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from sassline.pack.specs import SECTIONS
from sassline.program.application import Application
from sassline.render import charts, private, text
from sassline.render.application import on_changes, sentences
from sassline.render.drawing.draw import draw
from sassline.render.drawing.files import svg
from sassline.render.formats import Figure
from sassline.render.overviews import choice
from sassline.render.overviews.program import Program
from sassline.render.page import tables
from sassline.run.results import Kernel
from sassline_core import __version__
from sassline_core.analyses.integer.limits import LEVEL_LABELS

MOST_DETAILED = 200
"""Launches with a view of their own. With more, they are those that the changes and the longest kernels link to."""

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("sassline.render", "page"),
    autoescape=True,
    finalize=lambda value: text.printable(value) if type(value) in (str, tables.Cell) else value,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.tests["rich"] = lambda cell: isinstance(cell, tables.Cell)
_templates.globals.update(
    chart_of=charts.chart_of,
    code_tables=text.code_tables,
    drawn=lambda chart, width, height: Markup(svg(draw(chart, width, height))),
    header=text.header,
    launch_facts=text.launch_facts,
    numeric_columns=text.numeric_columns,
    pages=charts.pages,
    sections=SECTIONS,
    marked_lines=tables.marked_lines,
    source_notes=text.source_notes,
    version=__version__,
)


class _Detail(NamedTuple):
    kernel: Kernel
    name: str
    file: str
    link: str


def page(launches: Sequence[Kernel], problems: Sequence[str] = ()) -> str:
    program = Program.of(launches)
    links = {position: f"#launch-{position}" for position in _detailed(program.whole, len(launches))}
    whole, groups = program.whole, [group._replace(link=links.get(group.position, "")) for group in program.groups]
    in_order = sorted((each.position, each.identity.file, group.name) for group in groups for each in group.launches)
    file_names = private.file_names(file for _, file, _ in in_order)
    details = [_Detail(launches[at], in_order[at][2], file_names[in_order[at][1]], link) for at, link in links.items()]
    program, script = program._replace(groups=groups), _asset("page.js")
    figures = {(name, level): chart for name in Figure for level, chart in choice.charts(program, name)}
    written = _templates.get_template("page.html.j2").render(
        title=", ".join(file_names.values()) if len(file_names) <= 3 else f"{len(file_names):,} reports",
        problems=map(private.problem, problems),
        alone=len(launches) == 1,
        sentences=sentences(whole),
        changes=tables.changes(whole, links),
        on_changes=on_changes(whole),
        kernels=tables.kernels(whole, groups),
        ranges=tables.ranges(whole),
        all_launches=tables.launches(groups, links, file_names),
        figures=figures,
        figure_names={name: choice.KINDS[name].label for name, _ in figures},
        levels=LEVEL_LABELS,
        details=details,
        on_details=f"{len(details):,} launches have a view of their own." * (len(details) < len(launches)),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return private.without_folders(written)


def _detailed(whole: Application, launches: int) -> list[int]:
    """Positions, in the order of the kernels."""
    kernels, changes = ([each.position for each in rows] for rows in (whole.kernels, whole.changes))
    others = range(launches) if launches <= MOST_DETAILED else ()
    return list(dict.fromkeys([*kernels[:MOST_DETAILED], *changes, *others]))


def _asset(name: str) -> Markup:
    return Markup(files("sassline.render").joinpath("page", name).read_text("utf-8"))
