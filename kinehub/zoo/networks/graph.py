"""A skeleton as a graph and as a hypergraph, from the names of its joints."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, shortest_path

from kinehub.core.body.joints import Joints, bones, identify

# Hyperformer's partition of the NTU joints.
_HYPEREDGES = (
    "pelvis hand_tip",
    "neck wrist hand thumb",
    "upper_neck head shoulder elbow hip",
    "knee ankle foot",
    "spine",
)


@dataclass(frozen=True)
class Graph:
    """`given` bones take the place of the vocabulary's. Joints that no bone reaches hang from the centre."""

    joints: Joints
    given: tuple[tuple[str, str], ...] = ()

    def __len__(self) -> int:
        return len(self.joints)

    @cached_property
    def centre(self) -> int:
        """The base of the neck, or else the joint that is nearest to all others."""
        distances = np.minimum(shortest_path(self._bones, unweighted=True), len(self))
        return identify(self.joints).get("neck", int(distances.sum(axis=1).argmin()))

    @cached_property
    def root(self) -> int:
        return identify(self.joints).get("pelvis", self.centre)

    @cached_property
    def links(self) -> np.ndarray:
        """Joints × joints: whether a bone joins the two."""
        links = self._bones.copy()
        while (loose := np.isinf(shortest_path(links, unweighted=True, indices=self.centre))).any():
            links[loose.argmax(), self.centre] = links[self.centre, loose.argmax()] = True
        return links

    @cached_property
    def hops(self) -> np.ndarray:
        """Joints × joints: the number of bones between the two."""
        return shortest_path(self.links, unweighted=True).astype(np.int64)

    @cached_property
    def parents(self) -> np.ndarray:
        """Each joint's neighbour on the way to the root, which is its own parent."""
        parents = breadth_first_order(self.links, self.root)[1].astype(np.int64)
        parents[self.root] = self.root
        return parents

    def subsets(self) -> np.ndarray:
        """ST-GCN's 3 × sources × targets: loops, edges whose source is no nearer the centre, and the other edges.

        As in the published code, a hand's tip hangs from its thumb, and all distances beyond one bone count as equal.
        """
        links, found = self.links.copy(), identify(self.joints)
        for side in ("left", "right"):
            hand, tip, thumb = (found.get(f"{side}_{part}") for part in ("hand", "hand_tip", "thumb"))
            if None not in (hand, tip, thumb) and links[hand, tip]:
                links[hand, tip] = links[tip, hand] = False
                links[thumb, tip] = links[tip, thumb] = True
        loops, distance = np.eye(len(self), dtype=bool), np.minimum(self.hops[self.centre], 2)
        nearer = distance[:, None] < distance
        return np.stack([loops, links & ~nearer, links & nearer]) / (links | loops).sum(axis=0)

    def hyperedges(self) -> np.ndarray:
        """Each joint's group, counted from 0. Joints that the partition does not name join the nearest it does."""
        group_of = {part: group for group, parts in enumerate(_HYPEREDGES) for part in parts.split()}
        parts = {index: re.sub("^(left|right)_", "", point) for point, index in identify(self.joints).items()}
        named = {index: group_of[part] for index, part in parts.items() if part in group_of} or {self.centre: 0}
        nearest = self.hops[:, list(named)].argmin(axis=1)
        return np.unique(np.array(list(named.values()))[nearest], return_inverse=True)[1]

    @cached_property
    def _bones(self) -> np.ndarray:
        links = np.zeros((len(self), len(self)), bool)
        for parent, child in bones(self.joints, self.given):
            links[parent, child] = links[child, parent] = parent != child
        return links
