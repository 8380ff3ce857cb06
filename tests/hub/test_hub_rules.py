"""The Hub's rules for cards, commits and folders, which the double enforces."""

import datasets
import numpy as np
import pytest
from filmed import figure, write_video
from hub.double import card_faults
from huggingface_hub import DatasetCard, ModelCard

from kinehub import Clips, load_dataset, push_dataset, zoo
from kinehub.cards.model import Evaluation
from kinehub.core.videos import videos_of
from kinehub.hub.remote import Repo
from kinehub.loaders.paired.views import View, pair, piece


@pytest.mark.parametrize(
    ("dataset", "kind", "revision"),
    [
        ("Gait study@1234567890e2", "Gait-study", "1234567890e2"),
        ("lab/gait@012345678901", "lab/gait", "012345678901"),
        ("one@1, two@2", "one-1-two-2", None),
        ("歩行@123456789012", "unnamed", "123456789012"),
    ],
)
def test_a_figure_on_any_dataset_can_be_pushed(few, dataset, kind, revision):
    model = zoo.create("quick", mixtures=8).fit(few)
    model.evaluations_.append(Evaluation(dataset, "held-out people", "accuracy", 0.5, 10))
    (figure,) = ModelCard(model.push_to_hub("lab/quick").card).data.eval_results
    assert (figure.dataset_type, figure.dataset_revision) == (kind, revision)


@pytest.mark.parametrize(
    "metadata",
    [
        "license: other",
        "model-index: [{results: [{dataset: {name: a, type: Gait study}}]}]",
        "model-index: [{results: [{dataset: {name: a, type: a, revision: 1234567890e2}}]}]",
        "configs: [{data_files: [{split: All}]}]",
    ],
)
def test_a_card_that_the_hub_refuses_makes_no_repository(hub, metadata):
    card = f"---\n{metadata}\n---\n"
    assert card_faults(card)
    with pytest.raises(ValueError, match=r"refuses the card.*fails to match"):
        Repo("model", "lab/quick", "config.json").push({"README.md": card.encode()}, "0", {}, None, None, None, False)
    assert hub.repos == {}


def test_other_terms_have_a_name_and_a_file(hub, few, models):
    done = push_dataset(few[:1].with_columns(license="Ask Dr. Müller [by post]"), "lab/data")
    repo = hub.repos["dataset", "lab/data"]
    assert DatasetCard(done.card).data["license_name"] == "ask-dr-m-ller-by-post"
    assert "Ask Dr. Müller [by post]" in repo.files["LICENSE"].decode()
    push_dataset(few[:1].with_columns(license="mit"), "lab/data")
    assert "LICENSE" not in repo.files
    repo.commit(repo.files | {"LICENSE": b"My own words"})
    for terms in ("research only", "mit"):
        assert "LICENSE" not in push_dataset(few[:2].with_columns(license=terms), "lab/data").files
        assert repo.files["LICENSE"] == b"My own words"
    models[0].push_to_hub("lab/quick", license="for teaching")
    assert b"for teaching" in hub.repos["model", "lab/quick"].files["LICENSE"]


def test_a_split_called_all_opens_with_and_without_kinehub(few, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    done = push_dataset({"all": few[:2], "1e3": few[:1]}, "lab/data")
    assert load_dataset("lab/data").num_rows == {"all": 2, "1e3": 1}
    (folder,) = (tmp_path / "hf" / "hub").glob(f"*/snapshots/{done.commit}")
    (folder / "README.md").write_text(done.card)
    assert datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache")).num_rows == {"all_clips": 2, "1e3": 1}


@pytest.mark.slow
def test_many_videos_go_in_small_commits_and_folders_with_a_whole_version_after_each(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("kinehub.loaders.push._MOST_IN_FOLDER", 40)
    hub.most_in_folder = 100
    pictures = np.random.default_rng(0).integers(0, 255, (420, 16, 16, 3), np.uint8)
    film = write_video(tmp_path / "a.mp4", pictures, np.arange(420) / 30)
    whole = pair(figure(np.zeros(420), fps=30), {"front": View(film, 0)})
    clips = [piece(whole, start, start + 2, str(start)) for start in range(0, 420, 4)]

    hub.faults["/commit/"] = lambda: hub.faults.update({"/commit/": 403})
    with pytest.raises(PermissionError):
        push_dataset(clips, "lab/data")
    hub.faults.clear()
    push_dataset(clips, "lab/data")
    paths = {videos_of(clip)["front"].path for clip in Clips(load_dataset("lab/data", split="train"))}
    assert len(paths - {None}) == 105
    push_dataset(clips[:1], "lab/data")
    commits = hub.repos["dataset", "lab/data"].commits.values()
    counts = [(sum("videos/" in name for name in files), "kinehub.json" in files) for files in commits]
    assert counts == [(0, False), (99, False), (105, True), (106, True), (106, True), (7, True), (1, True)]
