"""The manual's examples run, and its links and tables are true."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from passlens.graph import limits
from passlens.passes.engine.registry import catalogue
from support.command import command
from support.reference import ROOT
from support.transcripts import blocks, follow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def manual(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("sample_graphs", "docs/examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def examples(language, is_runnable):
    found = [
        (page.name, block) for page in PAGES for block in blocks(manual(page), language) if is_runnable(block)
    ]
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[name for name, _ in found])


@examples("python", lambda block: "import passlens" in block and "sample_graphs/" in block)
def test_python_examples_run(block, checkout):
    exec(block, {"__name__": "example"})


@examples("sh", lambda block: re.search(r"^passlens [a-z]+ sample_graphs/", block, re.MULTILINE))
def test_commands_on_the_samples_end_as_the_page_says(block, checkout):
    """With status 0, unless a comment on the line says `exits 1`."""
    for line in re.findall(r"^passlens ([a-z]+ .*)", block.replace("\\\n", ""), re.MULTILINE):
        assert command(*shlex.split(line, comments=True)).status == int("exits 1" in line), line


@pytest.mark.parametrize("page", ["reading-a-model.md", "following-a-pass.md"])
def test_a_tutorial_prints_what_it_shows(page, checkout):
    assert set(follow(manual(page))) == {0}


@pytest.mark.borrows
def test_the_fault_is_found_as_the_tutorial_shows(checkout):
    assert follow(manual("finding-a-fault.md")) == [1, 0, 0]


def test_every_page_and_picture_is_linked():
    linked = "".join(page.read_text("utf-8") for page in PAGES)
    files = [*PAGES[1:], *(ROOT / "docs" / "images").iterdir()]
    assert [file.name for file in files if not re.search(rf"[(/]{re.escape(file.name)}[)#]", linked)] == []


def test_the_worked_example_is_the_shipped_file():
    assert manual("examples/expand_sub.py") in manual("writing-a-pass.md")


def test_every_pass_and_limit_is_listed():
    assert [name for name in catalogue() if f"`{name}`" not in manual("passes.md")] == []
    for limit in limits.all_limits():
        assert f"| `{limit.flag}` | {limit.value:,} |" in manual("serving.md")


def test_the_table_of_dialects_is_up_to_date():
    written = subprocess.check_output([sys.executable, ROOT / "scripts/write_dialects_page.py", "-"])
    assert written.decode() == manual("dialects.md"), "run write_dialects_page.py"
