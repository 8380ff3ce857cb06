import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import kinehub

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_site_builds_without_warnings_and_lists_everything(tmp_path):
    command = [sys.executable, "-m", "sphinx", "--fail-on-warning", "--quiet", ROOT / "docs", tmp_path]
    build = subprocess.run(command, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr

    for package in ("transforms", "zoo", "analysis", "plots", "perception"):
        page = (tmp_path / f"api/{package}.html").read_text("utf-8")
        module = getattr(kinehub, package)
        names = [name for name in module.__all__ if callable(getattr(module, name))]
        assert [name for name in names if f'id="kinehub.{package}.{name}"' not in page] == []
    catalogue = (tmp_path / "catalogue.html").read_text("utf-8")
    assert [name for name in ("demo-exercises", "utd-mhad", "transfer.everyday") if f">{name}<" not in catalogue] == []


def test_the_citation_and_the_changelog_name_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))["version"] == version
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
