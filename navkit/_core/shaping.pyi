# For other kernels alone: see shaping.pxd.
