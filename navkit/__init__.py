"""Fast, provably clear 3D routes."""
