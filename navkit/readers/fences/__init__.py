"""No-fly zones and geofences."""
