"""A route's track as binary glTF, to look at in a 3D viewer."""

from __future__ import annotations

import numpy as np

from navkit import curves
from navkit.missions.options import ExportOptions
from navkit.planning import Route
from navkit.writers.tracks import track_of

_LEAST_TUBE = 0.05  # metres
_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def write(route: Route, options: ExportOptions) -> bytes:
    """Makes a tube of the vehicle's radius. Its vertices are float32, so the start goes into the node's transform."""
    import trimesh

    track, radius = track_of(route), max(route.radius, _LEAST_TUBE)
    local = (track - track[0]) @ _Y_UP.T
    if np.abs(local).max() < 1e-6:
        mesh = trimesh.creation.icosphere(radius=radius)
    else:
        mesh = curves.tube(curves.Bezier(local, radius=radius), sides=12)
    placing = np.eye(4)
    placing[:3, 3] = _Y_UP @ track[0]
    scene = trimesh.Scene()
    scene.add_geometry(mesh, node_name=options.name or "Route", geom_name="track", transform=placing)
    return bytes(scene.export(file_type="glb"))  # type: ignore[no-untyped-call]
