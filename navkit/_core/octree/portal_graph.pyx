"""The portal graph of one chunk at one tier, as flat arrays. `graph/portals.pxi` builds it."""

from navkit._core.common.serialize cimport bytes_at, copy_to
from navkit._core.common.union_find cimport number_sets, separate, unite

cdef size_t COUNTS_SIZE = 18 * sizeof(int32_t)  # the table from `bricks` on


cdef class PortalGraph:
    cdef void update_table(self) noexcept nogil:
        """Call after the arrays have grown."""
        self.table.portals, self.table.portal_count = self.portals.data(), self.portals.size()
        self.table.parts, self.table.brick_parts = self.parts.data(), self.brick_parts.data()
        self.table.doors, self.table.costs = self.doors.data(), self.costs.data()

    cdef int list_border(self) except -1 nogil:
        """Call once the table is complete."""
        cdef const PortalTable* table = &self.table
        cdef int32_t first, portal
        cdef int face
        for face in range(6 if table.region_count > 1 else 0):
            first = table.border_first[face >> 1][face & 1]
            for portal in range(first, first + table.border_count[face >> 1][face & 1]):
                self.border_regions.push_back(region_of(table, part_behind(table, 2 * portal + 1 - (face & 1))))
        self.border_regions.shrink_to_fit()
        self.table.border_regions = self.border_regions.data()

    @property
    def nbytes(self):
        cdef size_t indices = self.doors.size() + self.brick_parts.size() + self.border_regions.size()
        return (
            self.portals.size() * sizeof(Portal) + self.parts.size() * sizeof(Part)
            + indices * sizeof(int32_t) + self.costs.size() * sizeof(float)
        )

    def to_bytes(self):
        """The table's counts, the portals, the parts, the doors, their costs and each brick's first part."""
        return (
            bytes_at(&self.table.bricks, COUNTS_SIZE),
            bytes_at(self.portals.data(), self.portals.size() * sizeof(Portal)),
            bytes_at(self.parts.data(), self.parts.size() * sizeof(Part)),
            bytes_at(self.doors.data(), self.doors.size() * sizeof(int32_t)),
            bytes_at(self.costs.data(), self.costs.size() * sizeof(float)),
            bytes_at(self.brick_parts.data(), self.brick_parts.size() * sizeof(int32_t)),
        )

    def rim_bytes(self):
        """The table's counts and the border's regions: all that joining chunks needs."""
        regions = bytes_at(self.border_regions.data(), self.border_regions.size() * sizeof(int32_t))
        return bytes_at(&self.table.bricks, COUNTS_SIZE) + regions

    @staticmethod
    def of_rim(bytes rim):
        """Makes a graph that has only its rim. It trusts the bytes."""
        cdef PortalGraph table = PortalGraph()
        copy_to(&table.table.bricks, rim[:COUNTS_SIZE], COUNTS_SIZE)
        table.border_regions.resize(len(rim[COUNTS_SIZE:]) // sizeof(int32_t))
        copy_to(table.border_regions.data(), rim[COUNTS_SIZE:], sizeof(int32_t))
        table.table.border_regions = table.border_regions.data()
        return table

    def __reduce__(self):
        return PortalGraph, (), self.to_bytes()

    def __setstate__(self, state):
        """Trusts the arrays. Those of a file must have been checked."""
        counts, portals, parts, doors, costs, brick_parts = state
        self.portals.resize(len(portals) // sizeof(Portal))
        self.parts.resize(len(parts) // sizeof(Part))
        self.doors.resize(len(doors) // sizeof(int32_t))
        self.costs.resize(len(costs) // sizeof(float))
        self.brick_parts.resize(len(brick_parts) // sizeof(int32_t))
        copy_to(&self.table.bricks, counts[:COUNTS_SIZE], COUNTS_SIZE)
        copy_to(self.portals.data(), portals, sizeof(Portal))
        copy_to(self.parts.data(), parts, sizeof(Part))
        copy_to(self.doors.data(), doors, sizeof(int32_t))
        copy_to(self.costs.data(), costs, sizeof(float))
        copy_to(self.brick_parts.data(), brick_parts, sizeof(int32_t))
        self.update_table()
        self.list_border()


def count_joined(int32_t parts, const int32_t[:, ::1] pairs):
    """Into how many sets the pairs join so many parts. Each must be below `parts`."""
    cdef vector[int32_t] parents = vector[int32_t](parts)
    cdef Py_ssize_t i
    separate(parents.data(), parts)
    for i in range(pairs.shape[0]):
        unite(parents.data(), pairs[i, 0], pairs[i, 1])
    return number_sets(parents.data(), parts)
