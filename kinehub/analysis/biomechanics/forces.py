"""Forces from force plates. The arithmetic is in `core`, since cutting strides needs it too."""

from kinehub.core.plates import GroundReaction, ground_reaction

__all__ = ["GroundReaction", "ground_reaction"]
