# For other kernels alone: see pacing.pxd.
