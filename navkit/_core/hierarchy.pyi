# For other kernels alone: see hierarchy.pxd.
