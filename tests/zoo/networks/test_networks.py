import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from kinehub import Clips, load_dataset, zoo
from kinehub.core.body.joints import mirrored
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.transforms import ToSkeleton
from kinehub.zoo.registry import ARCHITECTURES

TINY = {
    "hybrid": {"width": 16, "members": 2, "frames": 16},
    "st-gcn": {"width": 4, "frames": 8},
    "hyperformer": {"width": 36, "frames": 8},
}


@pytest.fixture(scope="module")
def few(train):
    return train[np.isin(train.labels, ["deep squat", "standing shoulder abduction"])][::3]


@pytest.fixture(scope="module")
def hybrid(train):
    return zoo.create("hybrid", **TINY["hybrid"], epochs=40, learning_rate=0.02).fit(train[::3])


def ntu_like(frames, classes=2):
    arrays = np.random.default_rng(0).normal(size=(classes, frames, 2, 25, 3))
    arrays[:, :, 1] = np.nan
    return Clips.from_arrays(arrays, joints=KINECT_V2, fps=30, unit="m", up="z", labels=range(classes))


def unfitted(architecture, clips, **settings):
    model = zoo.create(architecture, **settings)
    model._begin_classifying(clips, None)
    return model


@pytest.mark.parametrize("preset", [None, "ntu"])
@pytest.mark.parametrize(("architecture", "count"), [("st-gcn", 3_098_832), ("hyperformer", 2_729_194)])
def test_published_numbers_of_parameters(architecture, count, preset):
    with torch.device("meta"):
        module = unfitted(architecture, ntu_like(4, 60), preset=preset)._build()
    assert sum(weight.numel() for weight in module.parameters()) == count


def test_nine_block_variant_and_schedules():
    nine = unfitted("st-gcn", ntu_like(4), preset="nine-block")
    layers = [block.temporal.convolution for block in nine._build().blocks]
    assert [layer.out_channels for layer in layers] == [64] * 3 + [128] * 3 + [256] * 3
    assert [layer.stride[0] for layer in layers] == [1, 1, 1, 2, 1, 1, 2, 1, 1]
    assert [nine._recipe.rate(done) for done in (9.9, 10, 25)] == pytest.approx([1, 0.1, 0.01])
    recipe = zoo.create("hyperformer", preset="ntu")._recipe
    assert [recipe.rate(done) for done in (0.5, 4, 109, 110, 139)] == pytest.approx([0.2, 1, 1, 0.1, 0.01])


def test_st_gcn_preset_pads_raw_coordinates_with_zeros():
    clips = ntu_like(10)
    model = unfitted("st-gcn", clips, preset="ntu", input="taylor")
    points = model._points(model._prepare(clips.batch()), True).numpy()
    assert points.shape == (2, 300, 2, 25, 3)
    np.testing.assert_array_equal(points[1, :7, 0], np.diff(clips[1].positions[:8, 0, np.argsort(KINECT_V2)], axis=0))
    assert not points[:, 7:].any()
    assert not points[:, :, 1].any()
    with pytest.raises(ValueError, match=r"at most 300 frames.*0, 1"):
        zoo.create("st-gcn", preset="ntu").fit(ntu_like(301))


def test_hyperformer_preset_resizes_the_central_window():
    clips = ntu_like(100)
    model = unfitted("hyperformer", clips, preset="ntu")
    points = model._points(model._prepare(clips.batch()), False)[0, :, 0].numpy()
    raw = torch.tensor(clips[0].positions[:, 0])
    window = (raw - raw[0, 1])[2:98].permute(1, 2, 0)
    resized = torch.nn.functional.interpolate(window, 64, mode="linear").permute(2, 0, 1)
    wanted = resized - resized[:, 20:21]
    wanted[:, 20] = resized[:, 20]
    np.testing.assert_allclose(points, wanted[:, np.argsort(KINECT_V2)], atol=1e-4)


