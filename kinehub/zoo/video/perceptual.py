"""The perceptual loss: how much two pictures differ to the early layers of a ResNet-18."""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

WEIGHTS = "timm/resnet18.a1_in1k"
_SPREAD = (0.229, 0.224, 0.225)  # of ImageNet's colours
_MEAN = (0.485, 0.456, 0.406)


class PerceptualLoss:
    """The stem and first block of timm's ResNet-18, from a repository on the Hugging Face Hub or a folder."""

    def __init__(self, device: torch.device, source: str = WEIGHTS) -> None:
        weights = safetensors.torch.load_file(_file(source))
        self._layers = []
        for convolution, norm in (("conv1", "bn1"), *((f"layer1.0.conv{n}", f"layer1.0.bn{n}") for n in (1, 2))):
            scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
            kernel = weights[f"{convolution}.weight"] * scale[:, None, None, None]
            bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
            self._layers.append((kernel.to(device, memory_format=torch.channels_last), bias.to(device)))
        self._mean, self._spread = (torch.tensor(rgb, device=device)[:, None, None] for rgb in (_MEAN, _SPREAD))

    def features(self, pictures: Tensor) -> Tensor:
        """Of RGB pictures from 0 to 1."""
        stem, first, second = self._layers
        x = functional.conv2d((pictures - self._mean) / self._spread, *stem, stride=2, padding=3).relu()
        x = functional.max_pool2d(x, 3, 2, 1)
        return (x + functional.conv2d(functional.conv2d(x, *first, padding=1).relu(), *second, padding=1)).relu()

    def __call__(self, rebuilt: Tensor, pictures: Tensor) -> Tensor:
        return relative_error(self.features(rebuilt), self.features(pictures))


def relative_error(found: Tensor, wanted: Tensor) -> Tensor:
    return (found - wanted).norm() / (wanted.norm() + 1e-6)


def _file(source: str) -> Path:
    from huggingface_hub import hf_hub_download

    local = Path(source).expanduser() / "model.safetensors"
    if local.is_file():
        return local
    try:
        return Path(hf_hub_download(source, local.name))
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"The perceptual loss needs {WEIGHTS} (45 MB), but {source} could not be had ({type(error).__name__}). "
            "Set perceptual_net to a folder with its model.safetensors, or train without it: perceptual=0."
        ) from error
