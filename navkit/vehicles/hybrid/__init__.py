"""Vehicles that change between the air, the water and the ground."""
