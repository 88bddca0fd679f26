from navkit._core.vectors cimport Int3, Vec3, Window, clamped, floor_int, minus, scaled


cdef inline Window voxels_near(Vec3 world, Vec3 anchor, double per_metre, double slack) noexcept nogil:
    """Those within `slack` of a point, which may lie any distance outside the volume."""
    cdef double far = 1 << 22
    cdef Vec3 local = clamped(scaled(minus(world, anchor), per_metre), Vec3(-far, -far, -far), Vec3(far, far, far))
    return Window(
        Int3(floor_int(local.x - slack), floor_int(local.y - slack), floor_int(local.z - slack)),
        Int3(floor_int(local.x + slack) + 1, floor_int(local.y + slack) + 1, floor_int(local.z + slack) + 1),
    )
