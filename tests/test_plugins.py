"""The package that docs/plugins.md describes is installed, beside a broken one, and used from the shell."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import kinehub
from kinehub import save_dataset, transforms, zoo
from kinehub.cards.dataset import About
from kinehub.loaders.builtin import Builtin, Config
from kinehub.loaders.recordings import READERS, parse
from kinehub.zoo import registry
from kinehub.zoo.base.classifier import Classifier
from kinehub.zoo.base.generator import Generator
from kinehub.zoo.base.regressor import Regressor
from kinehub.zoo.video.base import VideoModel

MANUAL = (Path(__file__).parents[1] / "docs/plugins.md").read_text("utf-8")
PLUGIN = "\n".join(re.findall(r"^```py\n(.*?)^```", MANUAL, re.S | re.M))
FAULT = "The plug-in broken failed to load (ModuleNotFoundError: No module named 'a_library_that_is_missing')"

SAVE_PIPELINE = """
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from kinehub import load_dataset, zoo
from lab_kinehub import Variation
model = zoo.from_pipeline(make_pipeline(Variation(floor=0.5), RidgeClassifier()))
zoo.save(model.fit(load_dataset("lab-reaches", split="train")), "varied")
"""

VISIT = """
from streamlit.testing.v1 import AppTest
def visit(title, **query):
    app = AppTest.from_string(f"from kinehub.app.navigation import show; show({title!r})", default_timeout=120)
    app.query_params.update(query, dataset="lab-reaches")
    app.run()
    assert not app.exception and not app.error, (app.exception, [error.value for error in app.error])
    return app
shown = visit("Transforms", view="Variation")
print(shown.warning[0].value.replace(chr(92), ""), shown.code[0].value)
print(visit("Models", view="All models").multiselect[0].options)
print([caption.value for caption in visit("Your data").caption])
"""


def recording(label, subject):
    """A hand that moves along x to reach and along z to lift, in millimetres."""
    points = np.zeros((20, 2, 3)) + [[0, 0, 1000], [200, 0, 1200]]  # noqa: RUF005
    points[:, 1, {"reach": 0, "lift": 2}[label]] += np.linspace(0, 400 + 10 * subject, 20)
    return "pelvis right_wrist\n" + "\n".join(" ".join(map(str, frame.ravel())) for frame in points)


def wheel(folder, module, files):
    path, info = folder / f"{module}-1.0-py3-none-any.whl", f"{module}-1.0.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{module}/{name}", text)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/entry_points.txt", f"[kinehub.plugins]\n{module} = {module}\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def shell(lab):
    """Runs a command, or Python with `-c`, where both packages are installed."""
    files = {f"recordings/s{n}_{label}.lab": recording(label, n) for n in range(1, 5) for label in ("reach", "lift")}
    wheels = [
        wheel(lab, "lab_kinehub", {"__init__.py": PLUGIN} | files),
        wheel(lab, "broken", {"__init__.py": "import a_library_that_is_missing"}),
    ]
    install = ["install", "--quiet", "--no-index", "--disable-pip-version-check", "--target", lab / "site"]
    subprocess.run([sys.executable, "-m", "pip", *install, *wheels], check=True)
    path = os.pathsep.join([str(lab / "site"), str(Path(kinehub.__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": path, "KINEHUB_HOME": str(lab / "store")}

    def run(*words):
        program = [] if words[0] == "-c" else ["-c", "from kinehub.cli.main import main; main()"]
        command = [sys.executable, *program, *words]
        done = subprocess.run(command, cwd=lab, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def trained(shell):
    return json.loads(shell("train", "nearest-mean", "lab-reaches", "--name", "reach-labels", "--json").stdout)


@pytest.mark.slow
def test_a_broken_plugin_is_named_and_the_other_is_listed(shell):
    done = shell("plugins", "--json")
    added = {row["kind"]: row["name"] for row in json.loads(done.stdout)["added"]}
    assert added == {
        "architecture": "nearest-mean",
        "transform": "Variation",
        "reader": ".lab",
        "dataset": "lab-reaches",
    }
    assert done.stderr.count(FAULT) == 1
    assert "Traceback" not in done.stderr
    listed = json.loads(shell("list", "--json").stdout)
    assert "lab-reaches" in listed["datasets"]
    assert "nearest-mean" in listed["architectures"]


@pytest.mark.slow
def test_its_model_trains_on_its_dataset_and_labels_a_file_of_its_format(shell, lab, trained):
    assert [(figure["value"], figure["clips"]) for figure in trained["evaluations"]] == [(1, 4)]
    (lab / "today.lab").write_text(recording("lift", 7))
    printed = shell("predict", "reach-labels", "today.lab").stdout
    assert re.search(r"today\.lab.*lift", printed), printed


@pytest.mark.slow
def test_its_reader_imports_on_workers_and_a_bad_file_is_skipped(shell, lab):
    folder = shutil.copytree(lab / "site/lab_kinehub/recordings", lab / "mine")
    (folder / "s9_lift.lab").write_text("pelvis\nnonsense")
    options = ["--pattern", "{subject}_{label}.lab", "--skip-bad", "--jobs", "2"]
    printed = shell("import", "mine", "--name", "mine", *options).stdout
    assert "8 from 8 recordings" in printed
    assert FAULT not in printed
    assert "lab_kinehub.read_lab cannot read" in printed


@pytest.mark.slow
def test_its_transform_is_saved_in_a_pipeline_that_names_no_module(shell, lab, trained):
    shell("-c", SAVE_PIPELINE)
    assert json.loads(shell("evaluate", "varied", "lab-reaches", "--json").stdout)["accuracy"] == 1
    (config,) = (lab / "store").glob("models/varied/*/config.json")
    assert "lab_kinehub" not in config.read_text()
    for folder, needed in ((config.parent, "transform Variation"), (trained["folder"], "nearest-mean")):
        with pytest.raises(ValueError, match=f"'{needed}', which is not registered.*install its plug-in"):
            zoo.load(folder)  # here, where the package is not installed


@pytest.mark.slow
def test_the_app_shows_each_kind_and_the_fault(shell, trained):
    printed = shell("-c", VISIT).stdout
    for text in (FAULT, "Variation().fit(some)", "'reach-labels'", "'nearest-mean'", " .lab"):
        assert text in printed


@pytest.mark.slow
def test_own_names_import_no_plugin_and_a_listing_imports_no_torch(shell, trained):
    code = """
