import getpass
import io
import json
import socket
import time
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hub.double import READER
from huggingface_hub import DatasetCard, HfApi, ModelCard, constants

from kinehub import Clips, load_dataset, push_dataset, save_dataset, zoo
from kinehub.cards.dataset import About
from kinehub.transforms import Smooth


@pytest.fixture(scope="module")
def real(few):
    """Clips that do not say that they are synthetic, with no source and no terms."""
    return Clips(replace(clip, history=(), sources=(), license=None) for clip in few[:4])


def test_a_push_is_one_private_commit_with_its_card(hub, models):
    done = models[0].push_to_hub("lab/quick", tag="v1")
    repo = hub.repos["model", "lab/quick"]
    assert (repo.private, len(repo.commits), repo.tags["v1"]) == (True, 2, done.commit)
    assert {name: len(content) for name, content in repo.files.items() if name != ".gitattributes"} == done.files
    assert sorted(done.files) == ["README.md", "config.json", "model.safetensors"]
    assert "zoo.load('lab/quick')" in repo.files["README.md"].decode()
    assert models[0].push_to_hub("lab/quick", tag="v1").commit == done.commit


def test_tags_commits_and_revisions_keep_their_version(hub, models, few):
    first, rows = models[0].push_to_hub("lab/quick", tag="v1"), push_dataset({"a": few[:2], "b": few[2:3]}, "lab/data")
    models[1].push_to_hub("lab/quick")
    push_dataset(few[:5], "lab/data", tag="v2")
    assert [zoo.load("lab/quick", at).mixtures for at in (None, "v1", first.commit, first.revision)] == [9, 8, 8, 8]
    assert load_dataset(f"lab/data@{rows.revision}").num_rows == {"a": 2, "b": 1}
    assert load_dataset("lab/data", revision="v2").num_rows == {"train": 5}
    assert [name for name in hub.repos["dataset", "lab/data"].files if "/" in name] == ["data/train.parquet"]
    with pytest.raises(ValueError, match="'v1' of lab/quick names another version"):
        models[1].push_to_hub("lab/quick", tag="v1")


def test_only_the_chosen_split_is_fetched(hub, few):
    push_dataset({"train": few[:2], "test": few[2:3]}, "lab/data")
    assert len(load_dataset("lab/data", split="test")) == 1
    assert not [line for line, _ in hub.log if line.endswith("train.parquet")]


def test_a_dry_run_lists_what_a_push_sends(hub, few, cli, monkeypatch):
    save_dataset(few, "mine")
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        planned = json.loads(cli("push", "mine", "lab/data", "--dry-run", "--json"))
        assert "Nothing was sent" in cli("push", "quick.ui-prmd", "lab/quick", "--dry-run")
    assert hub.log == []
    assert f"Pushed lab/data@{planned['revision']} (private)" in cli("push", "mine", "lab/data")
    sent = hub.repos["dataset", "lab/data"].files
    assert planned["files"] == {name: len(content) for name, content in sent.items() if name != ".gitattributes"}


@pytest.mark.parametrize("fault", ["drop", "drop answer", 429, 500])
@pytest.mark.parametrize("step", ["/repos/create", "/preupload/", "/objects/batch", "PUT /blobs", "/commit/", "/tag/"])
def test_a_failed_push_leaves_a_whole_version_and_can_be_repeated(hub, few, monkeypatch, step, fault):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the client's own retries
    push_dataset(few[:1], "lab/data", tag="v1")
    hub.faults[step] = fault
    with pytest.raises(ConnectionError, match=r"Every version there is whole.*[Rr]epeat it"):
        push_dataset(few[:2], "lab/data", tag="v2")
    hub.faults.clear()
    has_landed = step == "/tag/" or (step, fault) == ("/commit/", "drop answer")
    assert len(load_dataset("lab/data", split="train")) == 1 + has_landed
    push_dataset(few[:2], "lab/data", tag="v2")
    repo = hub.repos["dataset", "lab/data"]
    assert [repo.tags["v1"], repo.tags["v2"]] == list(repo.commits)[1:]
    assert len(pl.read_parquet(io.BytesIO(repo.files["data/train.parquet"]), columns=["id"])) == 2


