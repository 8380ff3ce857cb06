"""The classifiers of Farahmandi and Blohm: a representation of each clip, standardised, under a simple head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kinehub import transforms
from kinehub.core.errors import require_known
from kinehub.zoo.classifiers.pipeline import PipelineBased

HEADS = ("forest", "svm", "logistic", "mlp")


def make_head(name: str, trees: int = 200, random_state: int = 0) -> Any:
    """An unfitted pipeline from features to labels."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    heads = {
        "forest": RandomForestClassifier(trees),
        "svm": LinearSVC(dual=True, tol=0.1, max_iter=20_000),
        "logistic": LogisticRegression(max_iter=1000),
        "mlp": MLPClassifier(learning_rate_init=0.003, tol=1e-3, max_iter=500),
    }
    require_known("head", HEADS, name)
    return make_pipeline(StandardScaler(), heads[name].set_params(random_state=random_state))


@dataclass(eq=False, repr=False, kw_only=True)
class FeatureHead(PipelineBased):
    """Clips are centred on the pelvis in every frame, face ahead and are one body height tall."""

    trees: int = 200
    joints: str | Sequence[str] | None = None
    random_state: int = 0

    any_unit = any_rate = True
    head = "forest"  # a setting only where a subclass declares it

    def _representation(self) -> Any:
        raise NotImplementedError

    def _pipeline(self) -> Any:
        from sklearn.pipeline import make_pipeline

        return make_pipeline(
            transforms.ToSkeleton(sorted(self.layout_.joints)),
            transforms.FillGaps(),
            transforms.BodyFrame("frame"),
            self._representation(),
            make_head(self.head, self.trees, self.random_state),
        )


class PostureForest(FeatureHead):
    """A random forest on the mean posture (Legendre degree 0), after Farahmandi and Blohm, "Classifying daily
    activities needs posture, reconstructing them needs motion". Postures are taken in the body's own frame.

    Parameters
    ----------
    trees
        The size of the forest.
    joints
        A layout or a list of joints: use only those.
    random_state
        The seed.
    """

    def _representation(self) -> Any:
        return transforms.Legendre(0)


@dataclass(eq=False, repr=False, kw_only=True)
class LegendreForest(FeatureHead):
    """A random forest on the Legendre coefficients of each coordinate over time, after Farahmandi and Blohm,
    "Classifying daily activities needs posture, reconstructing them needs motion".

    Parameters
    ----------
    degree
        The highest degree of the polynomials.
    head
        `forest`, `svm` (linear), `logistic` or `mlp`.
    trees
        The size of the forest.
    joints
        A layout or a list of joints: use only those.
    random_state
        The seed.
    """

    degree: int = 5
    head: str = "forest"

    def _representation(self) -> Any:
        return transforms.Legendre(self.degree)


@dataclass(eq=False, repr=False, kw_only=True)
class TMPForest(FeatureHead):
    """A random forest on the weights of temporal movement primitives, after Farahmandi and Blohm, "Classifying daily
    activities needs posture, reconstructing them needs motion".

    Parameters
    ----------
    primitives, points, width
        Those of `transforms.TMP`.
    head
        `forest`, `svm` (linear), `logistic` or `mlp`.
    trees
        The size of the forest.
    joints
        A layout or a list of joints: use only those.
    random_state
        The seed.
    """

    primitives: int = 5
    points: int = 35
    width: str | float = "paper"
    head: str = "forest"

    def _representation(self) -> Any:
        return transforms.TMP(self.primitives, self.points, self.width)


@dataclass(eq=False, repr=False, kw_only=True)
class AutoencoderForest(FeatureHead):
    """A random forest on the code of a minimal autoencoder, which ignores the order of frames, after Farahmandi and
    Blohm, "Classifying daily activities needs posture, reconstructing them needs motion".

    Parameters
    ----------
    latent, epochs, device
        Those of `transforms.Autoencoder`.
    head
        `forest`, `svm` (linear), `logistic` or `mlp`.
    trees
        The size of the forest.
    joints
        A layout or a list of joints: use only those.
    random_state
        The seed.
    """

    latent: int = 32
    epochs: int = 100
    device: str | None = None
    head: str = "forest"

    def _representation(self) -> Any:
        return transforms.Autoencoder(
            self.latent, epochs=self.epochs, random_state=self.random_state, device=self.device
        )
