"""New training poses from old ones: each picture is bent a little, and the markers in it move along."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import torch
from scipy.ndimage import gaussian_filter, maximum_filter
from torch import Tensor
from torch.nn import functional

from kinehub.zoo.video.camera import Camera

_SPACING = 0.25  # metres between places that move independently
_SWAY = 4  # how much further the whole body shifts and leans than its parts do, alike in all views
_BUSY = 25  # grey levels
_LEAST_PARALLAX = 0.15  # of the best seen direction: markers do not move in one that is seen less


class Warp:
    """`amount` is the usual displacement in metres. What never changes in a view's `pictures` stays where it is."""

    def __init__(
        self, cameras: Sequence[Camera], pictures: Sequence[np.ndarray], amount: float, device: torch.device
    ) -> None:
        self.amount = amount
        self._freedoms = [torch.tensor(_freedom(view), dtype=torch.float32, device=device) for view in pictures]
        scales = [np.linalg.norm(camera.jacobian, axis=0) for camera in cameras]  # of the picture, per metre
        directions = np.hstack([camera.jacobian / scale for camera, scale in zip(cameras, scales, strict=True)])
        self._nodes = [np.clip(np.round(2 / scale / _SPACING).astype(int) + 1, 2, 32)[::-1] for scale in scales]
        self._scales = torch.tensor(np.array(scales), dtype=torch.float32, device=device)
        self._places = torch.tensor(np.nan_to_num([c.places for c in cameras]), dtype=torch.float32, device=device)
        self._directions = torch.tensor(directions.T, dtype=torch.float32, device=device)
        self._lift = torch.tensor(np.linalg.pinv(directions, _LEAST_PARALLAX), dtype=torch.float32, device=device)

    def __call__(self, views: Sequence[Tensor], rows: Tensor) -> tuple[list[Tensor], Tensor]:
        """The bent pictures of these frames, and how far each marker has moved: frames × markers × 3."""
        device, bent, moves = rows.device, [], []
        strength = 2 * self.amount * torch.rand(len(rows), 1, 1, 1, device=device)
        sways = _SWAY * strength * (self._directions @ torch.randn(len(rows), 3, 2, device=device))[..., None]
        for index, (view, sway) in enumerate(zip(views, sways.split(2, dim=1), strict=True)):
            nodes = strength * torch.randn(len(rows), 2, *self._nodes[index], device=device)
            nodes += functional.interpolate(sway, nodes.shape[2:], mode="bilinear", align_corners=True)
            flow = functional.interpolate(nodes, view.shape[2:], mode="bilinear", align_corners=True)
            flow *= self._freedoms[index]
            moves.append(_sample(flow, self._places[index, rows, None])[:, :, 0].mT)
            straight = functional.affine_grid(torch.eye(2, 3, device=device)[None], (1, *view.shape[1:]), False)
            bent.append(_sample(view, straight - flow.permute(0, 2, 3, 1) * self._scales[index]))
        return bent, torch.cat(moves, dim=2) @ self._lift


def _sample(pictures: Tensor, places: Tensor) -> Tensor:
    return functional.grid_sample(pictures, places, padding_mode="border", align_corners=False)


def _freedom(pictures: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each pixel: whether anything happens near it."""
    spread = pictures[:: ceil(len(pictures) / 200)].std(axis=0).max(axis=2)
    reach = round(np.sqrt(spread.size) / 32)
    return gaussian_filter(maximum_filter(np.minimum(spread / _BUSY, 1), 2 * reach + 1), reach / 2)
