# For other kernels alone: see easing.pxd.
