"""The datasets that kinehub knows by name."""

import warnings
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from kinehub.core.errors import require_known
from kinehub.core.files import PathLike
from kinehub.core.plugins import Extensible, origin_of
from kinehub.hub.dataset_files import Manifest
from kinehub.hub.store import DATASETS, check_name
from kinehub.loaders.builtin import Builtin

EMBEDDED = Path(__file__).parent / "embedded"
EARLIER = EMBEDDED.with_name("earlier")  # released versions of those, which stored results name

# Each name's module in `datasets`, and its description there.
OWN_DATASETS = {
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
    "reach-to-grasp": "reach_to_grasp:REACH_TO_GRASP",
    "remap-sit-to-stand": "remap:REMAP_SIT_TO_STAND",
    "sbu-interaction": "sbu_interaction:SBU_INTERACTION",
    "ui-prmd": "ui_prmd:UI_PRMD",
    "unistroke": "unistroke:UNISTROKE",
    "utd-mhad": "utd_mhad:UTD_MHAD",
    "utkinect-action3d": "utkinect_action3d:UTKINECT_ACTION3D",
}
BUILTINS = Extensible[str | Builtin]("a dataset", OWN_DATASETS)


def register_dataset(name: str, dataset: Builtin) -> None:
    """Make a dataset known by name, as the public ones are. It is built on first use.

    Parameters
    ----------
    name
        The name that `load_dataset` and every command then take. It has no dot, which would begin a config.
    dataset
        A `kinehub.loaders.builtin.Builtin`: its card, where its files are, and how they become clips.
    """
    if not (isinstance(dataset, Builtin) and dataset.configs):
        raise ValueError(f"Expected the dataset {name!r} to be a Builtin with a config, but got {dataset!r}.")
    if "." in check_name(name, "dataset") or name in embedded_names():
        raise ValueError(f"Expected a new name without a dot for a dataset, but got {name!r}. Choose another name.")
    origin = origin_of(next(iter(dataset.configs.values())).read)
    if name not in OWN_DATASETS and _is_users_own(name):
        warnings.warn(
            f"You have saved a dataset {name!r}, so that of {origin} is left out. To use both, save yours under "
            "another name and remove this one.",
            stacklevel=2,
        )
        return
    BUILTINS.add(name, dataset, origin)


def _is_users_own(name: str) -> bool:
    """Whether the store holds a dataset of that name that no loader made."""
    with suppress(ValueError, OSError):
        return bool(DATASETS.versions(name)) and not Manifest.read(DATASETS.folder(name)).edition
    return False


def builtin(name: str) -> Builtin:
    """The description of a public dataset."""
    entry = BUILTINS[name]
    return resolve_name(f"kinehub.loaders.datasets.{entry}") if isinstance(entry, str) else entry


def embedded_names() -> list[str]:
    """The datasets that lie in the package itself."""
    return sorted(folder.name for folder in EMBEDDED.glob("*"))


def is_builtin(name: PathLike) -> bool:
    """Whether the name is that of a public dataset, with or without a config."""
    if not isinstance(name, str) or "/" in name or name in embedded_names():
        return False
    return name.partition(".")[0] in BUILTINS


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
