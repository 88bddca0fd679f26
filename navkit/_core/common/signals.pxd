cdef enum:
    STEPS_PER_CHECK = 512  # more than most routes have corners, so those never wait for the GIL


cdef class CancelFlag:
    cdef volatile bint requested


cdef int check_signals() except -1 nogil


cdef inline int check_signals_at(size_t step) except -1 nogil:
    """For a loop over the corners of a path."""
    return check_signals() if step % STEPS_PER_CHECK == STEPS_PER_CHECK - 1 else 0
