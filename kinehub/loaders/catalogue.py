"""The table of datasets that kinehub knows by name."""

from pathlib import Path
from pkgutil import resolve_name

from kinehub.loaders.builtin import Builtin

EMBEDDED = Path(__file__).parent / "embedded"

# Each name's module in `datasets`, and its description there.
BUILTINS = {
    "laban-effort": "laban_effort:LABAN_EFFORT",
    "movi": "movi:MOVI",
    "msr-action3d": "msr_action3d:MSR_ACTION3D",
    "ntu-60": "ntu:NTU_60",
    "ntu-120": "ntu:NTU_120",
    "nw-ucla": "nw_ucla:NW_UCLA",
    "opencap-two-view": "opencap:OPENCAP_TWO_VIEW",
    "opencap-video": "opencap:OPENCAP_VIDEO",
    "sbu-interaction": "sbu_interaction:SBU_INTERACTION",
    "ui-prmd": "ui_prmd:UI_PRMD",
    "unistroke": "unistroke:UNISTROKE",
    "utd-mhad": "utd_mhad:UTD_MHAD",
    "utkinect-action3d": "utkinect_action3d:UTKINECT_ACTION3D",
}


def builtin(name: str) -> Builtin:
    return resolve_name(f"kinehub.loaders.datasets.{BUILTINS[name]}")


def embedded_names() -> list[str]:
    return sorted(folder.name for folder in EMBEDDED.glob("*"))
