# For other kernels alone: see cells.pxd.
