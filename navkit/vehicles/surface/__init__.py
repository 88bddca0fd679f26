"""Walkers and climbers."""
