"""The datasets that kinehub knows by name."""

from pathlib import Path
from pkgutil import resolve_name

from kinehub.core.errors import require_known
from kinehub.core.files import PathLike
from kinehub.loaders.builtin import Builtin

EMBEDDED = Path(__file__).parent / "embedded"

# Each name's module in `datasets`, and its description there.
BUILTINS = {
    "cad-60": "cad_60:CAD_60",
    "cmu": "cmu:CMU",
    "hdm05": "hdm05:HDM05",
    "humanact12": "humanact12:HUMANACT12",
    "intellirehab": "intellirehab:INTELLIREHAB",
    "kinder-gator": "kinder_gator:KINDER_GATOR",
    "laban-effort": "laban_effort:LABAN_EFFORT",
    "movi": "movi:MOVI",
    "msr-action3d": "msr_action3d:MSR_ACTION3D",
    "msrc12": "msrc12:MSRC12",
    "ntu-60": "ntu:NTU_60",
    "ntu-120": "ntu:NTU_120",
    "nw-ucla": "nw_ucla:NW_UCLA",
    "opencap-two-view": "opencap:OPENCAP_TWO_VIEW",
    "opencap-video": "opencap:OPENCAP_VIDEO",
    "pathological-gait": "pathological_gait:PATHOLOGICAL_GAIT",
    "precog": "precog:PRECOG",
    "sbu-interaction": "sbu_interaction:SBU_INTERACTION",
    "ui-prmd": "ui_prmd:UI_PRMD",
    "unistroke": "unistroke:UNISTROKE",
    "utd-mhad": "utd_mhad:UTD_MHAD",
    "utkinect-action3d": "utkinect_action3d:UTKINECT_ACTION3D",
}


def builtin(name: str) -> Builtin:
    """The description of a public dataset."""
    return resolve_name(f"kinehub.loaders.datasets.{BUILTINS[name]}")


def embedded_names() -> list[str]:
    """The datasets that lie in the package itself."""
    return sorted(folder.name for folder in EMBEDDED.glob("*"))


def is_builtin(name: PathLike) -> bool:
    """Whether the name is that of a public dataset, with or without a config."""
    return isinstance(name, str) and name.partition(".")[0] in BUILTINS and "/" not in name


def is_reserved(name: str) -> bool:
    """Whether the name is that of a dataset that kinehub brings."""
    return is_builtin(name) or name in embedded_names()


def with_config(name: str, config: str | None) -> tuple[str, str, str]:
    """A built-in's name, its config, and the name that the two have in the store."""
    name, _, suffix = name.partition(".")
    configs = list(builtin(name).configs)
    if config and suffix and config != suffix:
        raise ValueError(f"Expected one config of {name}, but got {suffix!r} in the name and {config!r}. Give one.")
    config = config or suffix or configs[0]
    require_known(f"config of {name}", configs, config)
    return name, config, name if config == configs[0] else f"{name}.{config}"
