# For other kernels alone: see wing.pxd.
