"""Flat arrays to bytes and back, for pickles and files."""

from libc.string cimport memcpy


cdef inline bytes bytes_at(const void* first, size_t size):
    return (<const char*>first)[:size] if size else b""


cdef inline void copy_to(void* first, bytes data, size_t item_size) noexcept:
    """Whole items alone."""
    cdef size_t size = len(data)
    if size >= item_size:
        memcpy(first, <const char*>data, size - size % item_size)
