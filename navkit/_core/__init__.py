"""Cython kernels on flat arrays. They trust their arguments: the packages above validate.

Kernels measure in voxels from the volume's low corner, in float64, and multiply-adds are never fused. Four margins,
each well above the last, keep rounding from deciding a result. In voxels:

- 2⁻²⁸: a checked segment that comes this near an edge needs all voxels round that edge to be free.
- 2⁻²⁴: the same for a planned segment. It therefore passes a check after rounding to world coordinates, if those
  resolve 2⁻²⁴ voxel (2 cm voxels in UTM).
- 2⁻²²: a point this near below a plane counts as on it.
- 2⁻²⁰, or four units in the last place of the world coordinates: geometry blocks every voxel that it comes this near.

A voxel map's cells get no such margin, so their clearance holds to 2⁻²⁰ voxel. A search runs between its ends rounded
to 2⁻¹⁶ voxel, and the true ends are then proved, so a scene gives the same route wherever it is moved.
"""
