"""A tier's abstract graph, as arrays to look at."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._core.graph.graph import Graph, graph_arrays
from navkit._utils.validate import Floats
from navkit.volume.grid import Grid


class Hierarchy(NamedTuple):
    """The graph that hierarchical search runs on, in world coordinates.

    Attributes:
        cluster_sizes: The edge of a cluster at each level, in metres. The last is the chunk's.
        clusters: The low and high corner of each cluster that holds free space, shape (n, 2, 3).
        cluster_levels: Shape (n,).
        portals: The low and high corner of each portal, a free rectangle between two clusters, shape (m, 2, 3).
        portal_levels: The highest level whose clusters each portal lies between, shape (m,).
        edges: Pairs of indices into `portals` that are joined within one cluster, each pair once for each cluster,
            shape (k, 2). Wide open space has none above level 0.
        edge_levels: The level of that cluster, shape (k,).
        edge_costs: From centre to centre in metres, shape (k,): straight at level 0, and by the level below above it.

    Examples:
        >>> volume = nk.build(nk.Box((4, 0, 0), (6, 6, 10)), bounds=((0, 0, 0), (10, 10, 10)))
        >>> graph = volume.hierarchy()
        >>> graph.cluster_sizes
        (16.0, 32.0, 64.0, 128.0)
    """

    cluster_sizes: tuple[float, ...]
    clusters: Floats
    cluster_levels: NDArray[np.int32]
    portals: Floats
    portal_levels: NDArray[np.int32]
    edges: NDArray[np.int32]
    edge_levels: NDArray[np.int32]
    edge_costs: Floats

    def __repr__(self) -> str:
        counts = f"{len(self.clusters)} clusters, {len(self.portals)} portals, {len(self.edges)} edges"
        return f"Hierarchy({len(self.cluster_sizes)} levels, {counts})"


def hierarchy_of(graph: Graph, grid: Grid, chunks: list[int]) -> Hierarchy:
    """Lists the clusters, portals and edges of some chunks."""
    brick_level, parts, portals, edges, costs = graph_arrays(graph, chunks)
    clusters = np.unique(parts, axis=0)

    def corners(table: NDArray[np.int32]) -> Floats:
        return grid.to_world(table[:, 1:].reshape(-1, 2, 3).astype(float))

    return Hierarchy(
        cluster_sizes=tuple(grid.voxel_size * 2**level for level in range(brick_level, grid.chunk_level + 1)),
        clusters=corners(clusters),
        cluster_levels=clusters[:, 0],
        portals=corners(portals),
        portal_levels=portals[:, 0],
        edges=edges[:, 1:],
        edge_levels=edges[:, 0],
        edge_costs=costs * grid.voxel_size,
    )
