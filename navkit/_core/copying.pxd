"""Flat arrays to bytes and back, for pickles."""

from libc.string cimport memcpy


cdef inline bytes bytes_at(const void* first, size_t size):
    return (<const char*>first)[:size] if size else b""


cdef inline void copy_to(void* first, bytes data) noexcept:
    if len(data):
        memcpy(first, <const char*>data, len(data))
