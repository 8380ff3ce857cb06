import pytest

from kinehub import read


@pytest.fixture
def load(tmp_path):
    """Saves some content under a name, and reads it."""

    def run(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(tmp_path / name, **options)

    return run
