"""The dense block of bits in which one chunk and its halo are voxelized and dilated."""

from libc.stdint cimport int32_t

from navkit._core.vectors cimport as_int3


cdef class Stop:
    """A flag that tells kernels on other threads to give up. What they leave behind is unusable."""

    def request(self):
        self.requested = True

    @property
    def is_requested(self):
        return self.requested


cdef class BitGrid:
    """The voxels from `low` up to, and without, `high`. All start free."""

    def __cinit__(self, low, high):
        cdef Window window = Window(as_int3(low), as_int3(high))
        self.bits.window = window
        self.bits.first_x = window.low.x & ~31
        self.bits.row_words = (window.high.x - self.bits.first_x + 63) >> 6
        self.bits.slice_words = self.bits.row_words * (window.high.y - window.low.y)
        with nogil:
            self.storage.resize(self.bits.slice_words * (window.high.z - window.low.z))
        self.bits.words = self.storage.data()

    def block_boxes(self, const int32_t[:, ::1] boxes, const int32_t[::1] chosen, Stop stop not None):
        """Blocks the `chosen` rows of `boxes`, each the first voxel and then one past the last."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(chosen.shape[0]):
                if stop.requested:
                    break
                block_window(&self.bits, window_of(&boxes[chosen[i], 0]))

    def block_below(self):
        """Blocks every voxel that has a blocked one above it."""
        cdef int z
        with nogil:
            for z in range(self.bits.window.high.z - 1, self.bits.window.low.z, -1):
                merge_words(slice_at(&self.bits, z - 1), slice_at(&self.bits, z), self.bits.slice_words)
