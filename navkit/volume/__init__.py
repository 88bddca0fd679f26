"""From sources to an immutable `Volume`."""

from navkit.volume.building.api import build
from navkit.volume.graph_arrays import Hierarchy
from navkit.volume.storage.loading import load
from navkit.volume.storage.saving import save
from navkit.volume.volume import Volume

__all__ = ["Hierarchy", "Volume", "build", "load", "save"]
