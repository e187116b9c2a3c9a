"""Hands a batch to the renderer of its format. Each is imported only when it is used, since some are slow to load."""

import io
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from sassline.errors import UserError
from sassline.render.formats import FIGURES, Figure, Format, Level
from sassline.run.batch import Batch

_MOST_SCREENS = 3


@dataclass(frozen=True)
class Style:
    form: Format | None
    """None leaves it to the other fields and the number of launches."""
    details: bool = False
    sass: bool = False
    summary: bool = False
    level: Level | None = None
    figure: Figure | None = None
    brief: bool = False
    asks_sms: bool = False
    """The user set the allowed slowdown, and so wants each launch's fewest SMs."""

    def __post_init__(self) -> None:
        """An option that the format would ignore is refused."""
        if self.brief and self.form != Format.JSON:
            raise UserError(f"--brief writes JSON, not {self.form}. Without it, the screen is the short answer to read")
        if self.brief and (self.details or self.sass or self.summary):
            raise UserError("--brief has a fixed size, with no room for --details, --sass or --summary")
        by_launch = (None, Format.SCREEN, Format.JSON, Format.HTML)
        for option, given, forms in (
            ("--details", self.details, by_launch),
            ("--sass", self.sass, by_launch),
            ("--level", self.level, FIGURES),
            ("--figure", self.figure, FIGURES),
        ):
            if given and self.form not in forms:
                raise UserError(f"{option} needs --format {' or '.join(filter(None, forms))}")
        if self.level and self.figure in (Figure.OCCUPANCY, Figure.SMS):
            raise UserError(f"--level is for a roofline, not for --figure {self.figure}")
        if self.sass and self.summary and self.form in (None, Format.SCREEN):
            raise UserError("--sass lists each launch's instructions, which a screen with --summary leaves out")


def rendered(batch: Batch, style: Style, for_stdout: bool) -> str | bytes | Iterable[str]:
    launches = batch.launches
    if style.brief:
        from sassline.render import brief

        return brief.written(brief.brief(launches, batch.problems))
    if style.form == Format.JSON:
        from sassline.render import json

        return json.document(launches, batch.problems, style.summary)
    if style.form == Format.CSV:
        from sassline.render import csv

        return csv.table(launches, style.summary)
    if style.form == Format.HTML:
        from sassline.render import html

        return html.page(launches, batch.problems)
    if style.form in FIGURES:
        from sassline.render.drawing.files import figure
        from sassline.render.overviews.choice import chosen

        return figure(chosen(launches, style.figure, style.level, style.summary), style.form)
    from sassline.program.application import application
    from sassline.render.screens import launch, program
    from sassline.render.terminal import console_for

    console = console_for(sys.stdout if for_stdout else io.StringIO())
    if style.form == Format.TABLE:
        if style.summary:
            return program.kernel_table(console, launches)
        return program.launch_table(console, launches, batch.names)
    is_many = len(launches) > _MOST_SCREENS and not (style.form or style.details or style.sass)
    if style.summary or (is_many and not launch.are_identical(launches)):
        return program.overview(console, launches, is_cut=not style.details)
    has_library = any(each.origin and each.origin.owner for each in launches)
    callers = program.for_callers(console, application(launches)) if has_library else ()
    return chain(callers, launch.screens(console, launches, style.details, style.asks_sms))
