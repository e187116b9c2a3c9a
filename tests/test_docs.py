import pkgutil
import re
import shlex
import shutil

import pytest

from sassline.cli import commands
from sassline_core import __version__
from tools import reference
from tools.recorded import ROOT, report_path

MANUAL = sorted((ROOT / "docs").glob("*.md"))
GENERATED = ("causes.md", "commands.md", "json.md")
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
HOW_TO = (ROOT / "docs" / "how-to.md").read_text()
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


def test_the_manual_is_short_and_the_readme_lists_all_of_it():
    assert sum(len(page.read_text().split()) for page in MANUAL if page.name not in GENERATED) <= 16_000
    listed = (ROOT / "README.md").read_text().partition("## Documentation")[2]
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in listed] == []


def test_the_changelog_opens_with_this_version():
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())[1] == __version__


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """As the how-tos set it up for a reader without a GPU."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    for bundled, name in re.findall(r"(?m)^# or: cp (\S+) (\S+)$", HOW_TO):
        shutil.copy(bundled, name)


@pytest.mark.parametrize("page", [page for page in PAGES if "\n$ " in page.read_text()], ids=lambda page: page.name)
def test_the_output_shown_is_real(page, sassline, readers_folder):
    """`...` stands for what is left out."""
    shown = re.findall(r"(?ms)^\$ sassline (.*?)\n(.*?)(?=^```|^\$ )", page.read_text())
    assert shown
    for command, output in shown:
        rest = " ".join(sassline(*shlex.split(command)).out.split())
        for part in filter(None, (" ".join(part.split()) for part in output.split("..."))):
            assert part in rest, command
            rest = rest.partition(part)[2]


def test_the_how_tos_name_files_that_exist():
    assert [path for path in re.findall(r"fixtures/[\w./-]+", HOW_TO) if not (ROOT / path).is_file()] == []


def test_the_optimisation_loop_prints_what_is_shown(readers_folder, monkeypatch, capsys):
    script, output = re.search(r"(?s)```python\n(.*?)```\s+```text\n(.*?)```", HOW_TO).groups()
    built = []

    def profile(program, output, overwrite):
        shutil.copy(report_path("demo-after" if "-DTILED" in built[-1] else "demo-before"), f"{output}.ncu-rep")

    monkeypatch.setattr("subprocess.run", lambda words, check: built.append(words))
    monkeypatch.setattr("sassline.api.profile", profile)
    exec(script, {})
    assert capsys.readouterr().out == output


def test_the_help_has_every_command_with_the_daily_ones_first(sassline):
    said = sassline("--help").out
    listed = re.findall(r"(?m)^\W (\w+)  ", said)
    assert listed[:4] == ["profile", "report", "diff", "check"] and "verdict" in said
    assert sorted(listed) == [module.name for module in pkgutil.iter_modules(commands.__path__)]
