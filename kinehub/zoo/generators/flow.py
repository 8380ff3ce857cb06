"""Conditional flow matching on the spectrum of speed profiles, or on the movements that `bodies` describes.

A profile's row holds five traits (duration, mean speed and three measures of texture) and the cosine spectrum of the
shape, each coefficient divided by the size that the traits predict for it. Rows are then close to white noise, so an
untrained network already samples a fair Gaussian model, and training only has to learn what is not Gaussian.

Each coordinate turns from noise into data along a quarter circle, at a pace of its own: the traits and the strong,
slow waves settle first, and the fine detail last, once it can be fitted to them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.fft import dct, idct
from torch import Tensor, nn

from kinehub.core.clips import Clips
from kinehub.transforms.signals import as_batch, spline_at
from kinehub.zoo.base.generator import Generator, Samples
from kinehub.zoo.base.model import Model
from kinehub.zoo.generators.bodies.describing import obstacle
from kinehub.zoo.generators.bodies.network import PlaceFlow, training_rows
from kinehub.zoo.generators.bodies.repertoire import Repertoire
from kinehub.zoo.generators.profiles import SCALARS, ProfileGenerator
from kinehub.zoo.networks.profile_network import FRAMES

_TRAITS = SCALARS + 3
_WIDTH, _BLOCKS = 192, 4
_STEPS = 10  # of the midpoint rule, from noise to a sample
_TRAIT_PACE, _MOST_WEIGHT = 3.0, 1.5
_WAVES = np.pi * np.arange(1, 5)[:, None]  # of which warps and tilts are made
_WARP, _TILT, _BLEND = 0.06, 0.025, 0.12
_MOST_VARIANTS, _MOST_ROWS = 40, 100_000
_BODY_LIMITS = (
    *Generator.limits,
    "A sample is one movement, or one cycle that repeats, on a level floor. Objects and seats are not shown.",
    "A blend of two labels lies between them in posture and timing, whether or not anyone moves like that.",
)


@dataclass(eq=False, repr=False, kw_only=True)
class Flow(ProfileGenerator):
    """Conditional flow matching on whole bodies or on speed profiles. Bodies have constant bones and planted feet, keep
    their rhythm for any duration, and blend between labels. Of profiles it learns the duration, amplitude, texture and
    cosine spectrum. It trains on slightly changed variants of each clip, which makes near copies of them rarer.

    Parameters
    ----------
    variety
        From 0 to 3, it scales those changes; at 0 the training clips are learned as they are.
    joints
        A layout or a list of joints: use only those.
    epochs, batch_size, learning_rate
        How long and how fast it trains. None stands for about 7,000 steps, in at most 25 epochs.
    init
        Weights to fine-tune: a trained model, or whatever `zoo.load` takes.
    random_state, device, checkpoint
        The seed; `cpu`, `cuda` or None for a GPU if there is one; a file from which an interrupted run resumes.

    Examples
    --------
    >>> from kinehub import Clips, zoo
    >>> jog = zoo.load("flow.everyday").sample(1, {"walk": 0.3, "run": 0.7}, random_state=0, seconds=10)
    >>> Clips(jog).durations.tolist()
    [10.0]
    """

    variety: float = 1.0
    joints: str | Sequence[str] | None = None
    batch_size: int = 256
    learning_rate: float = 3e-3

    usual_steps, most_epochs, average_decay = 7000, 25, 0.995

    @property
    def blends(self) -> bool:
        """Whether it can blend labels and make any duration, as it can once trained on skeletons."""
        return self.is_trained and not self.layout_.is_profile

    @property
    def limits(self) -> tuple[str, ...]:  # type: ignore[override]
        """What its card warns of."""
        return _BODY_LIMITS if self.blends else ProfileGenerator.limits

    def _build(self) -> nn.Module:
        classes = len(self.classes_)
        return PlaceFlow(classes, self.repertoire_.ways) if self.blends else _Module(classes, self.decay_)

    def _adapt(self, parent: Model, clips: Clips) -> Clips:
        if parent.layout_.is_profile != clips.is_profile:
            kinds = ("profiles", "skeletons") if clips.is_profile else ("skeletons", "profiles")
            raise ValueError(f"Expected init weights trained on {kinds[0]}, but they know {kinds[1]}. Leave init out.")
        return clips

    def _fit(self, clips: Clips, codes: np.ndarray) -> None:
        if not (isinstance(self.variety, int | float) and 0 <= self.variety <= 3):
            raise ValueError(f"Expected a variety from 0 to 3, but got {self.variety!r}.")
        if clips.is_profile:
            self.__dict__.pop("repertoire_", None)
            return super()._fit(clips, codes)
        if problem := obstacle(self.layout_):
            raise ValueError(f"The flow generator {problem}. Or use gaussian.")
        self.repertoire_, places = Repertoire.of(clips, codes, self.classes_)
        random = np.random.default_rng(self.random_state)
        return self._train(*training_rows(self.repertoire_.ways, places, self.variety, random))

    def _blend(
        self,
        codes: np.ndarray,
        weights: np.ndarray,
        styles: np.ndarray,
        random: np.random.Generator,
        seconds: float | None,
    ) -> Samples:
        return self.repertoire_.samples(codes, weights, styles, random, seconds, self.module.transport)

    def _prepare(self, rows: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        random, copies = np.random.default_rng(self.random_state), np.clip(_MOST_ROWS // len(rows), 1, _MOST_VARIANTS)
        scalars, shapes = np.split(rows, [SCALARS], axis=1)
        traits, codes = np.tile(np.hstack([scalars, _texture(shapes)]), (copies, 1)), np.tile(codes, copies)
        traits = _blended(traits, codes, _BLEND * self.variety, random)
        spectra = np.vstack([dct(_varied(shapes, self.variety, random), norm="ortho") for _ in range(copies)])

        self.centre_, self.mean_spectrum_ = traits.mean(axis=0), spectra.mean(axis=0)
        self.mixing_ = np.linalg.cholesky(np.cov(traits.T, bias=True) + 1e-4 * np.eye(_TRAITS))
        traits, spectra = np.linalg.solve(self.mixing_, (traits - self.centre_).T).T, spectra - self.mean_spectrum_
        terms = _terms(traits)  # the ridge stops a trait that hardly varies from getting a huge effect
        gram = terms.T @ terms + np.diag([0, *[0.01 * len(terms)] * _TRAITS])
        self.decay_ = np.linalg.solve(gram, terms.T @ np.log(np.abs(spectra) + 1e-7))
        self.decay_[0] += np.log((spectra / self._sizes(traits)).std(axis=0) + 1e-3)
        return np.hstack([traits, spectra / self._sizes(traits)]), codes

    def _restore(self, rows: np.ndarray) -> np.ndarray:
        traits, spectra = np.split(rows, [_TRAITS], axis=1)
        shapes = idct(spectra * self._sizes(traits) + self.mean_spectrum_, norm="ortho")
        return np.hstack([(traits @ self.mixing_.T + self.centre_)[:, :SCALARS], shapes])

    def _sizes(self, traits: np.ndarray) -> np.ndarray:
        return np.exp(_terms(traits) @ self.decay_)

    def _draw(self, codes: Tensor, random: np.random.Generator) -> Tensor:
        module, rows = self.module, self._floats(random.normal(size=(len(codes), _TRAITS + FRAMES)))
        times = self._floats(1 - np.linspace(1, 0, 2 * _STEPS + 1) ** 1.3)  # closer where the detail settles
        for start, middle, end in times.unfold(0, 3, 2)[:, :, None, None]:
            halfway = rows + (module.angles(middle) - module.angles(start)) * module(rows, start, codes)
            rows = rows + (module.angles(end) - module.angles(start)) * module(halfway, middle, codes)
        return rows


def _terms(traits: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(traits)), traits.clip(-4, 4)])


def _texture(shapes: np.ndarray) -> np.ndarray:
    """The logarithms of how much the speed varies, how steeply, and how abruptly."""
    speeds = shapes**2
    slopes, bends = (np.abs(np.diff(speeds, order)).mean(axis=1) for order in (1, 2))
    return np.log(np.column_stack([speeds.std(axis=1), slopes, bends]) + 1e-6)


def _varied(shapes: np.ndarray, variety: float, random: np.random.Generator) -> np.ndarray:
    """The shapes with their time smoothly warped, and their height smoothly tilted."""
    time, (warps, tilts) = np.linspace(0, 1, FRAMES), variety * random.normal(size=(2, len(shapes), len(_WAVES)))
    at = (time + _WARP * warps @ (np.sin(_WAVES * time) / _WAVES)).clip(0, 1) * (FRAMES - 1)
    batch = as_batch(shapes)
    warped = spline_at(batch, at.ravel(), batch.lengths).reshape(shapes.shape)
    tilted = warped * np.exp(_TILT * tilts @ np.cos(_WAVES * time))
    return tilted / np.sqrt((tilted**2).mean(axis=1, keepdims=True) + 1e-12)


def _blended(traits: np.ndarray, codes: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """Each row mixed with another of its label, in a way that keeps the label's mean and covariance."""
    blended = np.empty_like(traits)
    for own in (codes == code for code in np.unique(codes)):
        mean = traits[own].mean(axis=0)
        blended[own] = mean + np.sqrt(1 - share**2) * (traits[own] - mean)
        blended[own] += share * (random.permutation(traits[own]) - mean)
    return blended


