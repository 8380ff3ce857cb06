"""Every architecture and kind of dataset is pushed, and loaded in one new process with an empty cache."""

import pickle
import shutil
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest
from hub.forgery import forged
from hub.outputs import outputs
from safetensors.numpy import load_file
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from kinehub import Clips, load_dataset, push_dataset, zoo
from kinehub.core.clip import Event
from kinehub.core.videos import Video
from kinehub.hub.revision import revision_of
from kinehub.hub.video_files import without_paths
from kinehub.transforms import Legendre, Profile, Resample

pytestmark = pytest.mark.slow

ARCHITECTURES = zoo.list_architectures()
KINDS = ["skeletons", "pairs-in-pixels", "profiles", "videos"]
ON_PROFILES = {"arima", "lstm", "gru", "cnn", "cvae", "cgan", "cwgan", "cvq-vae", "flow"}
ON_VIDEOS = {"pca-ridge", "rrae"}
TINY = {
    "epochs": 1,
    "width": 36,
    "trees": 3,
    "mixtures": 8,
    "frames": 16,
    "primitives": 2,
    "degree": 2,
    "steps": 2,
    "copies": 20,
    "perceptual": 0,
}

LOAD_ALL = """
import pickle, runpy, datasets, polars
from huggingface_hub import hf_hub_download
from kinehub import Clips, load_dataset, zoo
from kinehub.core.videos import videos_of
from kinehub.hub.video_files import without_paths

outputs, found = runpy.run_path({outputs!r})["outputs"], dict()
datasets.config.USE_PARQUET_EXPORT = False  # a service beside the Hub
data = dict((kind, Clips(load_dataset("lab/" + kind, split="train"))) for kind in {kinds})
for kind, clips in data.items():
    plain = datasets.load_dataset("lab/" + kind, revision="v1", split="train")
    table = polars.read_parquet(hf_hub_download("lab/" + kind, "data/train.parquet", repo_type="dataset"))
    found[kind] = without_paths(clips.to_table()), Clips(plain).batch().values, table["id"].to_list()
found["film"] = open(videos_of(data["videos"][0])["front"].path, "rb").read()
found["streamed"] = Clips(load_dataset("lab/stream", split="train", streaming=True)).batch().values
for name, kind in {models}.items():
    try:
        found[name] = outputs(zoo.load("lab/" + name), data[kind])
    except Exception as error:
        found[name] = repr(error)
pickle.dump(found, open("found.pickle", "wb"))
"""

LOAD_OFFLINE = """
from kinehub import load_dataset, zoo
print(zoo.load("lab/quick").architecture, len(load_dataset("lab/videos", split="train")))
print(len(list(load_dataset("lab/profiles", split="train", streaming=True))))
"""


def film(path, frames):
    """A synthetic video of a bar that moves."""
    import av

    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, width=64, height=64)
        for frame in range(frames):
            picture = np.zeros((64, 64, 3), np.uint8)
            picture[frame : frame + 8] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    return Video("front", sha256(path.read_bytes()).hexdigest(), 30.0, 0.0, str(path))._asdict()


@pytest.fixture(scope="module")
def data(few, tmp_path_factory):
    video = film(tmp_path_factory.mktemp("film") / "front.mp4", 40)
    points = np.random.default_rng(0).random((5, 2, 3, 2))
    points[2:, 1] = np.nan
    pairs = Clips.from_arrays([points, points[:3]], joints=["nose", "a", "b"], fps=25, unit="px", up="-y")
    optional = {"bones": (("a", "b"),), "events": (Event("hop", 0, 2),), "recording": "día 1", "start_time": 0.5}
    return {
        "skeletons": few,
        "pairs-in-pixels": Clips(
            replace(clip, confidence=clip.values[..., 0], extra={"age": 30}, **optional) for clip in pairs
        ),
        "profiles": Profile("right_wrist").transform(few),
        "videos": Clips(
            replace(clip, values=clip.values[:30], extra={"videos": [video]})
            for clip in Resample(fps=30).transform(few[:6])
        ),
    }


