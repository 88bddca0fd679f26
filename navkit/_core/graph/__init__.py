"""The portal graph, for hierarchical search and for telling what is connected.

Each brick is split into connected parts, with a portal in each entrance. A tier's connected space is then labelled;
`fill="inside"` reads those labels.

Clusters double from the brick to the chunk: four levels by default, and at least three in a chunk of 16 voxels or more.
Above the bricks, a narrow part keeps the costs between its portals. A wide open part keeps none and is crossed brick by
brick, since costs between the centres of wide portals would bend the route.
"""
