import numpy as np
import pytest
import torch

from kinehub.zoo.video.camera import Camera
from kinehub.zoo.video.rrae import masked_error
from kinehub.zoo.video.truncation import truncate
from kinehub.zoo.video.warp import Warp


def test_gradient_of_the_worked_example():
    matrix = torch.diag(torch.tensor([2.0, 1.0])).requires_grad_()
    truncate(matrix, 1).backward(torch.tensor([[1.0, 2.0], [3.0, 4.0]]))
    assert matrix.grad.numpy() == pytest.approx(np.array([[1, 14 / 3], [16 / 3, 0]]))


@pytest.mark.parametrize("shape", [(6, 4), (4, 6), (4, 4)])
@pytest.mark.parametrize(
    ("values", "rank"), [((4, 3, 2, 1), 2), ((4, 3, 2, 1), 4), ((3, 3, 1, 1), 2), ((3, 2, 0, 0), 2)]
)
def test_gradient_with_ties_and_zeros(shape, values, rank):
    u, _, vt = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    matrix = torch.tensor(u * values @ vt, requires_grad=True)
    assert truncate(matrix, rank).detach().numpy() == pytest.approx(u[:, :rank] * values[:rank] @ vt[:rank])
    assert torch.autograd.gradcheck(truncate, (matrix, rank))


def test_missing_markers_pull_on_nothing():
    found = torch.zeros(3, requires_grad=True)
    (error := masked_error(found, torch.tensor([2.0, torch.nan, -4.0]))).backward()
    assert (error.item(), found.grad.tolist()) == (3, [-0.5, 0, 0.5])


def test_warped_markers_stay_on_what_they_mark():
    jacobian = np.array([[0.6, 0], [0.8, 0], [0, -1.0]])
    camera = Camera(np.full((1, 1, 2), 0.125), jacobian, 1.0)
    axis = (torch.arange(128) + 0.5) / 64 - 1
    spot = torch.exp(-((axis[:, None] - 0.125) ** 2 + (axis - 0.125) ** 2) / 0.001).expand(16, 1, -1, -1)
    torch.manual_seed(0)
    (bent,), moves = Warp(
        [camera], [np.array([np.zeros((128, 128, 3)), np.full((128, 128, 3), 255)])], 0.005, torch.device("cpu")
    )([spot], torch.zeros(16, dtype=torch.long))
    places = torch.stack([bent[:, 0].sum(dim) @ axis for dim in (1, 2)], 1) / bent.sum((1, 2, 3))[:, None]
    expected = moves[:, 0].numpy() @ jacobian
    assert np.abs(places.numpy() - 0.125 - expected).mean() < 0.2 * np.abs(expected).mean()
