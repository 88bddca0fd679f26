"""Exact tests of sight lines, capsules and curves against a tier.

A flight with a varying radius is tested against undilated voxels. Each run is halved until one shape that holds it is
free.
"""
