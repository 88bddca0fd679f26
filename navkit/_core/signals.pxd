cdef enum:
    STEPS_PER_LOOK = 512  # more than most routes have corners, so those never wait for the GIL

cdef int heed_signals() except -1 nogil


cdef inline int heed_signals_at(size_t step) except -1 nogil:
    """For a loop over the corners of a path."""
    return heed_signals() if step % STEPS_PER_LOOK == STEPS_PER_LOOK - 1 else 0
