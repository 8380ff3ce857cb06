"""Processor time, on one thread, of the skeleton networks' prediction and of hybrid's training."""

import time

import numpy as np
import torch
from published_equations import hyperformer

from kinehub import Clips, load_dataset, zoo
from kinehub.core.body.vocabulary import KINECT_V2
from kinehub.zoo.networks.graph import Graph
from kinehub.zoo.networks.hyperformer import HyperformerModule


def seconds(*functions, repeats=5):
    """The median time of each function, called in turns."""
    times = np.zeros((repeats + 1, len(functions)))
    for repeat, index in np.ndindex(times.shape):
        start = time.process_time()
        functions[index]()
        times[repeat, index] = time.process_time() - start
    return np.median(times[1:], axis=0)


def prediction():
    clips = Clips(load_dataset("utd-mhad", split="test"))
    hybrid, few, one = zoo.load("hybrid.utd-mhad"), clips[::54], clips[0]
    published, resampled = (zoo.create("st-gcn", preset=preset, epochs=1).fit(few[:2]) for preset in ("ntu", None))
    calls = [(hybrid, clips), (hybrid, one), (published, few), (resampled, few)]
    times = seconds(*(lambda model=model, data=data: model.predict(data) for model, data in calls))
    fast, single, *slow = times / [len(clips), 1, len(few), len(few)]
    print(f"hybrid: {1 / fast:.0f} clips/s, and one clip in {1000 * single:.1f} ms")
    for name, each in zip(("as published (300 frames)", "on 64 frames"), slow, strict=True):
        print(f"full-size ST-GCN {name}: {1 / each:.1f} clips/s; hybrid is {each / fast:.0f} times as fast")


def against_the_equations():
    torch.manual_seed(0)
    module = HyperformerModule(Graph(KINECT_V2), 2, 3, 60, 216)
    with torch.no_grad():
        for weight in module.parameters():
            weight += 0.02 * torch.randn_like(weight)  # attention starts silent
        torch.optim.swa_utils.update_bn([torch.randn(1, 64, 2, 25, 3)], module)
    module.eval()
    for count in (1, 8):
        points = torch.randn(count, 64, 2, 25, 3)
        calls = lambda: torch.cat([module(one) for one in points.split(1)]), lambda: hyperformer(module, points)  # noqa: B023
        with torch.inference_mode():
            ours, plain = seconds(*calls, repeats=7 if count == 1 else 2) / count
            gap = (calls[0]() - calls[1]()).abs().max()
        print(
            f"Hyperformer, {count} clip(s) of two people: {1000 * ours:.0f} ms a clip against {1000 * plain:.0f} ms, "
            f"{plain / ours:.1f} times as fast; scores differ by at most {gap:.0e}"
        )


def training():
    """A whole fit, from the times of one epoch and of three."""
    zoo.create("hybrid", epochs=1).fit(load_dataset("demo-exercises", split="train"))  # imports and warms up
    for name in ("utd-mhad", "msr-action3d", "nw-ucla.cross-view-published", "ui-prmd", "sbu-interaction"):
        clips, times = Clips(load_dataset(name, split="train")), []
        for epochs in (1, 3):
            start = time.process_time()
            model = zoo.create("hybrid", epochs=epochs).fit(clips)
            times.append(time.process_time() - start)
        each, epochs = (times[1] - times[0]) / 2, model.set_params(epochs=None)._setting("epochs")
        print(f"hybrid on {name}: {epochs} epochs of {each:.2f} s, {times[0] + (epochs - 1) * each:.0f} s in all")


if __name__ == "__main__":
    torch.set_num_threads(1)
    prediction()
    against_the_equations()
    training()
