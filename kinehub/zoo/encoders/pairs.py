"""What the encoder learns from: pairs of pieces that show one movement, among others that do not.

A few hundred labels are too few, so new movements are made from them: mirrored, reversed, with turned arms, with the
limbs of another, or followed by another. Both pieces of a pair are changed alike, and come from different clips.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from kinehub.zoo.encoders import segments as body
from kinehub.zoo.encoders.segments import Pieces, mirror_images, rotated
from kinehub.zoo.encoders.variations import by_another_person, by_another_sensor, retimed, seen_in_part


class Pairs:
    """Draws pairs from pieces in the body's frame. `classes` numbers their labels, with -1 for none."""

    def __init__(self, pieces: Pieces, classes: np.ndarray, labelled_share: float = 0.6) -> None:
        self.pieces = replace(pieces, segments=np.empty(0))
        self.by_piece = np.ascontiguousarray(np.moveaxis(pieces.segments, 3, 0))  # rows are quick to gather
        labelled = np.flatnonzero(classes >= 0)
        self.members = labelled[np.argsort(classes[labelled], kind="stable")]
        self.sizes = np.unique(classes[labelled], return_counts=True)[1]
        self.starts = self.sizes.cumsum() - self.sizes
        self.labelled_share = labelled_share if len(labelled) else 0
        motion = np.nan_to_num(np.sqrt(pieces.segments[:, :8].var(axis=2).sum(axis=0)))
        self.leftness = motion[0::2] - motion[1::2]
        liveliness = np.minimum(motion.max(axis=0), 0.08) + 1e-3
        self.chances = np.cumsum(liveliness * np.where(classes < 0, 1, 0.3), dtype=float)

    def draw(self, count: int, random: np.random.Generator) -> Pieces:
        """Twice `count` pieces, of which piece `i` belongs with piece `count + i`."""

        def some(share: float) -> np.ndarray:
            return np.tile(random.random(count) < share, 2)

        pieces, others = self._plain(count, random), self._plain(count, random)
        segments, is_like = pieces.segments, pieces.is_flat == others.is_flat
        borrows = some(0.25) & is_like
        left, right = some(0.6), some(0.6)
        for bones, chosen in (([0, 2], left | ~right), ([1, 3], right | ~left)):
            segments[:, bones] = np.where(borrows & chosen, others.segments[:, bones], segments[:, bones])

        turns = np.tile(random.normal(0, 0.5, (count, 3)), (2, 1)) * (some(0.25) & ~pieces.is_flat)[:, None]
        for bones, signs in (([0, 2], [1, 1, 1]), ([1, 3], [1, -1, -1])):
            arm = segments[:, bones]
            raised = np.clip(1 + np.nan_to_num(arm[2].sum(axis=0)) / 0.3, 0, 0.5) * 2  # a hanging arm stays as it is
            segments[:, bones] += raised * (rotated(arm, Rotation.from_rotvec(turns * signs).as_matrix()) - arm)

        goes_on = some(0.08) & ~borrows & is_like
        following = others.segments
        following[:, body.ROOT] += segments[:, body.ROOT, -1:] - following[:, body.ROOT, :1]
        both = np.concatenate([segments, following], axis=2)[:, :, ::2]
        segments = np.where(goes_on & (np.isnan(segments) == np.isnan(following)).all(axis=(0, 1, 2)), both, segments)
        pieces = replace(pieces, segments=segments, seconds=pieces.seconds + goes_on * others.seconds)
        return seen_in_part(by_another_sensor(by_another_person(pieces, random), random), random)

    def _plain(self, count: int, random: np.random.Generator) -> Pieces:
        rows = np.tile(np.searchsorted(self.chances, random.random(count) * self.chances[-1]), (2, 1))
        labelled = round(self.labelled_share * count)
        if labelled:
            classes = np.resize(random.permutation(len(self.sizes)), labelled)
            places = random.integers(self.sizes[classes], size=(2, labelled))
            rows[:, :labelled] = self.members[self.starts[classes] + places]
        rows = rows[:, random.permutation(count)]
        # People choose their own side, so the second of a pair is mirrored where it used the other one.
        differs = (self.leftness[:, rows[0]] * self.leftness[:, rows[1]]).sum(axis=0) < 0
        mirrors = random.random(count) < 0.5
        rows = rows.ravel()
        segments = np.moveaxis(self.by_piece[rows], 0, 3)
        pieces = Pieces(segments, self.pieces.seconds[rows], self.pieces.is_flat[rows], self.pieces.travels[rows])
        pieces = retimed(pieces, random)
        segments = mirror_images(pieces.segments, np.concatenate([mirrors, mirrors ^ differs]))
        reverses = np.tile(random.random(count) < 0.25, 2)
        return replace(pieces, segments=np.where(reverses, segments[:, :, ::-1], segments))
