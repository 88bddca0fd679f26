"""Planes and torpedoes.

`_core.wing` steers and searches, and `planner` chooses the attempts. A `Line` is followed by a depth-first search
through poses along it.

The kernel knows no times. So in a flow that varies, `in_flow` lays legs out in the mean flow or in none, through poses
on the search's path. `timing` integrates the ground speed along that track, in steps over which the flow changes by at
most 2% of the headway. `demands` bounds each limit through the fluid from the gradients of the cells crossed, and keeps
2% of each rate for what lies between its nodes. Where a limit fails, the track's limit is tightened by the excess and
the track is laid out again.
"""
