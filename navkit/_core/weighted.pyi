# For other kernels alone: see weighted.pxd.
