import pkgutil
import re
import shlex

import pytest

from sassline.cli import commands
from tools import reference
from tools.recorded import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_what_the_help_gives():
    assert reference.PAGE.read_text() == reference.text(), "run `make generate`"


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [(to.name, at) for to, at in targets if not to.exists() or (at and at not in anchors(to))] == []


@every_page
def test_make_targets_have_their_programs(page):
    named = re.findall(r"make (bench|score|fit|record)-([\w-]+)", page.read_text())
    programs = [
        f"{kind}/{name}.sh" if kind == "record" else f"{kind}/{name.replace('-', '_')}.py" for kind, name in named
    ]
    assert [program for program in programs if not (ROOT / "tools" / program).exists()] == []


@pytest.mark.parametrize("page", ["first-use.md", "programs.md", "pytorch.md", "verdict.md"])
def test_output_shown_for_bundled_reports_is_real(page, sassline, monkeypatch):
    monkeypatch.chdir(ROOT)
    shown = re.findall(
        r"(?ms)^\$ sassline ((?:report|diff) fixtures/.*?)\n(.*?)^```", (ROOT / "docs" / page).read_text()
    )
    assert shown
    for command, output in shown:
        printed = " ".join(sassline(*shlex.split(command)).out.split())
        for part in re.split(r"(?m)^ ?\.\.\.$", output):
            assert " ".join(part.split()) in printed


def test_the_help_has_every_command_with_the_daily_ones_first(sassline):
    said = sassline("--help").out
    listed = re.findall(r"(?m)^\W (\w+)  ", said)
    assert listed[:4] == ["profile", "report", "diff", "check"] and "verdict" in said
    assert sorted(listed) == [module.name for module in pkgutil.iter_modules(commands.__path__)]
