"""A request's soft costs, as the kernels read them. Lengths and places are in voxels from the anchor."""

from navkit._core.space cimport Tier
from navkit._core.vectors cimport as_int3, as_vec3
from navkit._core.zones cimport BALL, BOX, CYLINDER, PRISM

import numpy as np

cdef dict FORMS = {"box": BOX, "ball": BALL, "cylinder": CYLINDER, "prism": PRISM}


cdef Box as_box(object corners):
    return Box(as_vec3(corners[0]), as_vec3(corners[1]))


cdef class Costs:
    """It never changes, so threads can share it. The arguments are described by `planning/pricing.py`'s tuples."""

    def __cinit__(self, zones, fields, masks, floor, current=None):
        cdef Tariff* tariff = &self.tariff
        cdef const double[:, :, ::1] values
        cdef const double[:, :, :, ::1] flows
        cdef Tier tier
        cdef Mask own
        self.kept = [fields, masks, current]
        self.edges.reserve(sum(len(zone.edges) for zone in zones))  # so that zones can point into it
        for zone in zones:
            tariff.zones.push_back(Zone(
                FORMS[zone.form], as_box(zone.box), as_vec3(zone.centre), zone.radius,
                self.edges.data() + self.edges.size(), len(zone.edges), zone.group, zone.factor, zone.grain,
            ))
            for x, y, next_x, next_y in zone.edges:
                self.edges.push_back(Edge(x, y, next_x, next_y))
            tariff.group_count = max(tariff.group_count, zone.group + 1)
        tariff.most_passages = 2 * len(zones) + self.edges.size()
        if zones:
            self.grow_tree(np.array([zone.box for zone in zones]), np.arange(len(zones)))
        for field in fields:
            values = field.values
            tariff.fields.push_back(
                Field(&values[0, 0, 0], as_int3(field.values.shape), as_vec3(field.low), as_vec3(field.size))
            )
        for mask in masks:
            tier = mask.tier
            own.space, own.blocked, own.grain = &tier.space, mask.blocked, mask.grain
            for level in range(MAX_CHUNK_LEVEL + 1):
                own.free[level] = mask.free[min(level, len(mask.free) - 1)]
            tariff.masks.push_back(own)
        tariff.usual, tariff.least, tariff.cheap = floor.usual, floor.least, as_box(floor.cheap)
        tariff.has_lanes = floor.has_lanes
        if current is not None:
            flows = current.values
            tariff.current = Current(
                &flows[0, 0, 0, 0], as_int3(current.values.shape), as_vec3(current.first), as_vec3(current.size),
                current.step, current.fastest,
            )

    cdef int grow_tree(self, object boxes, object chosen) except -1:
        """Halves the chosen zones along the axis on which they are most spread."""
        cdef size_t index = self.tariff.branches.size()
        own = boxes[chosen]
        self.tariff.branches.push_back(Branch(as_box((own[:, 0].min(0), own[:, 1].max(0))), chosen[0], 0))
        if len(chosen) > 1:
            self.tariff.branches[index].zone = -1
            centres = own.sum(axis=1)
            order = chosen[np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")]
            self.grow_tree(boxes, order[:len(order) // 2])
            self.grow_tree(boxes, order[len(order) // 2:])
        self.tariff.branches[index].end = self.tariff.branches.size()
        return 0
