"""Multirotors and other vehicles that can stop."""
