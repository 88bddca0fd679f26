"""Lets Ctrl-C end a loop that cannot be sliced. Only the main thread hears it, so others look at a `CancelFlag`."""

from cpython.exc cimport PyErr_CheckSignals

import threading

cdef object thread_state = threading.local()


cdef class CancelFlag:
    """A flag that tells kernels on other threads to give up. What they leave behind is unusable."""

    def request(self):
        self.requested = True

    @property
    def is_requested(self):
        return self.requested


def watch(CancelFlag cancel not None):
    """From now on, such loops on this thread raise `KeyboardInterrupt` once it is requested."""
    thread_state.cancel = cancel


cdef int check_signals() except -1 nogil:
    with gil:
        if hasattr(thread_state, "cancel") and thread_state.cancel.is_requested:
            raise KeyboardInterrupt
        return PyErr_CheckSignals()