@pytest.mark.parametrize("architecture", ["st-gcn", "hyperformer"])
@pytest.mark.slow
def test_overfits_the_ntu_samples(sources, architecture):
    clips = Clips(list(load_dataset("ntu-60.partial", source=sources / "ntu-samples").values()))
    settings = TINY[architecture] | {"width": 8} if architecture == "st-gcn" else TINY[architecture]
    assert len(set(clips.labels)) == 6
    assert (
        zoo.create(architecture, **settings, epochs=20, learning_rate=0.01, augment=False).fit(clips).score(clips) == 1
    )


@pytest.mark.parametrize("architecture", TINY)
def test_saves_loads_and_embeds_any_skeleton(architecture, few, tmp_path):
    flat = [replace(clip, values=clip.values[..., ::2], up=None, unit="px") for clip in ToSkeleton().transform(few)]
    settings = TINY[architecture] | ({} if architecture == "hybrid" else {"input": "taylor"})
    model = zoo.create(architecture, **settings, epochs=1).fit([*flat, replace(flat[0], values=flat[0].values[:1])])
    loaded = zoo.load(model.save(tmp_path))
    np.testing.assert_array_equal(loaded.predict_proba(flat), model.predict_proba(flat))
    np.testing.assert_allclose(loaded.embed(flat[2]), model.embed(flat)[2:3], atol=1e-4)
    assert model.embed(flat).shape[1] == {"hybrid": 128, "st-gcn": 16, "hyperformer": 36}[architecture]


def test_hybrid_learns_and_ignores_place_size_and_order_of_joints(hybrid, test):
    assert hybrid.score(test) > 0.9
    moved = [replace(c, values=3 * c.values[:, :, ::-1] + 5, joints=c.joints[::-1]) for c in test[:5]]
    np.testing.assert_allclose(hybrid.predict_proba(moved), hybrid.predict_proba(test[:5]), atol=1e-3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(hybrid)).predict(test), hybrid.predict(test))


def test_mirroring_leaves_labels_that_name_a_side_apart(few):
    right = list(few[few.labels != "deep squat"])
    both = [*right, *(replace(clip, values=mirrored(clip.values, clip.joints)) for clip in right)]
    sides = np.repeat(["as recorded", "mirrored"], len(right))
    model = zoo.create("hybrid", **TINY["hybrid"], partner=0, epochs=80, learning_rate=0.02).fit(both, sides)
    assert model.score(both, sides) == 1


def test_a_pause_takes_fewer_frames_than_its_time(hybrid, test):
    clip = test[0]
    paused = replace(clip, values=np.concatenate([clip.values[[0] * len(clip.values)], clip.values]))
    frames = hybrid._prepare(Clips(paused).batch()).values
    assert np.isclose(frames, frames[0], atol=1e-4).all(axis=(1, 2, 3)).mean() == pytest.approx(0.4 / 2, abs=0.05)


def test_fine_tuning_keeps_the_features_and_no_path(hybrid, few, tmp_path):
    parent, labels = hybrid.save(tmp_path / "parent"), np.where(few.labels == "deep squat", "legs", "arms")
    tuned = zoo.create("hybrid", init=parent, epochs=15).fit(few, labels)
    assert list(tuned.classes_) == ["arms", "legs"]
    assert (tuned.width, zoo.load(tuned.save(tmp_path / "tuned")).width) == (128, 16)
    assert tuned.score(few, labels) == 1
    name = "stem.convolution.weight"
    assert np.corrcoef(tuned.weights_[name].ravel(), hybrid.weights_[name].ravel())[0, 1] > 0.9
    assert all(str(tmp_path).encode() not in file.read_bytes() for file in tuned.save(tmp_path / "child").iterdir())
    with pytest.raises(ValueError, match="have width=16, but got 32"):
        zoo.create("hybrid", init=parent, width=32).fit(few)
    with pytest.raises(ValueError, match="trained weights of st-gcn, not hybrid"):
        zoo.create("st-gcn", init=parent).fit(few)


