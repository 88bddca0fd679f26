"""Path search in one tier.

It runs Lazy Theta* over free cubes and the connected pieces of leaves, Theta* with costs, and A* over portals. Coarse
guides lead it through soft costs and round long walls, and it tries both sides of a nearly equal loop. It then tightens
the path, or bends it toward lower cost. It can stop after any expansion.

In a flow, a segment's cost is its travel time, and so depends on its direction. If the flow changes, searches set the
integrator's clock to the time of arrival. A flow gives no heuristic, so open water is crossed on a lattice instead
(`flow_lattice.pxi`).
"""
