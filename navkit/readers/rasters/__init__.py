"""Grids of heights and depths."""
