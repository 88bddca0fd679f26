"""Voxelizes geometry, and dilates it.

A triangle blocks the run of voxels that it touches in each row. Dilation shifts whole slices, and blocks each voxel
whose box is nearer than the radius to a blocked voxel's box.
"""
