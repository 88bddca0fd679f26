"""The places that an inspection may look from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.planning.request import Request


class AllowedSpace(NamedTuple):
    """What is free with the request's margin and hard rules, joined to `origin`, and within reach of its tethers."""

    request: Request
    origin: Floats  # a free place: where the flight from home comes into free space, if there is a home

    def is_free(self, places: Floats) -> NDArray[np.bool_]:
        """The quick part of `holds`."""
        return np.asarray(self.request.volume.is_free(places, self.request.space.radius))

    def holds(self, places: Floats) -> NDArray[np.bool_]:
        """Tells which of these world points, of shape (n, 3), are allowed."""
        is_held = self.is_free(places)
        for _, anchor, length, *_ in self.request.rulebook.tethers:
            is_held &= np.linalg.norm(places - anchor, axis=1) < length
        is_held[is_held] = self.request.volume.connected(places[is_held], self.origin, self.request.space.radius)
        return is_held
