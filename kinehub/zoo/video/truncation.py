"""The best rank-k approximation of a matrix, with its exact gradient."""

from typing import Any

import torch
from torch import Tensor


class _Truncation(torch.autograd.Function):
    """Yₖ = PY, and P moves only by mixing kept with dropped singular vectors. So only the gap below the k-th
    singular value matters, whereas differentiating the SVD itself fails on any tie, such as a tail of zeros.
    """

    @staticmethod
    def forward(context: Any, matrix: Tensor, rank: int) -> Tensor:
        u, s, vt = torch.linalg.svd(matrix, full_matrices=False)
        context.save_for_backward(u, s, vt)
        context.rank = rank
        return u[:, :rank] * s[:rank] @ vt[:rank]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (u, s, vt), rank = context.saved_tensors, context.rank
        u_kept, u_dropped, vt_kept, vt_dropped = u[:, :rank], u[:, rank:], vt[:rank], vt[rank:]
        kept, dropped = s[:rank, None], s[None, rank:]
        along = u_kept.T @ gradient
        a, b = along @ vt_dropped.T, vt_kept @ gradient.T @ u_dropped
        precision = torch.finfo(s.dtype)
        weight = dropped / (kept**2 - dropped**2).clamp(min=precision.eps * s[0] ** 2 + precision.tiny)
        inside = u_kept @ (along + weight * (dropped * a + kept * b) @ vt_dropped)
        outside = (gradient - u_kept @ along) @ vt_kept.T + u_dropped @ (weight * (kept * a + dropped * b)).T
        return inside + outside @ vt_kept, None


def truncate(matrix: Tensor, rank: int) -> Tensor:
    """The matrix with all but its `rank` largest singular values set to zero."""
    return _Truncation.apply(matrix, rank)
