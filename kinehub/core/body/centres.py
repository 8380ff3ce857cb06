"""The joint centres and segment axes of one person, from the markers on their skin or from a skeleton's joints."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinehub.core.body.anatomy import checked
from kinehub.core.body.kinematics import cross, degrees_between, direction, dot, norm, square_to
from kinehub.core.body.landmarks import Landmarks, first_shown, is_shown, usual
from kinehub.core.body.names import centre_columns, is_marker_set
from kinehub.core.body.points import OUTWARDS
from kinehub.core.body.static import with_static_markers
from kinehub.core.body.vocabulary import SIDES
from kinehub.core.clip import Clip

UP = np.array([0, 0, 1], np.float32)  # which leaves the precision of what it meets as it is
# How deep a centre lies under the middle of its lateral marker, as a share of the length of the shank or the forearm.
_DEPTHS = {"knee": 0.13, "ankle": 0.095, "elbow": 0.16, "wrist": 0.12}
_SHOULDER_DEPTH = 0.17  # of the width between the acromia, after Rab et al. (2002)
_USUAL_MARKER = 14.0  # mm across


class Joint(NamedTuple):
    centre: np.ndarray
    right: np.ndarray  # its axis, towards the body's right; NaN unless markers define it


class Body:
    """`body[point]` is frames × 3, in right-handed axes, with the centres of the limbs' joints for their markers.

    `origins` says where each point came from, and `repairs` what the check against anatomy put right.
    """

    def __init__(self, clip: Clip, person: int = 0, static: Clip | None = None) -> None:
        clip = clip if static is None else with_static_markers(clip, static, person)
        self.points, handedness, self.repairs = checked(Landmarks(clip, person))
        self.batch = self.points.finder.batch
        self._signs = np.array([handedness, 1, 1])
        self._stored = {each["name"]: each["value"] for each in clip.extra.get("file_measurements") or ()}
        self._nothing = np.full((len(clip.values), 3), np.nan)
        self._is_on_skin = is_marker_set(self.batch.joints) and not self.points.is_flat
        self._joints: dict[str, Joint] = {}
        self._origins: dict[str, str] = {}
        for side in SIDES * self._is_on_skin:
            self._joints[f"{side}_hip"] = Joint(self._hip(side), self._nothing)
            self._find_leg(side)
        for side in SIDES * self._is_on_skin:
            self._find_arm(side)

    def __getitem__(self, point: str) -> np.ndarray:
        return self._joints[point].centre if point in self._joints else self.marker(point)

    def marker(self, point: str) -> np.ndarray:
        """A point as it was recorded."""
        return self.points[point] * self._signs

    def axis(self, point: str) -> np.ndarray:
        return self._joints[point].right if point in self._joints else self._nothing

    def origin(self, point: str) -> str | None:
        if not is_shown(self[point]):
            return None
        return self._origins.get(point) or self.points.finder.origins[point]

    def stored(self, side: str, name: str) -> float:
        """A measurement of the person that the file holds, in mm or radians; NaN if it has none, or 0."""
        return self._stored.get(side[:1].upper() + name.upper()) or np.nan

    @cached_property
    def pelvis_axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Right and up in the pelvis, from its markers."""
        left, right = self.marker("left_asis"), self.marker("right_asis")
        across = direction(right - left)
        return across, direction(cross(across, (left + right) / 2 - self.marker("sacrum")))

    @cached_property
    def trunk(self) -> np.ndarray:
        """From between the hips to the neck."""
        return self.marker("neck") - (self["left_hip"] + self["right_hip"]) / 2

    @cached_property
    def thorax_axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Right and up in the thorax: from its four markers, or else from the shoulders and the trunk."""
        notch, xiphoid, c7, back = map(self.marker, ("sternal_notch", "xiphoid", "c7", "mid_back"))
        up = direction(notch + c7 - xiphoid - back)
        if is_shown(up):
            return direction(cross(notch + xiphoid - c7 - back, up)), up
        up = direction(first_shown(self.trunk, self._nothing if self.points.is_flat else UP + 0 * self["neck"]))
        return direction(square_to(self.marker("right_shoulder") - self.marker("left_shoulder"), up)), up

    def _metres(self, side: str, name: str) -> float:
        return self.stored(side, name) / 1000 if self.points.clip.unit == "m" else np.nan

    @property
    def _marker_radius(self) -> float:
        return (self._stored.get("MARKERDIAMETER") or _USUAL_MARKER) / 2000

    def _recorded_centre(self, point: str) -> tuple[np.ndarray, np.ndarray]:
        """The centre that the file holds, and the marker beside it. Either may be NaN."""
        found = []
        for indices in centre_columns(self.points.finder.batch.joints, point):
            index = next((index for index in indices if is_shown(self.points.column(index))), None)
            found.append(self._nothing if index is None else self.points.column(index) * self._signs)
            if index is not None:
                self._origins.setdefault(point, self.points.clip.joints[index])
        return found[0], found[1]

    def _hip(self, side: str) -> np.ndarray:
        """The recorded one; else that of Davis et al. (1991), if the file holds the leg's length; else the estimate."""
        recorded = first_shown(*self._recorded_centre(f"{side}_hip"))
        (across, up), length = self.pelvis_axes, np.mean([self._metres(each, "LegLength") for each in SIDES])
        if is_shown(recorded) or not is_shown(up * length):
            return first_shown(recorded, self.marker(f"{side}_hip"))
        left, right = self.marker("left_asis"), self.marker("right_asis")
        width = first_shown(np.array(self._metres("", "InterAsisDistance")), np.array(usual(norm(right - left))))
        behind = first_shown(np.array(self._metres(side, "AsisTrocanterDistance")), np.array(0.1288 * length - 0.04856))
        behind, reach, theta, beta = behind + self._marker_radius, 0.115 * length - 0.0153, 0.5, 0.314
        ahead = reach * np.cos(theta) * np.sin(beta) - behind * np.cos(beta)
        down = reach * np.cos(theta) * np.cos(beta) + behind * np.sin(beta)
        out = OUTWARDS[side] * (width / 2 - reach * np.sin(theta))
        self._origins[f"{side}_hip"] = (
            "estimated from the pelvis markers and the stored leg length by Davis's regression"
        )
        return (left + right) / 2 + ahead * cross(up, across) - down * up + out * across

    def _find_leg(self, side: str) -> None:
        hip, knee, ankle = self[f"{side}_hip"], self.marker(f"{side}_knee"), self.marker(f"{side}_ankle")
        across = first_shown(self.pelvis_axes[0], direction(self.marker("right_hip") - self.marker("left_hip")))
        length = usual(norm(ankle - knee))
        right = hinge_axis(knee - hip, ankle - knee, across, first_shown(self.pelvis_axes[1], UP))
        self._find(side, "knee", hip, right, length, ("thigh_wand", "ThighRotation"))
        right = first_shown(self.axis(f"{side}_knee"), right)
        self._find(side, "ankle", self[f"{side}_knee"], right, length, ("shank_wand", "ShankRotation"))

    def _find_arm(self, side: str) -> None:
        (across, up), point = self.thorax_axes, f"{side}_shoulder"
        shoulder, acromion = self._recorded_centre(point)
        depth = self._metres(side, "ShoulderOffset") + self._marker_radius
        how = "by proportion" if np.isnan(depth) else "by the stored offset"
        if np.isnan(depth):
            depth = _SHOULDER_DEPTH * usual(norm(self.marker("right_shoulder") - self.marker("left_shoulder")))
        if not is_shown(shoulder) and is_shown(acromion - depth * up):
            shoulder = acromion - depth * up
            self._origins[point] = f"below {self._origins[point]}, {how}"
        self._joints[point] = Joint(first_shown(shoulder, acromion), self._nothing)
        centre, _ = self._recorded_centre(f"{side}_wrist")
        elbow, wrist = self.marker(f"{side}_elbow"), self.marker(f"{side}_wrist")
        upper, lower, length = elbow - self[point], wrist - elbow, usual(norm(wrist - elbow))
        bar = self.marker(f"{side}_radial_wrist") - self.marker(f"{side}_ulnar_wrist")
        # Plug-in Gait's set has a bar behind the wrist, and its elbow lies square to the plane of the arm's markers.
        has_bar = is_shown(bar) and self.points.finder.name(f"{side}_radial_wrist").upper().endswith("WRA")
        right = direction(cross(upper, lower)) if has_bar else hinge_axis(upper, lower, across, up, bends=-1)
        self._find(side, "elbow", self[point], right, length)
        if has_bar and not is_shown(centre) and is_shown(elbow):
            depth, how = self._depth(side, "wrist", length)
            centre = wrist - OUTWARDS[side] * depth * direction(cross(wrist - self[f"{side}_elbow"], bar))
            self._origins[f"{side}_wrist"] = f"inside the wrist's bar, {how}"
        self._joints[f"{side}_wrist"] = Joint(first_shown(centre, wrist), self._nothing)

    def _depth(self, side: str, joint: str, length: float) -> tuple[float, str]:
        """How far a centre lies from its marker, and how that is known."""
        stored = self._metres(side, f"{joint}Width") / 2 + self._marker_radius
        return (_DEPTHS[joint] * length, "by proportion") if np.isnan(stored) else (stored, "by the stored width")

    def _find(
        self, side: str, joint: str, parent: np.ndarray, right: np.ndarray, length: float, wand: tuple[str, ...] = ()
    ) -> None:
        """Finds a hinge's centre by the best means at hand. `right` is a guess at its axis."""
        point, outwards = f"{side}_{joint}", OUTWARDS[side]
        centre, lateral = self._recorded_centre(point)
        medial, name = self.marker(f"{side}_medial_{joint}"), self._origins.get(point)
        depth, how = self._depth(side, joint, length)
        if not is_shown(centre) and is_shown(lateral + medial):
            centre = (lateral + medial) / 2
            self._origins[point] = f"midway between {name} and {self.points.finder.name(f'{side}_medial_{joint}')}"
        if not is_shown(centre) and wand:
            turn = np.nan_to_num(self.stored(side, wand[1])) * outwards
            beside = _beside_wand(parent, lateral, self.marker(f"{side}_{wand[0]}"), depth, turn)
            if usual(degrees_between(lateral - beside, outwards * right)) < 60:  # else it is no wand on the outside
                centre = beside
                self._origins[point] = (
                    f"inside {name} in the plane of {self.points.finder.name(f'{side}_{wand[0]}')}, {how}"
                )
        axis = outwards * direction(square_to(lateral - centre, direction(parent - centre)))
        if not is_shown(centre) and is_shown(lateral - depth * right):
            centre = lateral - outwards * depth * right
            self._origins[point] = f"inside {name}, {how}"
        self._joints[point] = Joint(first_shown(centre, lateral), axis)


