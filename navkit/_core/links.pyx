"""The links of one chunk at one tier, as flat arrays. `linking` makes them."""

from navkit._core.copying cimport bytes_at, copy_to

cdef size_t COUNTS_SIZE = 18 * sizeof(int32_t)  # the table from `bricks` on


cdef class Links:
    cdef void update_table(self) noexcept nogil:
        """Call after the arrays have grown."""
        self.table.portals, self.table.portal_count = self.portals.data(), self.portals.size()
        self.table.parts, self.table.brick_parts = self.parts.data(), self.brick_parts.data()
        self.table.doors, self.table.costs = self.doors.data(), self.costs.data()

    @property
    def nbytes(self):
        cdef size_t indices = self.doors.size() + self.brick_parts.size()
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

    def __reduce__(self):
        return Links, (), self.to_bytes()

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
