from navkit._core.wing cimport Airframe, Leg, Pose

cdef enum:
    MAX_CHOICES = 6

cdef enum TurnRange:
    HALF_TURNS  # turns of up to half a circle
    ANY_TURNS  # any turns, and helices

cdef struct Choices:  # the shortest first
    Leg legs[MAX_CHOICES]
    int count


cdef void steer(const Airframe* air, Pose start, Pose goal, TurnRange turn_range, Choices* choices) noexcept nogil
