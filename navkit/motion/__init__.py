"""Vehicles, and from a path to a `Trajectory`."""

from navkit.motion.trajectory import States, Trajectory
from navkit.motion.vehicles import Climber, FixedWing, Hover, Vehicle, Walker

__all__ = ["Climber", "FixedWing", "Hover", "States", "Trajectory", "Vehicle", "Walker"]
