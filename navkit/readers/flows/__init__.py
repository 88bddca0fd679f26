"""Currents and wind from the output of ocean and weather models."""
