# For other kernels alone: see theta.pxd.
