"""How a volume is stored: bit grids, octrees, portal graphs and their pages.

An octree holds Morton-ordered nodes over leaves of 4³ voxels in a `uint64`, under a flat table of bricks of up to 32³
voxels. Kernels reach chunks through a table, whose entries may be pages that are read or derived on first use.
"""
