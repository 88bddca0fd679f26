"""Trajectories of vehicles that can stop.

A trajectory follows a polygon. Each change of velocity, along a leg or round a corner, is a ramp: the quickest straight
move in velocity space within the acceleration and jerk limits. The limits therefore hold as norms by construction, and
the curve is a chain of cubics.

The kernel gives the taut path its default spare, merges clusters of corners, and moves each corner outward by as much
as its ramp cuts. It lowers the corners' speeds until all ramps fit on their legs, and shortens the flight by a pattern
search. Each ramp is proved clear by halving it until capsules about its chords are free.

In a flow that varies, legs are halved until each has nearly one speed. Speeds and times are then iterated until they
agree.
"""
