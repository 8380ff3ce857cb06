"""Runs the Python of each page, top to bottom. A block fenced as `py` needs the reader's own files, and is left."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def code_of(name):
    return re.findall(r"^```python\n(.*?)^```", PAGES[name].read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("name", [name for name in PAGES if code_of(name)])
def test_examples_run(name, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KINEHUB_SOURCES", raising=False)
    exec(compile("\n".join(code_of(name)), name, "exec"), {"__name__": "example"})


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []
