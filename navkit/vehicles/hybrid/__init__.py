"""Vehicles that change between the air, the water and the ground.

A route is chosen as links are, over sampled positions where the domain can change.
"""
