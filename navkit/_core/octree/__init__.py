"""How a volume is stored: bit grids, octrees, portal graphs and their pages."""