class _Module(nn.Module):
    """The velocity of each coordinate per radian of its turn."""

    def __init__(self, classes: int, decay: np.ndarray) -> None:
        super().__init__()
        decay = np.vstack([decay[0] - np.log(np.exp(decay[0, :16]).mean()), decay[1:]])  # slow waves have size 1
        paces = np.append(np.full(_TRAITS, _TRAIT_PACE), np.exp(decay[0]))
        emphasis = np.minimum(paces, _MOST_WEIGHT)
        for name, array in {"decay": decay, "paces": paces, "emphasis": emphasis / emphasis.mean()}.items():
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)
        self.label, self.time = nn.Embedding(classes, _WIDTH), nn.Linear(16, _WIDTH)
        self.enter, self.leave = nn.Linear(_TRAITS + 2 * FRAMES, _WIDTH), nn.Linear(_WIDTH, _TRAITS + FRAMES)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
            for _ in range(_BLOCKS)
        )
        for weight in (self.label.weight, self.leave.weight, self.leave.bias):
            nn.init.zeros_(weight)

    def angles(self, time: Tensor) -> Tensor:
        """How far each coordinate has turned: 0 at time 0, which is noise, and π/2 at time 1."""
        return torch.atan2(time * self.paces, 1 - time)

    def forward(self, rows: Tensor, time: Tensor, codes: Tensor) -> Tensor:
        phases = 2 * time * torch.arange(1, 9, device=time.device)
        context = self.label(codes) + self.time(torch.cat([phases.sin(), phases.cos()], dim=1))
        guess = rows * self.angles(time).sin()  # the best linear guess at the data
        sizes = (self.decay[0] + guess[:, :_TRAITS] @ self.decay[1:]).clamp(max=2).exp()
        hidden = self.enter(torch.cat([guess * self.emphasis.sqrt(), 3 * sizes * guess[:, _TRAITS:]], dim=1))
        for block in self.blocks:
            hidden = hidden + block(hidden + context)
        return self.leave(hidden)

    def loss(self, rows: Tensor, codes: Tensor) -> Tensor:
        noise, time = torch.randn_like(rows), torch.rand_like(rows[:, :1])
        angles, turning = self.angles(time), self.paces / ((time * self.paces) ** 2 + (1 - time) ** 2)
        sine, cosine = angles.sin(), angles.cos()
        errors = self(sine * rows + cosine * noise, time, codes) - (cosine * rows - sine * noise)
        return (self.emphasis * turning.clamp(max=4) * errors**2).mean()
