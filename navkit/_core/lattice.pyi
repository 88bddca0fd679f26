# For other kernels alone: see lattice.pxd.
