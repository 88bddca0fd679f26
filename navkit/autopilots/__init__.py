"""Missions in MAVLink's terms, and how ArduPilot, PX4 and DJI aircraft fly them."""

from navkit.autopilots.flight import Flight
from navkit.autopilots.mission import Mission, MissionItem

__all__ = ["Flight", "Mission", "MissionItem"]
