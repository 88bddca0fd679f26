"""The vehicles, each with its own planner."""
