"""Collision tests of points, segments, capsules and curves against a tier."""

from libc.math cimport INFINITY, NAN, fabs, isnan, sqrt
from libc.stdint cimport int64_t, uint64_t, uint8_t
from libcpp.algorithm cimport sort

from navkit._core.common.cpu cimport vectorised_double
from navkit._core.common.segments cimport (
    Box, Stretch, box_round, grown, is_within, offset_from_segment, squared_gap, stretch_inside,
)
from navkit._core.common.signals cimport check_signals_at
from navkit._core.common.vectors cimport (
    Int3, as_vec3, clamped, coordinate, corner_of, cross, cube_low, distance, highest, index_along, is_below,
    level_spanning, lowest, minus, octant_low, octant_toward, padded, plus, row_of, scaled, set_row, squared_distance,
    voxel_of,
)
from navkit._core.costs.costs cimport way_cost
from navkit._core.octree.bricks cimport BLOCKED, FREE, MIXED, Content
from navkit._core.octree.leaves cimport LEAF_LEVEL, WHOLE_LEAF, box_mask, first_voxel, leaf_bit
from navkit._core.octree.octree cimport Cell
from navkit._core.octree.tier cimport (
    NUDGE, Tier, bounds_of, box_of, cell_at, content_of, in_bounds, is_blocked, root_level, settled, to_local, to_world,
    voxel_at,
)

include "line_of_sight.pxi"
include "proximity.pxi"
include "clearance.pxi"
include "queries.pxi"
include "sweep.pxi"
include "polylines.pxi"
