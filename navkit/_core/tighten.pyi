# For other kernels alone: see tighten.pxd.
