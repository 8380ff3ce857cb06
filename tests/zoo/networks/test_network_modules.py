from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
import torch

from kinehub.core.body.joints import mirrored
from kinehub.core.body.vocabulary import KINECT_V2, SKELETONS
from kinehub.zoo.networks.augment import Augmentation
from kinehub.zoo.networks.graph import Graph
from kinehub.zoo.networks.hybrid import HybridModule
from kinehub.zoo.networks.hyperformer import HyperformerModule
from kinehub.zoo.networks.st_gcn import STGCNModule

NTU = Graph(KINECT_V2)
EQUATIONS = run_path(Path(__file__).parents[3] / "benchmarks" / "published_equations.py")
STILL = {"crop": 0, "warp": 0, "turn": 0, "tilt": 0, "stretch": 0, "shear": 0}
MODULES = {
    "st_gcn": lambda: STGCNModule(NTU, 3, 5, 8, 10, 0.5),
    "hyperformer": lambda: HyperformerModule(NTU, 2, 3, 5, 36),
    "hybrid": lambda: HybridModule(NTU, 2, 3, 5, 8, 2),
}


def shaken(name):
    """A module in which no weight or statistic has its silent first value."""
    torch.manual_seed(0)
    module = MODULES[name]()
    with torch.no_grad():
        for weight in module.parameters():
            weight += 0.1 * torch.randn_like(weight)
        for _ in range(8):
            module(torch.randn(1, 8, 2, 25, 3))
    return module.eval()


def test_ntu_graph_is_the_published_one():
    assert list((NTU.subsets() > 0).sum(axis=(1, 2))) == [25, 40, 8]
    np.testing.assert_allclose(NTU.subsets().sum(axis=(0, 1)), 1)
    chains = [(1, 2, 21, 3, 4), (22, 23, 8, 7, 6, 5, 21, 9, 10, 11, 12, 25, 24), (16, 15, 14, 13, 1, 17, 18, 19, 20)]
    edges = {frozenset(chain[i : i + 2]) for chain in chains for i in range(len(chain) - 1)}
    assert {frozenset(pair + 1) for pair in np.argwhere(NTU.subsets()[1:].sum(axis=0))} == edges
    assert "".join(map(str, NTU.hyperedges())) == "0422221122112333233310101"
    assert NTU.hops.max() == 11


@pytest.mark.parametrize("joints", [*SKELETONS.values(), ("a", "b", "c"), ("dot",)])
def test_any_skeleton_is_one_connected_graph(joints):
    graph = Graph(joints)
    assert 0 <= graph.hops.min() <= graph.hops.max() < len(joints)
    assert (graph.hops[graph.root, graph.parents] == np.maximum(graph.hops[graph.root] - 1, 0)).all()
    assert len(graph.hyperedges()) == len(joints)


@pytest.mark.parametrize("name", ["st_gcn", "hyperformer"])
def test_equals_the_published_equations(name):
    module, points = shaken(name), torch.randn(2, 17, 2, 25, 3)
    with torch.inference_mode():
        torch.testing.assert_close(module(points), EQUATIONS[name](module, points), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", MODULES)
def test_no_work_goes_to_an_absent_person(name):
    module, points, seen = shaken(name), torch.randn(3, 16, 2, 25, 3), []
    points[1:, :, 1] = torch.nan
    next(iter(module.blocks)).register_forward_pre_hook(lambda _, inputs: seen.append(len(inputs[0])))
    together = module(points)
    assert sum(seen) == 4
    torch.testing.assert_close(together[2], module(points[2:])[0], rtol=1e-4, atol=1e-4)


def test_turns_and_mirrors_are_rigid():
    torch.manual_seed(0)
    points = torch.randn(8, 10, 1, 25, 3)
    turned = Augmentation(**STILL | {"turn": 1, "tilt": 1}).random(points, 10, NTU)
    assert not torch.allclose(turned, points, atol=0.1)
    torch.testing.assert_close(turned @ turned.mT, points @ points.mT, rtol=1e-4, atol=1e-4)
    flipped = Augmentation(**STILL, mirror=1).random(points, 10, NTU)
    np.testing.assert_allclose(flipped, mirrored(points.numpy(), KINECT_V2), atol=1e-4)


def test_other_proportions_keep_the_directions_of_bones():
    points = torch.randn(4, 10, 1, 25, 3)
    changed = Augmentation(**STILL, limbs=0.2).random(points, 10, NTU)
    before, after = ((p - p[:, :, :, NTU.parents])[:, :, :, 1:] for p in (points, changed))
    assert torch.cosine_similarity(before, after, dim=4).min() > 0.999
    assert 0.1 < (after.norm(dim=4) / before.norm(dim=4) - 1).abs().max() < 0.201
