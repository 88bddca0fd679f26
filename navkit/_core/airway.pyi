# For other kernels alone: see airway.pxd.
