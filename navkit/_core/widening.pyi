# For other kernels alone: see widening.pxd.
