"""Missions, waypoints and autopilot parameters."""
