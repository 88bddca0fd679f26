"""Soft costs, and their integral along a segment."""

from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.algorithm cimport sort

from navkit._core.common.segments cimport Stretch, box_round, grown, overlaps
from navkit._core.common.vectors cimport (
    as_vec3, corner_of, cube_low, dot, floor_int, is_below, lerp, level_spanning, moved, padded,
    plus, row_of, scaled, set_row, voxel_of,
)
from navkit._core.costs.flow cimport is_too_strong, samples_along
from navkit._core.costs.zones cimport BALL, BOX, CYLINDER, PRISM, WHOLLY, Overlap, overlap_of, passages_of
from navkit._core.octree.leaves cimport LEAF_LEVEL, WHOLE_LEAF, box_mask, leaf_bit
from navkit._core.octree.octree cimport Cell
from navkit._core.octree.tier cimport NUDGE, Tier, cell_at, to_local, voxel_at

import numpy as np

include "table.pxi"
include "integrate.pxi"