def test_two_pushes_at_once_do_not_mix(hub, models):
    models[0].push_to_hub("lab/quick")
    repo = hub.repos["model", "lab/quick"]
    hub.faults["/preupload/"] = lambda: repo.commit(dict(repo.files))
    with pytest.raises(ConnectionError, match="Someone else pushed"):
        models[1].push_to_hub("lab/quick")
    assert zoo.load("lab/quick").mixtures == 8


def test_what_is_missing_is_named_with_its_remedy(hub, models, monkeypatch):
    models[0].push_to_hub("lab/quick")
    for call, error, message in [
        (lambda: zoo.load("lab/quick", "v9"), ValueError, "no revision 'v9'. Give one of its tags"),
        (lambda: zoo.load("lab/slow"), ValueError, "no model lab/slow.*Check the name"),
        (lambda: load_dataset("lab/quick"), ValueError, "no dataset lab/quick"),
        (lambda: models[1].push_to_hub("quick"), ValueError, "as owner/name"),
        (lambda: models[1].push_to_hub("lab/quick", tag="a b"), ValueError, "tag such as"),
        (lambda: models[1].push_to_hub("others/quick"), PermissionError, "Check the owner's name"),
        (lambda: models[1].push_to_hub("lab/quick", token=READER), PermissionError, "token that may write"),
        (lambda: models[1].push_to_hub("lab/new", token="expired"), PermissionError, "hf auth login"),
    ]:
        with pytest.raises(error, match=message):
            call()
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(PermissionError, match=r"needs a Hugging Face token.*hf auth login"):
        models[1].push_to_hub("lab/quick")
    with pytest.raises(ValueError, match="if it is private, run 'hf auth login'"):
        zoo.load("lab/quick", "v1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ConnectionError, match="unset HF_HUB_OFFLINE"):
        load_dataset("lab/data")


def test_a_repository_of_something_else_is_neither_overwritten_nor_fetched(hub, models):
    HfApi().create_repo("lab/bert")
    repo = hub.repos["model", "lab/bert"]
    repo.commit({"config.json": b'{"model_type": "bert"}', "model.safetensors": bytes(1000)})
    with pytest.raises(ValueError, match="no kinehub model"):
        models[0].push_to_hub("lab/bert")
    with pytest.raises(ValueError, match="not saved by kinehub"):
        zoo.load("lab/bert")
    assert (len(repo.commits), [line for line, _ in hub.log if "safetensors" in line]) == (2, [])


def test_a_public_push_needs_terms_that_allow_it(hub, real):
    barred = Smooth().transform(real[:1].with_columns(license="research only, no redistribution", sources=[["ntu@1"]]))
    with pytest.raises(ValueError, match=r"4 clips have unknown terms.*state its terms"):
        push_dataset(real, "lab/data", private=False)
    with pytest.raises(ValueError, match="1 clips from ntu@1 have the terms 'research only"):
        push_dataset([barred, real[1:]], "lab/data", private=False, license="cc0-1.0")
    with pytest.raises(ValueError, match="already have terms"):
        push_dataset(barred, "lab/data", private=False, license="cc0-1.0")
    assert hub.log == []
    assert push_dataset(barred, "lab/kept").private
    with pytest.raises(ValueError, match="exists and is private"):
        push_dataset(real, "lab/kept", private=False, license="mit")

    done = push_dataset(real, "lab/data", private=False, license="CC BY 4.0")
    assert DatasetCard(done.card).data.license == "cc-by-4.0"
    assert list(load_dataset("lab/data", split="train")["license"]) == ["cc-by-4.0"] * 4
    with pytest.raises(ValueError, match=r"lab/data would be public.*unknown terms"):
        push_dataset(real, "lab/data")
    with pytest.raises(ValueError, match="exists and is public"):
        push_dataset(real, "lab/data", private=True, license="mit")
    assert len(hub.repos["dataset", "lab/data"].commits) == 2


def test_weights_and_samples_may_be_public_and_name_the_terms(few):
    model = zoo.create("gaussian", degree=2).fit(few.with_columns(license="research only", history=[[]] * len(few)))
    assert "Terms of the data: research only" in model.push_to_hub("lab/weights", private=False).card
    assert "training data: research only" in push_dataset(model.sample(2), "lab/samples", private=False).card


def test_the_card_names_the_data_the_figures_and_the_command(hub, few, test, cli):
    data = push_dataset({"train": few, "test": test[:3]}, "lab/data")
    cli("train", "quick", "lab/data", "--name", "mine", "--set", "mixtures=8")
    cli("push", "mine", "lab/quick", "--public", "--license", "mit")
    card = ModelCard(hub.repos["model", "lab/quick"].files["README.md"].decode())
    assert (card.data.library_name, card.data.license, card.data.datasets[0]) == ("kinehub", "mit", "lab/data")
    figure = card.data.eval_results[0]
    assert (figure.metric_name, figure.metric_value) == (
        "accuracy (test split, held-out people; synthetic clips)",
        zoo.load("lab/quick").score(test[:3]),
    )
    command = f"train quick lab/data@{data.revision} --set mixtures=8 --name mine"
    assert f"kinehub {command}" in card.text
    push_dataset(few[:6], "lab/data")
    cli(*command.split())
    np.testing.assert_array_equal(zoo.load("mine").predict_proba(few), zoo.load("lab/quick").predict_proba(few))
    assert f"- dataset lab/data@{data.revision}" in cli("info", "lab/quick")


def test_no_path_and_no_user_name_is_pushed(hub, real, tmp_path, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "asmith")
    data = real.with_columns(
        id=["/home/asmith/Gait Study/a/walk.c3d", r"C:\Users\ASmith\b\walk.c3d", "walk.c3d", "asmith_01"],
        label=["sit/stand", "m/s", "sit/stand", "/home/asmith"],
        subject=["asmith", "user", "blacksmith", "s2"],
        recording=["~/Gait Study/a.mp4", "file:///mnt/secret/b.mp4", None, r"\\server\secret\c.mp4"],
        sources=[["asmith@0123456789ab"], ["asmith/gait@0123456789ab"], [], []],
        history=[["read('/mnt/secret/My Files/a.trc', fps=30)", "pose from /mnt/secret/a.mp4"], [], [], []],
        notes=[{"file": "../secret/x.csv", "page": "https://example.org/a/b"}] * 4,
    )
    done = push_dataset(data, "lab/data", about=About(summary=f"Imported from {tmp_path}/files by asmith"))
    rows = load_dataset("lab/data", split="train").remove_columns("positions").to_dict()
    assert rows["id"] == ["walk.c3d (2)", "walk.c3d (3)", "walk.c3d", "user_01"]
    assert rows["label"] == ["sit/stand", "m/s", "sit/stand", "user (2)"]
    assert rows["subject"] == ["user (3)", "user", "blacksmith", "s2"]
    assert rows["recording"] == ["a.mp4", "b.mp4", None, "c.mp4"]
    assert rows["history"][0] == ["read('a.trc', fps=30)", "pose from a.mp4"]
    assert rows["notes"][0] == {"file": "x.csv", "page": "https://example.org/a/b"}
    assert done.replaced["asmith_01"] == "user_01"

    model = zoo.create("quick", mixtures=8).fit(data)
    model.command_ = f"kinehub train quick {tmp_path}/data --out asmith-model"
    model.push_to_hub("lab/quick")
    assert zoo.load("lab/quick").command_ == "kinehub train quick data --out user-model"
    assert "asmith-model" in model.command_
    sent = [str(rows).encode(), *(content for repo in hub.repos.values() for content in repo.files.values())]
    sent = b"".join(sent).replace(b"asmith/gait", b"").lower()
    assert [word for word in ("asmith", "secret", "gait study", tmp_path.name) if word.encode() in sent] == []


def test_tests_reach_only_the_double():
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(AssertionError, match="tried to reach"):
        socket.create_connection(other.getsockname())
