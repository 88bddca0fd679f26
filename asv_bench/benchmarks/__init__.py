"""Benchmarks for asv. All run on one thread, and ratios are measured within one run."""
