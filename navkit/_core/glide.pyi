# For other kernels alone: see glide.pxd.
