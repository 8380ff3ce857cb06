import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kinehub.training import loop
from kinehub.training.loop import Objective, train, warm_cosine

RANDOM = np.random.default_rng(0)
INPUTS = RANDOM.normal(size=(64, 3)).astype("f")
TARGETS = (INPUTS @ [1, -2, 0.5] + 3).astype("f")


def fitted(stop_after=None, dropout=0.2, targets=TARGETS, rate=0.05, **options):
    torch.manual_seed(0)
    module, calls = torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(3, 1)), []

    def loss(inputs, wanted):
        calls.append(None)
        if len(calls) == stop_after:
            raise KeyboardInterrupt
        return ((module(inputs)[:, 0] - wanted) ** 2).mean()

    options = {"epochs": 12, "batch_size": 16} | options
    objective = Objective(loss, torch.optim.Adam(module.parameters(), rate), warm_cosine(options["epochs"]))
    losses = train(module, [objective], lambda rows: (INPUTS[rows], targets[rows]), np.arange(48), **options)
    return torch.cat([weight.flatten() for weight in module.parameters()]).detach().numpy(), losses


def test_finds_the_coefficients_of_a_line():
    np.testing.assert_allclose(fitted(dropout=0, epochs=150, rate=0.2)[0], [1, -2, 0.5, 3], atol=0.01)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    options = {"held_out": np.arange(48, 64), "average": 0.9, "halve_after": 0}
    with pytest.raises(KeyboardInterrupt):
        fitted(stop_after=23, checkpoint=tmp_path / "run", **options)
    resumed, unbroken = fitted(stop_after=40, checkpoint=tmp_path / "run", **options), fitted(**options)
    np.testing.assert_array_equal(resumed[0], unbroken[0])
    assert resumed[1] == unbroken[1]


def test_a_checkpoint_of_the_first_release_resumes(tmp_path):
    """It was stopped in the sixth epoch of the run above. A fresh run would be stopped again."""
    options = {"held_out": np.arange(48, 64), "average": 0.9, "halve_after": 0}
    stored = shutil.copy(Path(__file__).with_name("released_checkpoint.safetensors"), tmp_path)
    np.testing.assert_allclose(fitted(stop_after=30, checkpoint=stored, **options)[0], fitted(**options)[0], atol=1e-5)


@pytest.mark.parametrize("corrected", [0, 24, 55])
def test_refuses_the_checkpoint_of_data_that_differs_in_one_row(tmp_path, corrected):
    options = {"checkpoint": tmp_path / "run", "held_out": np.arange(48, 64), "epochs": 1}
    fitted(**options)
    with pytest.raises(ValueError, match="no checkpoint of this data"):
        fitted(targets=TARGETS + (np.arange(64) == corrected), **options)


def test_refuses_the_checkpoint_of_another_identity(tmp_path):
    fitted(checkpoint=tmp_path / "run", epochs=1, identity="one loss")
    with pytest.raises(ValueError, match="no checkpoint of this data"):
        fitted(checkpoint=tmp_path / "run", epochs=1, identity="another loss")


def test_the_moving_average_is_what_is_kept():
    module = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(module.weight)
    climb = Objective(lambda _: -module.weight.sum(), torch.optim.SGD(module.parameters(), 1.0))
    train(module, [climb], lambda rows: [rows], np.arange(1), epochs=3, batch_size=1, average=0.2)
    expected = 0
    for weight, decay in [(1, 1 / 10), (2, 2 / 11), (3, 0.2)]:
        expected = decay * expected + (1 - decay) * weight
    assert module.weight.item() == pytest.approx(expected)


def test_a_folder_is_no_checkpoint(tmp_path):
    with pytest.raises(ValueError, match="is a folder"):
        fitted(checkpoint=tmp_path)


def test_stops_early_and_keeps_the_best_weights():
    targets = np.where(np.arange(64) < 48, TARGETS, -TARGETS)
    weights, losses = fitted(targets=targets, held_out=np.arange(48, 64), patience=3, epochs=50)
    assert len(losses) == np.argmin(losses) + 4
    assert np.mean((INPUTS[48:] @ weights[:3] + weights[3] - targets[48:]) ** 2) == pytest.approx(min(losses), 1e-4)


def test_divergence_is_an_error():
    with pytest.raises(ValueError, match="diverged"):
        fitted(targets=TARGETS * np.inf)


def test_rate_halves_on_a_plateau():
    module = torch.nn.Linear(1, 1)
    optimizer, rates = torch.optim.SGD(module.parameters(), 8.0), []

    def flat_loss(inputs):
        rates.append(optimizer.param_groups[0]["lr"])
        return module(inputs).sum() * 0

    objectives = [Objective(flat_loss, optimizer)]
    train(module, objectives, lambda rows: [INPUTS[rows, :1]], np.arange(4), epochs=7, batch_size=4, halve_after=1)
    assert rates == [8, 8, 8, 4, 4, 2, 2]


def test_apples_gpu_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(loop, "launched", lambda: SimpleNamespace(device=torch.device("mps")))
    assert loop.choose_device(None) == torch.device("cpu")
