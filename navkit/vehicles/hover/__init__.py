"""Multirotors and other vehicles that can stop.

`_core.hover` makes the trajectory. Stops that are in line make one leg. Where two such runs meet, the legs at the
corner may bend if that is quicker. On a `Line`, corners and their ramps stay within its tolerance; `motion.lines` tests
that for any vehicle's trajectory and any mission's flight.

A waypoint with a velocity gets a straight lead along that velocity. `planner` tries a few lengths, and keeps the
quickest flight.
"""
