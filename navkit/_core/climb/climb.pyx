"""Where a climber can hold on, and its search."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from navkit._core.collision.collision cimport CHECKING, capsule_touches, exits_only, first_hit, sees
from navkit._core.common.frontier cimport EXHAUSTED, FOUND, SEARCHING, NodeTable, clear_table, node_for
from navkit._core.common.heap cimport Heap, entry_index, heap_entry, heap_pop, heap_push
from navkit._core.common.segments cimport Box, Segment, is_within
from navkit._core.common.vectors cimport (
    Int3, Vec3, as_vec3, clamped, coarser, corner_of, cube_low, distance, dot, finer, is_below, lerp, minus, moved,
    octant_low, octant_toward, offset_in_block, padded, plus, row_of, scaled, set_row, squared_distance, unit,
)
from navkit._core.costs.costs cimport CostIntegrator, Costs, attach, least_cost, line_cost, lowest_factor
from navkit._core.octree.bricks cimport BLOCKED, MIXED, Content
from navkit._core.octree.leaves cimport LEAF_LEVEL, first_voxel, leaf_bit, lowest_bit
from navkit._core.octree.tier cimport (
    Space, Tier, box_of, cell_at, content_of, in_bounds, is_blocked, root_level, to_local, to_world, voxel_at,
)

import numpy as np

from navkit._core.search.search import Outcome

include "shell.pxi"
include "surface_points.pxi"
include "astar.pxi"
