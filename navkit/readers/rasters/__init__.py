"""Grids of heights, depths and currents."""
