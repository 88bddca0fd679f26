# For other kernels alone: see crossing.pxd.
