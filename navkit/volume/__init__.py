"""From sources to an immutable `Volume`."""

from navkit.volume.building import build
from navkit.volume.hierarchy import Hierarchy
from navkit.volume.storage import load, save
from navkit.volume.volume import Volume

__all__ = ["Hierarchy", "Volume", "build", "load", "save"]
