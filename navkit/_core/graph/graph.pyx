"""The abstract graph of HPA*: building it for a chunk, and joining the chunks."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from navkit._core.collision.collision cimport sees
from navkit._core.common.frontier cimport check_node_count, clear_table, node_for
from navkit._core.common.heap cimport entry_index, heap_entry, heap_pop, heap_push
from navkit._core.common.union_find cimport number_sets, separate, unite
from navkit._core.common.vectors cimport (
    as_int3, clamped, clipped_size, corner_of, cubes_across, distance, finer, index_along, on_face, row_of, table_place,
    table_size,
)
from navkit._core.graph.labels cimport label_at, label_brick, run_starts
from navkit._core.octree.bitgrid cimport BitGrid, Bits, row_at
from navkit._core.octree.bricks cimport BLOCKED, BRICK_SIDE, FREE, MIXED, Content, brick_level_of, load_brick, low_bits
from navkit._core.octree.leaves cimport lowest_bit
from navkit._core.octree.paging cimport Page
from navkit._core.octree.portal_graph cimport (
    Part, PortalGraph, ancestor, costs_from, packed, portal_centre, regions_on_face,
)
from navkit._core.octree.tier cimport chunk_corner, chunk_of, copy_brick, in_bounds, is_blocked, to_local, voxel_at

import numpy as np

from navkit.errors import InputError

include "cluster_costs.pxi"
include "entrances.pxi"
include "portals.pxi"
include "components.pxi"
include "connectivity.pxi"
include "graph_arrays.pxi"
include "fill_inside.pxi"
