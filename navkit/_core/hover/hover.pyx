"""Jerk-limited trajectories for vehicles that can stop."""

cimport cython
from libc.math cimport INFINITY, fabs, hypot, sqrt
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from navkit._core.collision.collision cimport (
    PLANNING, Clearance, Cubic, capsule_is_free, first_unproved, leg_is_clear, may_move, may_skip, middle_of, sees,
    strays, waive_near,
)
from navkit._core.common.segments cimport Segment, offset_from_segment
from navkit._core.common.signals cimport check_signals_at
from navkit._core.common.vectors cimport (
    Vec3, clamped, corner_of, distance, lerp, lowest, minus, offset_in_block, padded, plus, row_of, scaled, unit,
    voxel_of,
)
from navkit._core.costs.costs cimport CostIntegrator, Costs, attach
from navkit._core.costs.flow cimport FlowGrid, flow_at, ground_speed, is_changing, samples_along
from navkit._core.octree.tier cimport Space, Tier, settled, to_local

import numpy as np

include "ramps.pxi"
include "corner_speeds.pxi"
include "polygon.pxi"
include "add_margin.pxi"
include "shape_corners.pxi"
include "minimise_time.pxi"
include "trajectory.pxi"
