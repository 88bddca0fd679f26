"""Walkers and climbers.

`_core.walk` and `_core.climb` read the undilated occupancy as they search, and give their planner a `Surface`. A
climber's legs are proved with the capsules that flights use. A volume with a terrain keeps a second occupancy without
it, so that the terrain's flat-topped cells hide nothing from a walker.
"""
