"""Lets Ctrl-C end a loop that cannot be sliced. Only the main thread hears it, so others look at a `Stop`."""

from cpython.exc cimport PyErr_CheckSignals

from navkit._core.bitgrid cimport Stop

import threading

cdef object own = threading.local()


def watch(Stop stop not None):
    """From now on, such loops on this thread raise `KeyboardInterrupt` once it is requested."""
    own.stop = stop


cdef int heed_signals() except -1 nogil:
    with gil:
        if hasattr(own, "stop") and own.stop.is_requested:
            raise KeyboardInterrupt
        return PyErr_CheckSignals()
