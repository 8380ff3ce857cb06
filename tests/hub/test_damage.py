"""A store whose files are damaged, left over or read-only."""

import json
import os
import signal
from dataclasses import replace

import numpy as np
import pytest
from filmed import figure, film, squats

from kinehub import Clips, analysis, load_dataset, save_dataset, zoo
from kinehub.cards.dataset import About
from kinehub.core.files import cached, scratch_folder, staged
from kinehub.core.home import cache_folder, home
from kinehub.hub.store import DATASETS, MODELS
from kinehub.loaders.paired.views import View, pair
from kinehub.loaders.save import export_dataset


def zero_the_middle(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(64))


DAMAGE = {
    "zeroed": zero_the_middle,
    "cut off": lambda path: os.truncate(path, path.stat().st_size // 2),
    "deleted": os.remove,
}
damages = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_number_is_not_taken_for_a_revision(few, cli):
    revision = save_dataset(few[:1], "lab")
    for start in (revision[:1], revision[:5]):
        assert revision in cli("remove", f"lab@{start}", fails=True)
        with pytest.raises(ValueError, match="at least the first 6"):
            analysis.remove_version(f"lab@{start}")
        for name in ("lab", DATASETS.folder("lab")):
            with pytest.raises(ValueError, match="at least the first 6"):
                load_dataset(name, revision=start)
    assert analysis.remove_version(f"lab@{revision[:6]}") == [f"lab@{revision}"]


@damages
@pytest.mark.parametrize("pattern", ["data/*", "kinehub.json", "videos/*"])
def test_saving_again_repairs_a_dataset(tmp_path, pattern, damage):
    clip = pair(figure(squats(np.arange(500) / 100)), {"front": View(film(tmp_path / "a.mp4", 0.3), 0)})
    save_dataset(clip, "lab")
    folder = DATASETS.folder("lab")
    (folder / "README.md").write_text("My notes")
    before = files_in(folder)
    damage(next(folder.glob(pattern)))
    save_dataset(clip, "lab")
    assert files_in(folder) == before


@damages
def test_a_damaged_split_says_how_to_repair_it_and_keeps_its_description(few, damage):
    save_dataset(few, "lab", About(title="First"))
    damage(DATASETS.folder("lab") / "data/train.parquet")
    with pytest.raises(ValueError, match=r"is damaged.*Save or import the same data again"):
        load_dataset("lab")
    save_dataset(few, "lab")
    assert json.loads((DATASETS.folder("lab") / "kinehub.json").read_text())["about"]["title"] == "First"


def test_a_whole_version_is_left_as_it_is(few):
    save_dataset(few[:2], "lab")
    before = files_in(DATASETS.root / "lab")
    save_dataset(Clips(replace(clip, sources=("other@0123456789ab",)) for clip in few[:2]), "lab")
    assert files_in(DATASETS.root / "lab") == before


@damages
@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
def test_saving_again_repairs_a_model(models, few, file, damage):
    zoo.save(models[0], "mine")
    damage(MODELS.folder("mine") / file)
    zoo.save(models[0], "mine")
    np.testing.assert_array_equal(zoo.load("mine").predict_proba(few), models[0].predict_proba(few))


@pytest.mark.parametrize("text", ["", "[]", "null", '[{"revision": "../.."}]', '[{"revision": "0123456789ab"}]'])
def test_a_damaged_log_loses_no_version_and_the_next_save_mends_it(few, cli, text):
    first, second = (save_dataset(few[:size], "lab") for size in (1, 2))
    os.utime(DATASETS.folder("lab", first), (0, 0))
    log = DATASETS.root / "lab" / "versions.json"
    log.write_text(text)
    assert [line.split()[1::2] for line in cli("list").splitlines() if " lab " in line] == [[second, "2"]]
    with pytest.warns(UserWarning, match=f"lab@{second} was taken as the latest"):
        assert len(load_dataset("lab", split="train")) == 2
    save_dataset(few[:2], "lab")
    assert [version["revision"] for version in json.loads(log.read_text())] == [first, second]


@damages
def test_a_cached_file_is_made_once_and_again_after_damage(tmp_path, damage):
    made = []
    for _ in range(2):
        path = cached(tmp_path / "copy.arrow", lambda path: made.append(path.write_bytes(b"x" * 999)))
    damage(path)
    assert (cached(path, lambda path: path.write_bytes(b"new")).read_bytes(), len(made)) == (b"new", 1)


@damages
def test_a_damaged_unpacked_copy_gives_the_stored_values(few, monkeypatch, damage):
    monkeypatch.setattr("kinehub.core.parallel.shards._IN_MEMORY_BYTES", 0)
    save_dataset(few, "lab")
    load_dataset("lab")
    damage(next(cache_folder("arrow").glob("*.arrow")))
    np.testing.assert_array_equal(Clips(load_dataset("lab", split="train")).batch().values, few.batch().values)


def killed_while_writing(target):
    if pid := os.fork():
        os.waitpid(pid, 0)
        assert list(target.parent.glob(".partial-*"))
        return
    with staged(target) as partial:
        partial.write_text("half")
        os.kill(os.getpid(), signal.SIGKILL)


def test_the_next_save_clears_away_a_killed_one_and_nothing_else(few, models, tmp_path):
    folder = tmp_path / "out"
    (folder / ".partial-results").mkdir(parents=True)
    (folder / ".partial-results" / "mine.csv").touch()
    with scratch_folder(folder) as in_use:
        killed_while_writing(folder / "first")
        export_dataset(few[:1], folder / "second")
        assert set(folder.glob(".partial-*")) == {folder / ".partial-results", in_use.parent}
    killed_while_writing(folder / "model" / "config.json")
    models[0].save(folder / "model")
    killed_while_writing(MODELS.root / "never-again" / "0123456789ab")
    save_dataset(few[:1], "lab")
    assert list(tmp_path.rglob(".partial-*")) == [folder / ".partial-results"]


@pytest.mark.slow
def test_the_next_process_clears_away_the_scratch_files_of_a_killed_one(python):
    spill = (
        "import os, pyarrow; from kinehub.core.arrow import spool; spool.SPILL_BYTES = 0; "
        "spool.Spool().add(pyarrow.table({'a': [1]}))"
    )
    python(spill + "; os._exit(0)")
    assert len(list(cache_folder("scratch").rglob("*.arrow"))) == 1
    python(spill)
    assert not list(cache_folder("scratch").iterdir())


def test_a_store_that_cannot_be_written_blocks_only_saves_into_it(few, models, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # which stops even an administrator, as permissions would not
    monkeypatch.setenv("KINEHUB_HOME", str(tmp_path / "file" / "store"))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    assert cache_folder("push") == tmp_path / "cache" / "push"
    assert zoo.load(models[0].save(tmp_path / "model")).mixtures == 8
    export_dataset(few[:1], tmp_path / "data")
    assert len(load_dataset(tmp_path / "data", split="train")) == 1
    with pytest.raises(PermissionError, match=f"may not write in {home()}.*set KINEHUB_HOME"):
        save_dataset(few[:1], "lab")
