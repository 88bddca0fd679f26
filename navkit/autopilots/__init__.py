"""Missions in MAVLink's terms, and how ArduPilot and PX4 fly them."""

from navkit.autopilots.mission import Mission, MissionItem

__all__ = ["Mission", "MissionItem"]
