"""Edits and masks on top of a built volume.

A margin that no tier fits, and the hard rules, make a derived tier, so every search, proof and trajectory respects them
without knowing of them. Water is a hard rule too: vehicles are kept out of it in the air, and kept in it under water.

A derived tier starts empty, in tiles of 64 voxels. Each tile is dilated, painted and given its portals on first use.
Such a graph has no labels of connected space, so `_core/graph/connectivity.pxi` floods from both ends once a search has
gone on for a while. A search that goes on longer starts again in tiles as large as the chunks, which then cost less. A
tier with only fences or water has such tiles from the start, and shares with its base those that no rule touches.
"""
