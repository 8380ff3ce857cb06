"""The angles from a trial's skin markers against those that its laboratory stored."""

import re
from dataclasses import replace

import numpy as np

from kinehub.analysis import joint_angles
from kinehub.transforms import SelectJoints

COMPUTED = r"([LR](FE|TI|FO|TO|CL|HU|RA|HN)|PEL|HED|TRX)[OALP]|[LR][HKASEW]JC"  # Plug-in Gait's segments and centres
STORED = {  # joint, axis and sign
    "pelvis_tilt": ("Pelvis", "x", 1),
    "hip_flexion": ("Hip", "x", 1),
    "hip_abduction": ("Hip", "y", -1),
    "knee_flexion": ("Knee", "x", 1),
    "ankle_flexion": ("Ankle", "x", 1),
    "shoulder_flexion": ("Shoulder", "x", 1),
    "shoulder_abduction": ("Shoulder", "y", 1),
    "elbow_flexion": ("Elbow", "x", 1),
}


def angle_errors(clip, with_measurements=True):
    """The mean absolute difference in degrees over both sides, for each angle that the clip stores."""
    skin = SelectJoints([name for name in clip.joints if not re.fullmatch(COMPUTED, name)]).transform(clip)[0]
    angles = joint_angles(skin if with_measurements else replace(skin, extra={}))
    errors = {}
    for angle, (joint, axis, sign) in STORED.items():
        for side in ("left", "right"):
            names = (f"{side[0].upper()}{joint}Angles{ending}.{axis}" for ending in ("", "V"))
            stored = next((clip.channels[name].values for name in names if name in clip.channels), None)
            if stored is not None:
                ours = angles[angle if joint == "Pelvis" else f"{side}_{angle}"].to_numpy()
                difference = ours - sign * np.where(stored == 0, np.nan, stored)
                offset = np.nanmean(difference) if joint == "Ankle" else 0  # from a static trial that is not at hand
                errors.setdefault(angle, []).append(difference - offset)
    return {angle: float(np.nanmean(np.abs(differences))) for angle, differences in errors.items()}
