"""The core runs in ncu's own Python, which is 3.10 with a small part of the standard library."""

import ast
import sys

import pytest

from sassline.ncu.find import find_ncu
from sassline.pack.specs import SECTIONS
from sassline_core import __version__
from tools import toolchain
from tools.recorded import ROOT

CORE = ROOT / "rules" / "sassline_core"
MODULES = sorted(CORE.rglob("*.py"))
RULES = sorted(CORE.parent.glob("*.py"))
IN_EVERY_NCU = {
    *("abc", "array", "collections", "collections.abc", "contextlib", "enum", "functools", "gc", "heapq", "io"),
    *("itertools", "math", "numbers", "operator", "os", "re", "sys", "time", "types"),
}


def run_time_nodes(node):
    yield node
    for_mypy = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if for_mypy else ast.iter_child_nodes(node):
        yield from run_time_nodes(child)


def test_the_core_and_the_rules_use_only_what_every_ncu_has():
    for path in (*MODULES, *RULES):
        allowed = IN_EVERY_NCU | ({"NvRules"} if path in RULES else set())
        for node in run_time_nodes(ast.parse(path.read_text(), feature_version=(3, 10))):
            assert not isinstance(node, ast.Assert), f"{path}:{node.lineno}: ncu strips assert"
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]
                foreign = [name for name in names if name not in allowed and not name.startswith("sassline_core")]
                assert not foreign, f"{path}:{node.lineno}"


def test_a_recursive_search_of_a_clone_does_no_harm():
    assert all((path.parent / ".ncu-ignore").exists() for path in MODULES)
    assert [path for path in MODULES if path.stem in sys.stdlib_module_names] == []


def test_every_section_has_a_rule():
    assert {path.stem for path in RULES} == {f"sassline_{section.analysis.key}" for section in SECTIONS}


@pytest.mark.parametrize("rule", [path.stem for path in RULES])
def test_any_rule_can_be_the_first_that_ncu_loads(rule):
    """A rule catches a failed import of the core, and says so in its description."""
    script = f"import sys; sys.modules['NvRules'] = object(); import {rule}; print({rule}.get_description())"
    assert toolchain.run(sys.executable, "-OBESc", script, cwd=CORE.parent) == f"sassline {__version__}\n"


@pytest.mark.tools
@pytest.mark.parametrize("version", toolchain.NCU_VERSIONS)
def test_every_module_imports_in_real_ncu(version, home):
    names = [
        ".".join(path.relative_to(CORE.parent).with_suffix("").parts).removesuffix(".__init__") for path in MODULES
    ]
    (home / "probe.py").write_text(
        f"import sys\nsys.path.append({str(CORE.parent)!r})\n"
        "def get_identifier(): return 'Probe'\n"
        "def apply(handle): pass\n"
        "def get_description():\n"
        f"    try: return str(len([__import__(name) for name in {[*IN_EVERY_NCU, *names]!r}]))\n"
        "    except Exception as error: return repr(error)\n"
    )
    probe = find_ncu(toolchain.ncu(version)).loaded("rules", [home]).rows["Probe"]
    assert probe["Description"] == str(len(IN_EVERY_NCU) + len(names))
