"""Lets Ctrl-C end a loop that cannot be sliced. Only the main thread hears it."""

from cpython.exc cimport PyErr_CheckSignals

cdef enum:
    STEPS_PER_LOOK = 512  # more than most routes have corners, so those never wait for the GIL


cdef inline int heed_signals() except -1 nogil:
    with gil:
        return PyErr_CheckSignals()


cdef inline int heed_signals_at(size_t step) except -1 nogil:
    """For a loop over the corners of a path."""
    return heed_signals() if step % STEPS_PER_LOOK == STEPS_PER_LOOK - 1 else 0
