"""Trajectories of fixed wings.

Curvature and slope change linearly along each span, so bank and pitch keep to their rates by construction. Legs begin
and end with level wings, and so join freely. They are laid out in the air, and drift with the wind.

The kernel steers from pose to pose by Dubins' words, corrected for eased turns and wind, with whole turns of a helix.
It proves each leg clear as cubics with a bound on their error. It first fits legs round the path's corners. Failing
that, it runs Hybrid A* under a heuristic that knows the climb limit, on a lattice that is refined only as far as
needed.
"""
