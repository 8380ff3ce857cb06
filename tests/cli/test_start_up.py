"""What a small job imports decides how long it takes."""

import io
import sys

import pytest

from kinehub import write
from kinehub.core.progress import progress

NEVER = {"datasets", "torch", "plotly", "av", "jinja2", "huggingface_hub.hf_api"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "unused"),
    [(["predict", "quick.ui-prmd"], NEVER), (["measure"], NEVER | {"sklearn", "scipy.stats", "scipy.signal"})],
)
def test_one_file_imports_only_what_it_uses(python, train, tmp_path, command, unused):
    write(train[0], tmp_path / "one.c3d")
    printed = python(
        f"import atexit, sys; sys.argv[1:] = {[*command, str(tmp_path / 'one.c3d')]!r}\n"
        f"atexit.register(lambda: print(sorted({unused!r} & sys.modules.keys())))\n"
        "from kinehub.cli.main import main; main()"
    )
    assert "one.c3d" in printed
    assert printed.splitlines()[-1] == "[]"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_only_a_terminal_gets_a_progress_bar(monkeypatch, is_terminal):
    errors, items = io.StringIO(), [1, 2]
    errors.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", errors)
    shown = progress(items, "Counting")
    assert (shown is not items) == is_terminal
    assert list(shown) == items
