import io
import sys

import pytest

from kinehub import save_dataset
from kinehub.cli.main import main


@pytest.mark.parametrize(("name", "text"), [("opencap-two-view", "OpenCap"), ("lab", "歩く")])
def test_redirected_output_is_utf8_whatever_the_code_page(store, train, monkeypatch, name, text):
    save_dataset(train[:1].with_columns(label="歩く"), "lab")
    file = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file, "cp1252"))
    monkeypatch.setattr(sys, "argv", ["kinehub", "info", name])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert text in file.getvalue().decode()
