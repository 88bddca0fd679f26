"""Path searches through a tier, and the optimizers of their paths."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.stdint cimport INT64_MAX, int32_t, int64_t, int8_t, uint64_t, uint8_t
from libc.string cimport memset
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from navkit._core.collision.collision cimport INSET, exits_only, sees
from navkit._core.common.cpu cimport prefetch
from navkit._core.common.frontier cimport (
    EXHAUSTED, FOUND, SEARCHING, UNSEEN, Cube, NodeTable, SearchStats, check_node_count, clear_stats, clear_table,
    known_node, node_for, note_visit, touch_chunk,
)
from navkit._core.common.heap cimport Heap, entry_index, entry_priority, heap_entry, heap_pop, heap_push
from navkit._core.common.segments cimport Box, Segment, box_round, grown, is_within, meets
from navkit._core.common.vectors cimport (
    Int3, Vec3, Window, as_vec3, clamped, clipped_size, coarser, coordinate, corner_of, cross, cube_low, distance,
    flat_index, highest, index_along, is_below, lerp, level_spanning, lowest, minus, moved, nearest_voxel, octant_low,
    octant_toward, offset_from, offset_in_block, on_face, padded, plus, row_of, scaled, set_row, squared_distance,
    stepped, table_place, table_size, unit, voxel_of, with_coordinate,
)
from navkit._core.costs.costs cimport (
    CostIntegrator, CostSummary, CostTable, Costs, attach, corner_cost, costs_more, has_clock, least_cost,
    least_factor, line_cost, local_cost, lowest_factor, summarise_box, way_cost,
)
from navkit._core.costs.flow cimport FlowGrid, flow_at, is_changing, is_too_strong
from navkit._core.graph.graph cimport (
    NO, UNSETTLED, Address, ClusterSearch, Connectivity, Graph, GraphView, Hop, Locator, chunk_stride, door_in,
    doorstep, far_side, parts_of_brick, portals_at,
)
from navkit._core.octree.bricks cimport BLOCKED, FREE, MIXED, Content
from navkit._core.octree.leaves cimport (
    LEAF_LEVEL, WHOLE_LEAF, across_face, box_mask, first_voxel, leaf_bit, piece_of, with_neighbours,
)
from navkit._core.octree.octree cimport Cell
from navkit._core.octree.portal_graph cimport (
    NONE, Part, PortalTable, ancestor, costs_from, part_behind, region_of, regions_on_face, unpacked,
)
from navkit._core.octree.tier cimport (
    Space, Tier, box_of, cell_at, chunk_corner, chunk_of, content_of, in_bounds, is_blocked, last_voxel, on_lattice,
    place_in, root_level, settled, to_local, to_world, voxel_at,
)

import numpy as np

include "leaf_paths.pxi"
include "lazy_theta.pxi"
include "cost_cells.pxi"
include "weighted_theta.pxi"
include "cost_guide.pxi"
include "detour_guide.pxi"
include "portal_astar.pxi"
include "rival_ways.pxi"
include "tighten.pxi"
include "lower_cost.pxi"
include "flow_lattice.pxi"
include "planner_state.pxi"
include "planner_legs.pxi"
include "planner.pxi"
include "flow_field.pxi"
include "nearest_free.pxi"
