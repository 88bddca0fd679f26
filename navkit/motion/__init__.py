"""Vehicles, and from a path to a `Trajectory`."""

from navkit.motion.trajectory import States, Trajectory
from navkit.motion.vehicle import Climber, FixedWing, Hover, Hybrid, Vehicle, Walker

__all__ = ["Climber", "FixedWing", "Hover", "Hybrid", "States", "Trajectory", "Vehicle", "Walker"]
