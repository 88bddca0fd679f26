# For other kernels alone: see sight.pxd.
