"""From sources to a `Volume`.

`fill` first decides what each source blocks besides itself. A scan from above becomes a grid of its tops and one of its
ground, a mesh of ground gets an underside for each column, and tiles of terrain are joined.

Each chunk is then a pure function (`chunks`) of the geometry within its halo, which is the largest tier plus a voxel.
Only one chunk for each thread is ever dense, at a bit a voxel. Empty chunks are built once and shared.

A surface on the plane between two voxels blocks both. The cells of a `Voxels` source block only what they overlap, and
so map one to one where the sizes agree.
"""
