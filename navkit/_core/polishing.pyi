# For other kernels alone: see polishing.pxd.
