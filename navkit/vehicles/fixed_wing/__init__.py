"""Planes and torpedoes."""