def test_a_graph_network_takes_its_input_and_sizes_from_the_init_weights(few):
    parent = zoo.create("st-gcn", **TINY["st-gcn"], input="taylor", epochs=1).fit(few)
    child = zoo.create("st-gcn", init=parent, epochs=1, learning_rate=1e-9).fit(few)
    np.testing.assert_allclose(child.predict_proba(few), parent.predict_proba(few), atol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "settings", "message"),
    [
        ("st-gcn", {"input": "tailor"}, "Did you mean 'taylor'"),
        ("st-gcn", {"preset": "ntu60"}, "Did you mean 'ntu'"),
        ("hyperformer", {"width": 64}, "multiple of 36"),
        ("hybrid", {"device": "gpu"}, "such as .*, but got 'gpu'"),
        ("hybrid", {"device": "cuda:99"}, "device that torch has here"),
        ("hybrid", {"random_state": None}, "random_state to be a whole number"),
        ("hybrid", {"augment": "no"}, "True or False"),
        ("hybrid", {"frames": 2}, "frames to be a whole number"),
        ("hybrid", {"learning_rate": "fast"}, "learning_rate above 0"),
    ],
)
def test_bad_settings_are_named(architecture, settings, message, few):
    with pytest.raises(ValueError, match=message):
        zoo.create(architecture, **settings).fit(few)


def test_weights_too_large_for_half_precision_stay_finite(few):
    model = unfitted("st-gcn", few, **TINY["st-gcn"])
    module = model._new_module()
    torch.nn.init.constant_(module.head.weight, 1e5)
    model._keep(module)
    assert (model.weights_["head.weight"] == 1e5).all()
    assert model.weights_["blocks.0.mask"].dtype == np.float16


OUTSIDE = """
from torch import nn
from kinehub import zoo

@zoo.register("my-mlp")
class MLP(nn.Sequential):
    '''One hidden layer.'''
    def __init__(self, shape, classes, hidden=8):
        inputs = shape[0] * shape[1] * shape[2] * shape[3]
        super().__init__(nn.Flatten(), nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, classes))
"""


def test_an_outside_module_trains_saves_and_loads(tmp_path, monkeypatch, few):
    (tmp_path / "lab_models.py").write_text(OUTSIDE)
    monkeypatch.syspath_prepend(tmp_path)
    for table in ("entries", "origins"):  # so that it is gone afterwards
        monkeypatch.setattr(ARCHITECTURES, table, dict(getattr(ARCHITECTURES, table)))
    import lab_models

    model = zoo.create("my-mlp", hidden=12, frames=8, epochs=40).fit(few)
    assert (model.score(few), model.embed(few).shape) == (1, (len(few), 12))
    assert "One hidden layer." in model.card()
    for copy in zoo.load(model.save(tmp_path / "saved")), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(few), model.predict_proba(few))
    child = zoo.create("my-mlp", init=model, epochs=1).fit(few)
    assert (child.hidden, child.embed(few).shape[1]) == (8, 12)
    with pytest.raises(ValueError, match="already is an architecture 'quick'"):
        zoo.register("quick")(lab_models.MLP)
    del ARCHITECTURES.entries["my-mlp"]
    with pytest.raises(ValueError, match="register"):
        zoo.load(tmp_path / "saved")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("architecture", TINY)
def test_gpu_predicts_as_the_cpu_does(architecture, few):
    model = zoo.create(architecture, **TINY[architecture], epochs=3, device="cuda").fit(few)
    np.testing.assert_allclose(model.predict_proba(few), model.set_params(device="cpu").predict_proba(few), atol=0.01)


@pytest.mark.parametrize("name", [name for name in zoo.list_models() if name.split(".")[0] in TINY and "utd" in name])
@pytest.mark.slow
def test_shipped_weights_score_what_their_cards_say(sources, name):
    model = zoo.load(name)
    assert model.score(load_dataset("utd-mhad", split="test")) == pytest.approx(model.evaluations_[0].value, abs=0.005)
