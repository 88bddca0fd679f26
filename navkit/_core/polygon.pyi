# For other kernels alone: see polygon.pxd.
