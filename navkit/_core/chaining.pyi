# For other kernels alone: see chaining.pxd.
