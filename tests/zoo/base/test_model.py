import numpy as np
import pytest
from huggingface_hub import ModelCard

from kinehub import zoo

NOTES = "## Ethics\n\nApproved in Zürich.\n\n- consent: yes"


def test_saving_again_keeps_notes_and_renews_the_rest(train, cli, tmp_path):
    folder = zoo.create("quick", mixtures=2).fit(train[:20]).save(tmp_path / "first").rename(tmp_path / "model")
    card = folder / "README.md"
    edited = card.read_text("utf-8").replace("## Rebuild", "Left knees only.\n\n## Rebuild")
    edited = edited.replace("library_name:", "language: de\nlibrary_name:")
    card.write_text(f"{edited}\n{NOTES}\n", "utf-8", newline="\r\n")
    cli("train", "quick", "demo-exercises", "--set", "mixtures=3", "--out", folder)
    text = card.read_text("utf-8")
    assert text.endswith(f"## Notes\n\nLeft knees only.\n\n{NOTES}\n")
    assert ("mixtures=3" in text, "mixtures=2" in text, ModelCard(text).data.language) == (True, False, "de")
    zoo.load(folder).save(folder)
    assert card.read_text("utf-8") == text


def test_a_card_without_notes_gains_none(train, tmp_path):
    for rows in (20, 30):
        model = zoo.create("quick", mixtures=2).fit(train[:rows])
        model.save(tmp_path / "model")
    assert (tmp_path / "model" / "README.md").read_text("utf-8") == model.card("model")


def test_a_failed_fit_leaves_the_model_as_it_was(train):
    model = zoo.create("quick", mixtures=0)
    with pytest.raises(ValueError, match="mixtures"):
        model.fit(train[:20])
    assert not model.is_trained
    before = model.set_params(mixtures=2).fit(train[:20]).predict(train[:20])
    with pytest.raises(ValueError, match="mixtures"):
        model.set_params(mixtures=0).fit(train[:20], ["a", "b"] * 10)
    np.testing.assert_array_equal(model.predict(train[:20]), before)


def test_saving_in_a_folder_writes_nothing_into_the_store(store, tmp_path):
    zoo.load("quick.ui-prmd").save(tmp_path / "copy")
    assert not store.exists()
