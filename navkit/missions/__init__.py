"""From a route to a mission that is proved as its autopilot flies it.

`corners` flies a draft, and pushes the corners of the legs that touch an obstacle. For a plane, `plane_legs` first
chooses the legs and loiters by dynamic programming. `plane_lines` then lengthens the leads of each `Line`, and
`plane_heights` fits its heights by a linear programme. `flow_speeds` gives each leg its speed over the ground.
"""
