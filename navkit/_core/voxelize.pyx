"""Conservative voxelization: sorts geometry into the chunks that it reaches, and blocks every voxel that it touches."""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from navkit._core.bitgrid cimport BitGrid, Bits, Stop, block_run, window_of
from navkit._core.raster cimport (
    Interval, Raster, Run, Triangle, cells_in, narrowed, set_bands, set_bounding_box, set_raster,
)
from navkit._core.vectors cimport (
    Int3, Vec3, Window, as_int3, as_vec3, clamped, coarser, finer, flat_index, floor_int, highest, is_below, lowest,
    minus, moved, offset_from, padded, row_of, scaled, table_size, voxel_of,
)

import numpy as np

cdef double FAR = 1 << 22  # voxels: beyond any volume and its halo
cdef double RELATIVE_ERROR = 2.0 ** -46  # of the rasterizer's sums, with a wide margin


cdef inline Triangle triangle_at(const double* vertices, const int64_t* face) noexcept nogil:
    return Triangle(row_of(vertices + 3 * face[0]), row_of(vertices + 3 * face[1]), row_of(vertices + 3 * face[2]))


cdef inline double rounding_of(const Triangle* triangle) noexcept nogil:
    """Matters only for a triangle that reaches far beyond the volume."""
    cdef Vec3 low = lowest(lowest(triangle.a, triangle.b), triangle.c)
    cdef Vec3 high = highest(highest(triangle.a, triangle.b), triangle.c)
    return RELATIVE_ERROR * max(fabs(min(low.x, low.y, low.z)), fabs(max(high.x, high.y, high.z)))


cdef inline void block_slice(const Bits* bits, const Raster* raster, double height, int z) noexcept nogil:
    """Blocks, in slice `z`, the cells that the triangle touches when their centres are at `height`."""
    cdef Run rows = cells_in(narrowed(raster.y, &raster.y_by_slice, 0, height)), run
    cdef Interval across = narrowed(raster.x, &raster.x_by_slice, 0, height)
    cdef int y
    for y in range(rows.first, rows.last + 1):
        run = cells_in(narrowed(across, &raster.x_by_row, y + 0.5, height))
        if run.first <= run.last:
            block_run(bits, run.first, run.last, y, z)


cdef void block_triangle(const Bits* bits, const Triangle* triangle, double reach, int ceiling) noexcept nogil:
    """Slices above the window and below `ceiling` land in its top slice."""
    cdef Window window = bits.window
    cdef Raster raster
    cdef int z, top = window.high.z - 1
    window.high.z = ceiling
    set_raster(&raster, triangle, Vec3(reach, reach, reach), window)
    cdef Run slices = cells_in(raster.z)
    for z in range(slices.first, slices.last + 1):
        block_slice(bits, &raster, z + 0.5, min(z, top))


cdef void block_overhead(const Bits* bits, const Triangle* triangle, double reach, int ceiling) noexcept nogil:
    """Blocks the top slice beneath what lies above `ceiling`, testing each column as one tall box."""
    cdef double half_height = (max(triangle.a.z, triangle.b.z, triangle.c.z) + 1 - ceiling) / 2
    cdef Raster raster
    if half_height < 0.5:
        return
    set_bounding_box(&raster, triangle, Vec3(reach, reach, half_height), bits.window)
    set_bands(&raster, triangle, Vec3(reach, reach, half_height))
    block_slice(bits, &raster, ceiling + half_height, bits.window.high.z - 1)


