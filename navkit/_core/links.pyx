"""The links of one chunk at one tier, as flat arrays. `linking` makes them."""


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
