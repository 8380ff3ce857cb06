"""New training poses from old ones: each picture is bent a little, and the markers in it move along."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kinehub.zoo.regressors.camera import Camera

_SPACING = 0.25  # metres between places that move independently
_LEAST_PARALLAX = 0.15  # of the best seen direction: markers do not move in one that is seen less


class Warp:
    """`amount` is the usual displacement in metres."""

    def __init__(self, cameras: Sequence[Camera], amount: float, device: torch.device) -> None:
        self.amount = amount
        scales = [np.linalg.norm(camera.jacobian, axis=0) for camera in cameras]  # of the picture, per metre
        directions = np.hstack([camera.jacobian / scale for camera, scale in zip(cameras, scales, strict=True)])
        self._nodes = [np.clip(np.round(2 / scale / _SPACING).astype(int) + 1, 2, 32)[::-1] for scale in scales]
        self._scales = torch.tensor(np.array(scales), dtype=torch.float32, device=device)
        self._places = torch.tensor(np.nan_to_num([c.places for c in cameras]), dtype=torch.float32, device=device)
        self._lift = torch.tensor(np.linalg.pinv(directions, _LEAST_PARALLAX), dtype=torch.float32, device=device)

    def __call__(self, views: Sequence[Tensor], rows: Tensor) -> tuple[list[Tensor], Tensor]:
        """The bent pictures of these frames, and how far each marker has moved: frames × markers × 3."""
        device, bent, moves = rows.device, [], []
        strength = 2 * self.amount * torch.rand(len(rows), 1, 1, 1, device=device)
        for view, places, nodes, scale in zip(views, self._places[:, rows], self._nodes, self._scales, strict=True):
            field = strength * torch.randn(len(rows), 2, *nodes, device=device)
            at_markers = functional.grid_sample(field, places[:, None], padding_mode="border", align_corners=True)
            moves.append(at_markers[:, :, 0].mT)
            straight = functional.affine_grid(torch.eye(2, 3, device=device)[None], (1, *view.shape[1:]), False)
            flow = functional.interpolate(field, view.shape[2:], mode="bilinear", align_corners=True)
            origins = straight - flow.permute(0, 2, 3, 1) * scale
            bent.append(functional.grid_sample(view, origins, padding_mode="border", align_corners=False))
        return bent, torch.cat(moves, dim=2) @ self._lift
