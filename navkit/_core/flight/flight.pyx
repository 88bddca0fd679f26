"""Models of how an autopilot flies a mission."""

cimport cython
from libc.math cimport M_PI, M_PI_2, M_SQRT1_2, atan2, ceil, copysign, cos, exp, fabs, floor, hypot, isnan, sin, sqrt
from libc.string cimport memcpy
from libcpp.vector cimport vector

from navkit._core.common.signals cimport check_signals_at
from navkit._core.common.vectors cimport (
    Vec3, as_vec3, cross, distance, dot, lerp, minus, norm, plus, scaled, squared_distance, unit,
)

import numpy as np

include "log.pxi"
include "wind.pxi"
include "copter.pxi"
include "plane.pxi"