import sys
from kinehub import analysis, load_dataset, zoo
zoo.load("quick.ui-prmd").predict(load_dataset("demo-exercises", split="test"))
print("lab_kinehub" in sys.modules)
print(analysis.model_table().filter(model="reach-labels")["task"].item(), "torch" in sys.modules)
"""
    assert shell("-c", code).stdout.split() == ["False", "classifier", "False"]


@pytest.mark.parametrize("name", registry.OWN_ARCHITECTURES)
def test_the_task_of_an_architecture_is_that_of_its_type(name):
    bases = {"classifier": Classifier, "generator": Generator, "regressor": Regressor, "video": VideoModel}
    tasks = [task for task, base in bases.items() if issubclass(registry.architecture(name), base)]
    assert [registry.task_of(name)] == (tasks or ["encoder"])


@pytest.fixture
def dataset():
    return Builtin(About(), "x", {"default": Config("", lambda files: [])})


def test_nothing_of_kinehubs_is_replaced(dataset):
    for attempt in (
        lambda: zoo.register("quick")(type("Mine", (Classifier,), {})),
        lambda: kinehub.register_reader(".C3D")(print),
        lambda: kinehub.register_dataset("cmu", dataset),
        lambda: kinehub.register_transform(type("Smooth", (transforms.Smooth,), {})),
    ):
        with pytest.raises(ValueError, match=r"There already is .* from kinehub"):
            attempt()


def test_what_cannot_work_is_refused(dataset):
    for attempt in (
        lambda: zoo.register("mine")(dict),
        lambda: kinehub.register_reader("lab"),
        lambda: kinehub.register_dataset("a.b", dataset),
        lambda: kinehub.register_dataset("demo-exercises", dataset),
        lambda: kinehub.register_dataset("mine", None),
        lambda: kinehub.register_transform(dict),
    ):
        with pytest.raises(ValueError, match="Expected"):
            attempt()


def test_a_saved_dataset_keeps_its_name(store, test, dataset):
    save_dataset(test[:2], "ours")
    with pytest.warns(UserWarning, match="You have saved a dataset 'ours'"):
        kinehub.register_dataset("ours", dataset)
    assert len(kinehub.load_dataset("ours", split="train")) == 2


def test_a_reader_that_returns_no_recording_is_named(monkeypatch):
    for table in ("entries", "origins"):
        monkeypatch.setattr(READERS, table, dict(getattr(READERS, table)))

    @kinehub.register_reader(".odd")
    def read_odd(content, name):
        return np.zeros((2, 1, 1, 3))

    with pytest.raises(ValueError, match="read_odd to return a Recording"):
        parse(b"1", "a.odd")
