"""Vehicles, and from a path to a `Trajectory`."""

from navkit.motion.trajectory import States, Trajectory
from navkit.motion.vehicles import FixedWing, Hover, Vehicle

__all__ = ["FixedWing", "Hover", "States", "Trajectory", "Vehicle"]
