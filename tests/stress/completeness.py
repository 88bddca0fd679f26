"""Promise 2, by a flood fill over a lattice of true distances that has nothing to do with navkit's voxels."""

import math
from functools import cached_property, lru_cache

import numpy as np
from scipy import ndimage

import navkit as nk
from stress.batches import point_of, stops_of
from stress.world import REACH

DOUBT = 2 * math.sqrt(3)  # voxels beyond its radius that a tier may block
_MADE_TIER_DOUBT = 1.8  # voxels by which a tier that is made for a spare may be more cautious


@lru_cache(1)
def lattice(world):
    """Nodes at most a voxel apart, from face to face of the bounds, and their distances from the geometry."""
    axes = [np.linspace(*ends, count + 1) for *ends, count in zip(world.low, world.high, world.shape, strict=True)]
    nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    return nodes, world.soup.distances(nodes.reshape(-1, 3), REACH * world.voxel).reshape(nodes.shape[:3])


class Flood:
    """Says where a batch's requests must succeed."""

    def __init__(self, batch):
        self.batch, self.world = batch, batch.world
        voxel = self.world.voxel
        tier = batch.needed + _MADE_TIER_DOUBT * voxel if batch.tier is None else batch.tier
        # A segment of up to a voxel, whose ends are this far from a point, is the promised clearance from it.
        self._least = math.hypot(tier + DOUBT * voxel, voxel / 2) + self.world.rounding

    def promises(self, request):
        stops = stops_of(request)
        if not self._applies or "max_expansions" in request or any(getattr(s, "velocity", None) for s in stops):
            return False
        points = np.array([point_of(stop) for stop in stops])
        if not self.world.holds(points).all():
            return False
        nearest = np.rint((points - self.world.low) / (self.world.high - self.world.low) * self.world.shape)
        labels = self._labels[tuple(nearest.astype(int).T)]
        if not labels[0] or (labels != labels[0]).any():
            return False
        clearances = self.world.soup.gaps(points, points, 1.01 * self._least)
        return self._is_open(points, clearances, points[:, :2], points[:, 2]).all()

    @cached_property
    def _applies(self):
        """Heights over the ground have no distance, and a tether may refuse any route."""
        batch, ruleset = self.batch, self.batch.ruleset
        hovers = batch.vehicle is None or isinstance(batch.vehicle, nk.Hover)
        return hovers and not (ruleset.ground_bands or ruleset.first(nk.Tether))

    @cached_property
    def _labels(self):
        nodes, clearances = lattice(self.world)
        return ndimage.label(self._is_open(nodes, clearances, nodes[:, :, :1, :2], nodes[0, 0, :, 2]))[0]

    def _is_open(self, points, clearances, xy, z):
        is_open = np.minimum(clearances, self.batch.room(xy, z)) > self._least
        if self.batch.tier is None:  # such a tier also keeps off the bounds
            is_open &= np.minimum(points - self.world.low, self.world.high - points).min(axis=-1) > self._least
        return is_open
