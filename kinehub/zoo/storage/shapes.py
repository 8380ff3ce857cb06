"""The shapes that a stored model's arrays must share, so that one of another size is refused as it loads."""

from typing import Protocol, runtime_checkable

# By class, a letter for each axis of each array. Equal letters are equal sizes.
_SHAPES = {
    "Kernels": {"channels": "mc", "shares": "mc", "taps": "mkt", "spacing": "mk", "levels": "mk"},
    "Spread": {"mean": "f", "people": "pf", "repetitions": "rf"},
    "Subspace": {"mean": "f", "axes": "fc"},
    "TMP": {"primitives_": "kp", "dual_": "pk"},
    "WeightedRidge": {"weights": "f", "means": "f", "lows": "f", "highs": "f"},
    "flow": {"centre_": "t", "mixing_": "tt", "mean_spectrum_": "f", "decay_": "df"},
}


@runtime_checkable
class _ChecksItself(Protocol):
    """Whatever has sizes that letters cannot declare, such as a network."""

    def _check_weights(self) -> None: ...


def check_shapes(name: str, trained: object) -> None:
    """Refuse an instance of the class `name` whose arrays disagree with each other or with its settings."""
    sizes: dict[str, int] = {}
    declared = {} if name == "flow" and hasattr(trained, "repertoire_") else _SHAPES.get(name, {})  # of skeletons
    for attribute, axes in declared.items():
        shape = getattr(trained, attribute).shape
        expected = tuple(sizes.setdefault(axis, size) for axis, size in zip(axes, shape, strict=False))
        if len(shape) != len(axes) or shape != expected:
            raise ValueError(
                f"The model is damaged: the shape {shape} of {name}'s {attribute} disagrees with its other arrays. "
                "Copy or save it again."
            )
    if isinstance(trained, _ChecksItself):
        trained._check_weights()
