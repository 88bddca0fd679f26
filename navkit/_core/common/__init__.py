"""Headers that all kernels share, and the flag that cancels them."""
