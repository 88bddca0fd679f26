"""Ways inside one connected piece of a leaf."""


cdef inline int walk_within(
    const Space* space, uint64_t piece, Vec3 place, Vec3 end, vector[Vec3]* path
) except -1 nogil:
    """Appends the places between `place` and `end`, where their piece bends between the two. A cube's piece is 0."""
    cdef uint64_t[64] rings  # the voxels within so many steps of the end
    cdef Int3 voxel = voxel_of(place)
    cdef int ring = 0
    if not piece or sees(space, place, end):
        return 0
    rings[0] = leaf_bit(voxel_of(end))
    while not with_neighbours(rings[ring]) & leaf_bit(voxel):
        if ring == 63:
            with gil:
                raise ValueError("a place is not in its piece")
        rings[ring + 1] = with_neighbours(rings[ring]) & piece
        ring += 1
    for ring in range(ring, 0, -1):
        voxel = first_voxel(voxel, with_neighbours(leaf_bit(voxel)) & rings[ring])
        path.push_back(place_in(space, voxel))
    return 0
