"""The manual's examples run: each page's Python blocks in order, and its `verisamp` commands."""

import re
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
QUICK = "tutorial.md", "README.md"


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in PAGES])
def test_examples(name, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "page", module := types.ModuleType("page"))
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", PAGES[name].read_text("utf-8"), re.M | re.S):
        if language == "python":
            exec(compile(block, name, "exec"), vars(module))
        for line in re.findall(r"^verisamp (.*)", block, re.M) * (language == "sh"):
            done = cli(*shlex.split(line, comments=True))
            assert done.returncode == line.endswith("# fails"), (line, done.stdout, done.stderr)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    links = re.findall(r"\]\((?!http)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []
