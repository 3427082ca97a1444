"""Only part of Mantine is imported at start."""

import re
import subprocess
import sys

from passlens.components.shell.mantine import USED_MODULES
from support.reference import ROOT

_IN_A_FRESH_PROCESS = """
import sys
from passlens.components.shell.mantine import import_mantine
import_mantine()
import dash_mantine_components as dmc
assert "dash_mantine_components.Slider" not in sys.modules
assert dmc.Slider(value=3).value == 3  # As a notebook may, once it has shown a graph.
assert not hasattr(dmc, "Nothing")
"""


def test_every_component_in_use_is_imported_at_start():
    sources = (file.read_text("utf-8") for file in (ROOT / "components").rglob("*.py"))
    assert {name for text in sources for name in re.findall(r"\bdmc(\.\w+)", text)} <= set(USED_MODULES)


def test_any_other_is_imported_when_it_is_named():
    subprocess.run([sys.executable, "-c", _IN_A_FRESH_PROCESS], check=True)
