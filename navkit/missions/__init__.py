"""From a route to a mission that is proved as its autopilot flies it."""
