"""One page with nothing to fetch: the program's summary and figures, and a view of each launch that they link to."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from markupsafe import Markup

from sassline.render import application, charts, code, private, relevance, text
from sassline.render.drawing.draw import draw
from sassline.render.drawing.files import svg
from sassline.render.formats import Figure
from sassline.render.overviews import choice
from sassline.render.overviews.program import Program
from sassline.render.page import tables, views
from sassline.run.results import LaunchResult
from sassline_core import __version__
from sassline_core.analyses.integer.limits import LEVEL_LABELS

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
    origin=application.origin,
    pages=charts.pages,
    sections=relevance.sections,
    instructions=tables.instructions,
    version=__version__,
)


def page(launches: Sequence[LaunchResult], problems: Sequence[str] = ()) -> str:
    program, script = Program.of(launches), _asset("page.js")
    whole, links = program.whole, views.links(program)
    program = program._replace(groups=[g._replace(link=links.get(g.kernel.position, "")) for g in program.groups])
    file_names = private.file_names(each.file for each in program.identities)
    figures = {(name, level): chart for name in Figure for level, chart in choice.KINDS[name].charts(program).items()}
    written = _templates.get_template("page.html.j2").render(
        title=", ".join(file_names.values()) if len(file_names) <= 3 else f"{len(file_names):,} reports",
        problems=map(private.problem, problems),
        alone=len(launches) == 1,
        sentences=application.sentences(whole),
        changes=tables.changes(program, links),
        on_changes=tables.on_changes(program),
        kernels=tables.kernels(program),
        totals=tables.totals(whole),
        all_launches=tables.launches(program, links, file_names),
        figures=figures,
        figure_names={name: choice.KINDS[name].label for name, _ in figures},
        levels=LEVEL_LABELS,
        views=list(views.views(program, links, file_names)),
        on_details=f"{len(links):,} launches have a view of their own." * (len(links) < len(launches)),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return private.without_folders(written)


def _asset(name: str) -> Markup:
    return Markup(files("sassline.render").joinpath("page", name).read_text("utf-8"))
