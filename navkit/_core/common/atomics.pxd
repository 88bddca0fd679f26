"""A pointer that one thread sets while others read it, and all that it points to."""

cdef extern from "intrinsics.h" nogil:
    const void* acquired "navkit_acquired"(const void* const* pointer) noexcept
    void publish "navkit_publish"(const void** pointer, const void* value) noexcept
