"""Where a walker can stand, and its search."""

cimport cython
from libc.math cimport INFINITY, M_SQRT2, NAN, ceil, fabs, hypot, isnan, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t, uint8_t
from libc.stdlib cimport abs
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from navkit._core.collision.collision cimport exits_only
from navkit._core.common.frontier cimport (
    EXHAUSTED, FOUND, SEARCHING, NodeTable, check_node_count, clear_table, node_for,
)
from navkit._core.common.heap cimport Heap, entry_index, heap_entry, heap_pop, heap_push
from navkit._core.common.signals cimport check_signals
from navkit._core.common.vectors cimport Int3, Vec3, as_vec3, distance, floor_int, lerp, row_of, set_row, stepped
from navkit._core.costs.costs cimport CostIntegrator, Costs, attach, least_cost, line_cost
from navkit._core.octree.leaves cimport LEAF_LEVEL, WHOLE_LEAF, leaf_bit
from navkit._core.octree.octree cimport Cell
from navkit._core.octree.tier cimport Space, Tier, cell_at, in_bounds, on_lattice, settled, to_local, to_world, voxel_at
from navkit._core.terrain.terrain cimport Relief, Surfaces

import numpy as np

from navkit._core.search.search import Outcome

include "floors.pxi"
include "astar.pxi"
