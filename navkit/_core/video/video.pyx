"""A video of a surface: the shortest track that has it in sight, and where the camera points along that."""

cimport cython
from libc.math cimport INFINITY, M_PI, atan2, cos, fabs, sin, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libcpp.algorithm cimport fill
from libcpp.vector cimport vector

from navkit._core.collision.collision cimport is_inside, sees
from navkit._core.common.signals cimport check_signals_at
from navkit._core.common.vectors cimport (
    Vec3, ceil_int, cross, distance, floor_int, lerp, minus, norm, plus, row_of, scaled, unit,
)
from navkit._core.octree.tier cimport Tier, to_local, to_world
from navkit._core.sight.sight cimport Sample, Samples, faces

include "shorten.pxi"
include "aim.pxi"
