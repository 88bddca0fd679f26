"""Vehicles, and from a path to a `Trajectory`."""

from navkit.motion.trajectory import States, Trajectory
from navkit.motion.vehicles import Hover

__all__ = ["Hover", "States", "Trajectory"]
