"""What the processor offers. A function whose type is `vectorised` is also compiled for AVX2, chosen at run time."""

cdef extern from "intrinsics.h" nogil:
    ctypedef void vectorised "NAVKIT_VECTORISED void"
    ctypedef double vectorised_double "NAVKIT_VECTORISED double"
    void prefetch "navkit_prefetch"(const void* address) noexcept
