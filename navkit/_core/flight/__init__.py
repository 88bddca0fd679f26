"""Missions as autopilots fly them.

A multirotor follows a target that moves along S-curves and splines. A plane is a point mass under L1 or NPFG guidance,
and is flown again with four other airframes to find its error. Both sample the wind at their position and time.
"""
