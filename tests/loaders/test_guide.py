"""Follows the guide up to its section on video: its Python, and its commands fenced as `sh`."""

import re
import shlex
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[2] / "docs" / "your-recordings.md"


@pytest.mark.slow
def test_the_guide_leads_from_a_folder_to_a_model(cli, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    practice = GUIDE.read_text("utf-8").partition("\n## Video\n")[0]  # the rest needs the reader's own video
    for kind, block in re.findall(r"^```(python|sh|text)\n(.*?)^```", practice, re.S | re.M):
        if kind == "python":
            exec(block, names)
        elif kind == "sh":
            printed = "".join(cli(*shlex.split(line)[1:]) for line in block.replace("\\\n", "").splitlines())
        else:  # what the guide shows of the last output, but for revisions and decimals, which vary by machine
            for line in block.splitlines():
                assert _steady(line) in _steady(printed)
    assert names["summary"].clips == 54
    assert (tmp_path / "my-model" / "model.safetensors").is_file()


def _steady(text):
    return " ".join(re.sub(r"@\w+|\d+\.\d+|[#·]+", "", text).split())
