"""The ways in which a fixed wing may begin or end one section of its flight."""

from navkit._core.wing cimport Pose, Span

cdef struct Terminal:
    Pose pose  # a goal's heading and slope are NaN where they are free
    Span lead  # rolls out of a loiter or into it; else of no length
    double cost  # of the lead
    bint may_turn  # whether a start's heading is free
