"""Cython kernels on flat arrays. They trust their arguments: the packages above validate."""
