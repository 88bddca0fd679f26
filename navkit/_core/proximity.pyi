# For other kernels alone: see proximity.pxd.
