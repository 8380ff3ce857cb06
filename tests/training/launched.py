"""Trains each kind of network briefly, and saves what it gives. Run as: launched.py FOLDER."""

import os
import sys
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from filmed import figure, film, squats
from torch import nn
from torch.utils.checkpoint import checkpoint

from kinehub import Clips, analysis, load_dataset, zoo
from kinehub.loaders.paired.views import View, pair
from kinehub.training.loop import Objective, train
from kinehub.transforms import Autoencoder, BodyFrame, Profile

folder, rank = Path(sys.argv[1]), os.environ.get("RANK", "alone")
clips = Clips(load_dataset("demo-exercises", split="train"))[::7][:21]
profiles = Profile("right_wrist").transform(clips)
absent = np.where(np.arange(len(clips)) % 10, np.nan, 1)  # a second person in few clips, so in few parts
pairs = [np.hstack([clip.positions, clip.positions[::-1] + gap]) for clip, gap in zip(clips, absent, strict=True)]
pairs = Clips.from_arrays(pairs, joints=clips.joints, fps=30, unit="m", up="z", labels=clips.labels)
brief = {"epochs": 2, "batch_size": 8}


@zoo.register("plain")
class Plain(nn.Sequential):
    def __init__(self, shape, classes):
        super().__init__(nn.Flatten(), nn.Linear(np.prod(shape), 8), nn.Tanh(), nn.Linear(8, classes))


@zoo.register("branching")
class Branching(Plain):
    """Its processes take different ways, and it computes part of its way again for the gradient."""

    draws: ClassVar = []

    def forward(self, points):
        if self.training:
            self.draws.append(torch.rand(1).item())
        if points[:, :, 1].any() or torch.rand(1) > 0.5:
            points = nn.functional.dropout(points, 0.5, self.training)
        return checkpoint(super().forward, points, use_reentrant=False)


def classifier(architecture, data, **settings):
    model = zoo.create(architecture, **brief | settings).fit(data)
    return np.append(model.predict_proba(data), getattr(model, "losses_", []))


def generator(architecture, **settings):
    model = zoo.create(architecture, **brief | settings).fit(profiles)
    return np.concatenate([weight.ravel() for weight in model.weights_.values()])


def markers():
    clip = figure(squats(np.arange(200) / 100))
    clip.values[20:60, 0, 2] = np.nan
    clip = pair(clip, {"a": View(film(folder / f"{rank}.mp4", 2), 0)})
    settings = {"rank": 6, "latent": 16, "widths": (4,), "side": 16, "batch_size": 10, "steps": 12, "perceptual": 0}
    return 100 * zoo.create("rrae", **settings).fit(clip).predict(clip)[0].values[:150]  # centimetres


def rows_seen():
    line, seen = nn.Linear(1, 1), []
    objective = Objective(lambda x: seen.extend(x[:, 0].tolist()) or line(x).mean(), torch.optim.SGD(line.parameters()))
    train(line, [objective], lambda rows: [rows[:, None].astype("f")], np.arange(9), epochs=1, batch_size=9)
    return seen


def hyperformer():
    """In double precision: in single, a change in the input's last digit moves its probabilities by 0.003."""
    model = zoo.create("hyperformer", preset="ntu", width=36, frames=8, epochs=1)
    model._begin_classifying(pairs, None)
    module, codes = model._new_module().double(), np.searchsorted(model.classes_, pairs.labels)

    def fetch(rows):
        points = model._points(model._prepare(pairs[rows].batch()), augment=True).double()
        points[:, :, 1] += torch.tensor(absent[rows])[:, None, None, None]
        return points, codes[rows]

    train(module, [model._objective(module)], fetch, np.arange(12), epochs=1, batch_size=4)
    return torch.cat([weight.ravel() for weight in module.state_dict().values()])


def folds():
    model, jobs = zoo.create("cnn", **brief), 1 if rank == "alone" else 2
    return analysis.cross_validate(model, profiles, folds=2, n_jobs=jobs).probabilities


def encoded():
    centred = BodyFrame().transform(clips)
    return Autoencoder(4, 8, **brief).fit(centred).transform(centred)


np.savez(
    folder / rank,
    seen=rows_seen(),
    hybrid=classifier("hybrid", pairs, width=8, frames=8, partner=0),
    st_gcn=classifier("st-gcn", pairs, width=4, frames=8),
    st_gcn_preset=classifier("st-gcn", clips[:9], preset="nine-block", width=2, frames=160),
    hyperformer=hyperformer(),
    plain=classifier("plain", clips),
    branching=classifier("branching", pairs, augment=False),
    draws=Branching.draws,
    folds=folds(),
    cnn=classifier("cnn", profiles, batch_size=2),  # the last batch is one clip
    cvae=generator("cvae"),
    cwgan=generator("cwgan"),
    flow=generator("flow", batch_size=256),
    autoencoder=encoded(),
    rrae=markers(),
)
