"""Missions in MAVLink's terms, and how ArduPilot and PX4 fly them."""

from navkit.autopilots.flight import Flight
from navkit.autopilots.mission import Mission, MissionItem

__all__ = ["Flight", "Mission", "MissionItem"]
