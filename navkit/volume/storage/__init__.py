"""The volume file."""

from navkit.volume.storage.database import load, save

__all__ = ["load", "save"]
