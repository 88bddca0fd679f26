"""Torpedoes: a wing under water, with its dives, its drift and its fixes.

A torpedo uses the fixed wing's planner, in a space where `dives` lifts the surface and the bands round its dives.
`drift` proves its sideways margin with prisms. At the first touch, it plans again round obstacles grown sideways, or
else with a fix.
"""
