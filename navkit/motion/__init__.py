"""What all vehicles share: their interface, their stops and their `Trajectory`."""

from navkit.motion.stops import Stop
from navkit.motion.trajectory import States, Trajectory
from navkit.motion.vehicle import Domain, Vehicle

__all__ = ["Domain", "States", "Stop", "Trajectory", "Vehicle"]
