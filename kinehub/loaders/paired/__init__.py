"""Videos with the markers that were recorded with them."""

from kinehub.loaders.paired.manifest import import_paired
from kinehub.loaders.paired.views import View, pair

__all__ = ["View", "import_paired", "pair"]