def swung(across: np.ndarray, up: np.ndarray, limb: np.ndarray) -> np.ndarray:
    """The axis `across`, carried along by the least turn that takes a hanging limb to where it is."""
    limb = direction(limb)
    halfway = direction(limb - up)
    return direction(square_to(across - 2 * dot(across, halfway)[..., None] * halfway, limb))


def hinge_axis(upper: np.ndarray, lower: np.ndarray, across: np.ndarray, up: np.ndarray, bends: int = 1) -> np.ndarray:
    """The axis of a knee (or of an elbow, which `bends` the other way): square to a bent limb, and else `across`."""
    share = np.interp(degrees_between(upper, lower), (20, 50), (0, 1))[:, None]
    bent = np.nan_to_num(bends * direction(cross(lower, upper)))
    return direction(share * bent + (1 - share) * swung(across, up, upper))


def _beside_wand(parent: np.ndarray, marker: np.ndarray, wand: np.ndarray, depth: float, turn: float) -> np.ndarray:
    """The centre at `depth` under a marker, square to the bone, in the wand's plane turned by `turn` radians."""
    along = direction(parent - marker)
    sine = np.minimum(depth / norm(parent - marker), 1)[:, None]
    aside = square_to(wand - marker, along)
    if not usual(norm(aside)) > 0.1 * depth:  # three points in a line give no plane
        return marker * np.nan
    centre = marker + depth * (sine * along - np.sqrt(1 - sine**2) * direction(aside))
    for _ in range(12 if turn else 0):
        bone = direction(parent - centre)
        out = direction(square_to(wand - centre, bone))
        centre = marker - depth * (np.cos(turn) * out + np.sin(turn) * cross(bone, out))
    return centre
