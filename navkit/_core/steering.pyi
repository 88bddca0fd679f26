# For other kernels alone: see steering.pxd.