def block_triangles(
    BitGrid grid not None, const double[:, ::1] vertices, const int64_t[:, ::1] faces, const int32_t[::1] chosen,
    double slack, ceiling, Stop stop not None,
):
    """Blocks each voxel within `slack` of the `chosen` faces.

    With a `ceiling`, all that lies above the grid is squashed into its top slice, ready for `block_below`. Give all
    chunks the same one, at or above their tops, so that they agree to the bit where they overlap.
    """
    cdef bint squash = ceiling is not None
    cdef int top = ceiling if squash else grid.bits.window.high.z
    cdef Triangle triangle
    cdef double reach
    cdef Py_ssize_t i
    with nogil:
        for i in range(chosen.shape[0]):
            if stop.requested:
                break
            triangle = triangle_at(&vertices[0, 0], &faces[chosen[i], 0])
            reach = 0.5 + slack + rounding_of(&triangle)
            block_triangle(&grid.bits, &triangle, reach, top)
            if squash:
                block_overhead(&grid.bits, &triangle, reach, top)


@cython.final
cdef class Bins:
    """For each chunk, the rows of one array of faces or boxes that come within `halo` voxels of it."""

    cdef vector[vector[int32_t]] members
    cdef Int3 chunks
    cdef int level
    cdef int halo

    def __cinit__(self, chunks, int level, int halo):
        self.chunks, self.level, self.halo = as_int3(chunks), level, halo
        self.members.resize(table_size(self.chunks))

    def rows(self, Py_ssize_t chunk):
        if self.members.at(chunk).empty():
            return np.empty(0, dtype=np.int32)
        return np.array(<int32_t[:self.members[chunk].size()]>self.members[chunk].data())

    def used(self):
        """The chunks that have any rows."""
        return [chunk for chunk in range(self.members.size()) if not self.members[chunk].empty()]

    def add_triangles(self, const double[:, ::1] vertices, const int64_t[:, ::1] faces, bint below, Stop stop not None):
        """With `below`, a face also goes to the chunks beneath it."""
        cdef int32_t row
        with nogil:
            for row in range(faces.shape[0]):
                if stop.requested:
                    break
                self.add_triangle(triangle_at(&vertices[0, 0], &faces[row, 0]), row, below)

    def add_boxes(self, const int32_t[:, ::1] boxes, Stop stop not None):
        cdef int32_t row
        with nogil:
            for row in range(boxes.shape[0]):
                if stop.requested:
                    break
                self.add_box(window_of(&boxes[row, 0]), row)

    def add_points(
        self, const double[:, ::1] points, anchor, double voxel_size, double slack, bint below, Stop stop not None
    ):
        """Lists the voxels within `slack` of world points, in place of their rows, which would be slow to look up.

        Each is a flat index into the cube of a chunk and its halo. With `below`, it also tops the chunks beneath it.
        """
        cdef Vec3 origin = as_vec3(anchor), far = Vec3(FAR, FAR, FAR), place
        cdef double per_metre = 1 / voxel_size
        cdef Py_ssize_t row
        with nogil:
            for row in range(points.shape[0]):
                if stop.requested:
                    break
                place = scaled(minus(row_of(&points[row, 0]), origin), per_metre)
                if not self.add_inner_point(place, slack, below):
                    self.add_any_point(clamped(place, scaled(far, -1), far), slack, below)

    cdef inline bint add_inner_point(self, Vec3 place, double slack, bint below) except -1 nogil:
        """The quick way, for a point in one voxel that only one chunk sees."""
        if not (min(place.x, place.y, place.z) > 1 and max(place.x, place.y, place.z) < FAR):
            return False
        cdef Int3 voxel = voxel_of(padded(place, -slack)), last = voxel_of(padded(place, slack))
        cdef Int3 chunk = coarser(voxel, self.level), cell = offset_from(voxel, finer(chunk, self.level))
        cdef int inner = max((1 << self.level) - 2 * self.halo, 0), side = (1 << self.level) + 2 * self.halo
        cdef Int3 halo = Int3(self.halo, self.halo, self.halo)
        if voxel.x != last.x or voxel.y != last.y or voxel.z != last.z or below and chunk.z:
            return False
        if not (is_below(offset_from(cell, halo), Int3(inner, inner, inner)) and is_below(chunk, self.chunks)):
            return False
        self.members[flat_index(chunk, self.chunks)].push_back(flat_index(moved(cell, halo), Int3(side, side, side)))
        return True

    cdef int add_any_point(self, Vec3 place, double slack, bint below) except -1 nogil:
        cdef int x, y, z
        for z in range(floor_int(place.z - slack), floor_int(place.z + slack) + 1):
            for y in range(floor_int(place.y - slack), floor_int(place.y + slack) + 1):
                for x in range(floor_int(place.x - slack), floor_int(place.x + slack) + 1):
                    self.add_voxel(Int3(x, y, z), below)
        return 0

    cdef inline int add_voxel(self, Int3 voxel, bint below) except -1 nogil:
        cdef Run columns = self.chunks_near(voxel.x, voxel.x + 1, self.chunks.x)
        cdef Run rows = self.chunks_near(voxel.y, voxel.y + 1, self.chunks.y)
        cdef Run slices = self.chunks_near(0 if below else voxel.z, voxel.z + 1, self.chunks.z)
        cdef int side = (1 << self.level) + 2 * self.halo, x, y, z
        cdef Int3 padded_voxel = moved(voxel, Int3(self.halo, self.halo, self.halo)), cell
        for z in range(slices.first, slices.last + 1):
            for y in range(rows.first, rows.last + 1):
                for x in range(columns.first, columns.last + 1):
                    cell = offset_from(padded_voxel, finer(Int3(x, y, z), self.level))
                    cell.z = min(cell.z, side - 1)
                    self.add_run(Run(x, x), y, z, flat_index(cell, Int3(side, side, side)))
        return 0

    cdef inline int add_run(self, Run run, int y, int z, int32_t row) except -1 nogil:
        cdef int x
        for x in range(run.first, run.last + 1):
            self.members[flat_index(Int3(x, y, z), self.chunks)].push_back(row)
        return 0

    cdef inline Run chunks_near(self, int low, int high, int count) noexcept nogil:
        return Run(max(low - self.halo, 0) >> self.level, min(high - 1 + self.halo >> self.level, count - 1))

    cdef inline int add_box(self, Window box, int32_t row) except -1 nogil:
        cdef Run rows = self.chunks_near(box.low.y, box.high.y, self.chunks.y)
        cdef Run slices = self.chunks_near(box.low.z, box.high.z, self.chunks.z)
        cdef int y, z
        for z in range(slices.first, slices.last + 1):
            for y in range(rows.first, rows.last + 1):
                self.add_run(self.chunks_near(box.low.x, box.high.x, self.chunks.x), y, z, row)
        return 0

    cdef int add_triangle(self, Triangle triangle, int32_t row, bint below) except -1 nogil:
        """Rasterizes with chunks for cells."""
        cdef double scale = 1.0 / (1 << self.level)
        cdef Vec3 reach = padded(Vec3(0.5, 0.5, 0.5), (self.halo + 1 + 2 * rounding_of(&triangle)) * scale)
        cdef Raster raster
        cdef Run rows, slices
        cdef int y, z
        triangle = Triangle(scaled(triangle.a, scale), scaled(triangle.b, scale), scaled(triangle.c, scale))
        if below:
            triangle.a.z = triangle.b.z = triangle.c.z = max(triangle.a.z, triangle.b.z, triangle.c.z)
        set_raster(&raster, &triangle, reach, Window(Int3(0, 0, 0), self.chunks))
        if below:
            raster.z.low = 0
        slices = cells_in(raster.z)
        for z in range(slices.first, slices.last + 1):
            rows = cells_in(narrowed(raster.y, &raster.y_by_slice, 0, z + 0.5))
            for y in range(rows.first, rows.last + 1):
                self.add_run(cells_of_row(&raster, y + 0.5, z + 0.5), y, z, row)
        return 0


cdef inline Run cells_of_row(const Raster* raster, double y, double z) noexcept nogil:
    return cells_in(narrowed(narrowed(raster.x, &raster.x_by_slice, y, z), &raster.x_by_row, y, z))
