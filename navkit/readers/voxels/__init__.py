"""Voxel maps."""
