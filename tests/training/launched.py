"""Trains each kind of network briefly, and saves how well it does and its weights. Run as: launched.py FOLDER."""

import os
import sys
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from filmed import figure, film, squats
from reaches import reaches
from torch import nn
from torch.utils.checkpoint import checkpoint

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.loaders.paired.views import View, pair
from kinehub.training.loop import Objective, train
from kinehub.transforms import Autoencoder, BodyFrame

folder, rank = Path(sys.argv[1]), os.environ.get("RANK", "alone")
LABELS = ["deep squat", "side lunge", "standing shoulder abduction"]
clips, test = (Clips(load_dataset("demo-exercises", split=split)) for split in ("train", "test"))
clips, test = clips[np.isin(clips.labels, LABELS)][::2], test[np.isin(test.labels, LABELS)]
profiles = reaches(people=3)
absent = np.where(np.arange(len(clips)) % 10, np.nan, 1)  # a second person in few clips, so for one process at a time
pairs = [np.hstack([clip.positions, clip.positions[::-1] + gap]) for clip, gap in zip(clips, absent, strict=True)]
pairs = Clips.from_arrays(pairs, joints=clips.joints, fps=30, unit="m", up="z", labels=clips.labels)
outcome = {}


@zoo.register("branching")
class Branching(nn.Sequential):
    """Its processes take different ways, and it computes part of its way again for the gradient."""

    draws: ClassVar = []

    def __init__(self, shape, classes):
        super().__init__(nn.Flatten(), nn.Linear(np.prod(shape), 8), nn.Tanh(), nn.Linear(8, classes))

    def forward(self, points):
        if self.training:
            self.draws.append(torch.rand(1).item())
        if points[:, :, 1].any() or torch.rand(1) > 0.5:
            points = nn.functional.dropout(points, 0.5, self.training)
        return checkpoint(super().forward, points, use_reentrant=False)


def keep(name, model):
    outcome[f"{name} weights"] = np.concatenate([weight.ravel() for weight in model.weights_.values()])
    return model


def fitted(architecture, data, **settings):
    return keep(architecture, zoo.create(architecture, **settings).fit(data))


def line():
    """With nothing random in it and even parts, two processes take the steps of one."""
    module, seen = nn.Linear(1, 1, bias=False), []
    nn.init.zeros_(module.weight)

    def loss(x):
        seen.extend(x[:, 0].tolist())
        return (module(x) - 2 * x).square().mean()

    objective = Objective(loss, torch.optim.SGD(module.parameters(), 0.01))
    losses = train(module, [objective], lambda rows: [rows[:, None].astype("f")], np.arange(8), epochs=1, batch_size=8)
    outcome.update(seen=seen, line=[module.weight.item(), *losses])


def video():
    clip = pair(figure(squats(np.arange(200) / 100)), {"a": View(film(folder / f"{rank}.mp4", 2), 0)})
    small = {"rank": 6, "latent": 16, "widths": (4,), "side": 16, "batch_size": 10, "perceptual": 0, "warp": 0}
    model = fitted("rrae", clip, **small, steps=60, learning_rate=0.01)
    outcome["rrae"] = 1 + model.score(clip) / np.abs(clip.values - model.pose_).mean()  # the share of error removed


line()
video()
skeletons = {"frames": 8, "epochs": 25, "batch_size": 24, "learning_rate": 0.02}
outcome["hybrid"] = fitted("hybrid", clips, width=8, members=1, partner=0, **skeletons).score(test)
outcome["st-gcn"] = fitted("st-gcn", clips, width=8, **skeletons).score(test)
outcome["branching"] = fitted("branching", pairs, **skeletons).score(test)
outcome["draws"] = Branching.draws
outcome["cnn"] = fitted("cnn", profiles, signal="jerk", epochs=15, batch_size=15).score(reaches(people=3, seed=1))
fitted("hyperformer", pairs[:8], preset="ntu", width=36, frames=8, epochs=1, batch_size=4)
fitted("cwgan", profiles[:9], epochs=2, batch_size=2)  # the last batch is one clip
fitted("flow", profiles, epochs=1)
keep("autoencoder", Autoencoder(4, 8, epochs=2, batch_size=8).fit(BodyFrame().transform(clips)))
jobs = 1 if rank == "alone" else 2
outcome["folds"] = analysis.cross_validate(zoo.create("cnn", epochs=1), profiles, folds=2, n_jobs=jobs).probabilities
np.savez(folder / rank, **outcome)