def kind_for(name):
    return "profiles" if name in ON_PROFILES else "videos" if name in ON_VIDEOS else "skeletons"


def tiny(name):
    if name == "pipeline":
        return zoo.from_pipeline(make_pipeline(Legendre(1), PCA(4), LogisticRegression()))
    if name == "pipeline-regressor":
        return zoo.from_pipeline(make_pipeline(Legendre(1), Ridge()))
    model = zoo.create(name)
    return model.set_params(
        **{key: TINY[key] for key, usual in model.get_params().items() if key in TINY and not isinstance(usual, str)}
    )


@pytest.fixture(scope="module")
def trip(data, connect, stranger, tmp_path_factory):
    """The fitted models, what the other process found, and what it printed and asked for once offline."""
    folder, fitted = tmp_path_factory.mktemp("trip"), {}
    with connect(folder) as hub:
        for kind in KINDS:
            push_dataset(data[kind], f"lab/{kind}", tag="v1")
        push_dataset(data["skeletons"], "lab/stream")
        data["pushed videos"] = Clips(load_dataset("lab/videos", split="train"))  # which were cut and encoded anew
        for name in ARCHITECTURES:
            try:
                clips = data[kind_for(name)]
                fitted[name] = tiny(name).fit(clips, clips.durations if name.endswith("regressor") else None)
                fitted[name].push_to_hub(f"lab/{name}")
            except Exception as error:  # so that it fails its own test alone
                fitted[name] = error
        models = {name: kind_for(name) for name in ARCHITECTURES}
        stranger(
            hub, folder / "other", LOAD_ALL.format(outputs=outputs.__code__.co_filename, kinds=KINDS, models=models)
        )
        hub.log.clear()
        offline = stranger(hub, folder / "other", LOAD_OFFLINE, HF_HUB_OFFLINE="1"), hub.log
    yield fitted, pickle.loads((folder / "other" / "found.pickle").read_bytes()), offline
    shutil.rmtree(folder)


@pytest.fixture
def model(trip, name):
    if isinstance(trip[0][name], Exception):
        raise trip[0][name]
    return trip[0][name]


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_pushed_model_gives_identical_results(trip, data, name, model):
    clips = data["pushed videos" if name in ON_VIDEOS else kind_for(name)]
    np.testing.assert_equal(trip[1][name], outputs(model, clips))


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_weights_of_another_size_are_refused(name, model, tmp_path):
    arrays = load_file(model.save(tmp_path / "model") / "model.safetensors")
    weights = [key for key in arrays if not key.startswith(("familiarity_", "seen_"))]  # any number may be seen
    largest = max(weights, key=lambda key: arrays[key].size)
    with pytest.raises(ValueError, match=r"disagree|damaged"):
        zoo.load(forged(tmp_path / "model", tmp_path / "forged", largest, lambda a: a[(slice(1, None),) * a.ndim]))


@pytest.mark.parametrize("kind", KINDS)
def test_a_pushed_dataset_gives_identical_rows_with_or_without_kinehub(trip, data, kind):
    table, values, ids = trip[1][kind]
    expected = without_paths(data[kind].to_table())
    if kind == "videos":  # which are cut
        expected = expected.set_column(expected.column_names.index("videos"), "videos", table["videos"])
    own = [f"lab/{kind}@{revision_of({'train': data[kind]})}"]  # what rows without a source get
    sources = [names or own for names in expected["sources"].to_pylist()]
    np.testing.assert_equal(table.to_pydict(), expected.to_pydict() | {"sources": sources})
    np.testing.assert_array_equal(values, data[kind].batch().values)
    assert ids == list(data[kind].ids)


def test_videos_arrive_and_rows_stream(trip, data):
    assert sha256(trip[1]["film"]).hexdigest() == trip[1]["videos"][0]["videos"][0][0]["sha256"].as_py()
    np.testing.assert_array_equal(trip[1]["streamed"], data["skeletons"].batch().values)


def test_once_cached_both_load_offline(trip):
    assert trip[2] == ("quick 6\n15\n", [])
