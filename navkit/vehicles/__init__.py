"""The vehicles, each with its own planner."""

from navkit.vehicles.fixed_wing.vehicle import FixedWing
from navkit.vehicles.hover.vehicle import Hover
from navkit.vehicles.hybrid.vehicle import Hybrid
from navkit.vehicles.surface.vehicle import Climber, Walker
from navkit.vehicles.torpedo.vehicle import Torpedo

# The command line takes the first that has the limits given.
VEHICLES = (Hover, FixedWing, Walker, Climber, Hybrid, Torpedo)

__all__ = ["VEHICLES", "Climber", "FixedWing", "Hover", "Hybrid", "Torpedo", "Walker"]
