"""What a curve is like at some places along it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navkit._utils.validate import Floats


@dataclass(frozen=True, eq=False)
class Samples:
    """Arrays with the shape (...) of the places asked for.

    Attributes:
        distance: Metres along the curve from its start, (...).
        position: World coordinates, (..., 3).
        tangent: The frame's unit x axis, along the curve, (..., 3).
        left: Its y axis, roll included, (..., 3).
        up: Its z axis, roll included, (..., 3).
        curvature: 1/m, (...). It is 0 at a cusp or a corner, where there is none to give.
        roll_deg: The anchors' values, linear in distance between them, (...).
        width: Likewise, in metres.
        radius: Likewise, in metres.
        scale: Likewise.
    """

    distance: Floats
    position: Floats
    tangent: Floats
    left: Floats
    up: Floats
    curvature: Floats
    roll_deg: Floats
    width: Floats
    radius: Floats
    scale: Floats

    @property
    def orientation(self) -> Floats:
        """Quaternions (x, y, z, w) from the frame to the world, with w at least 0, shape (..., 4)."""
        from scipy.spatial.transform import Rotation

        matrices = self._axes().reshape(-1, 3, 3)
        quaternions = Rotation.from_matrix(matrices).as_quat(canonical=True) if len(matrices) else np.empty((0, 4))
        return np.asarray(quaternions, dtype=np.float64).reshape(*self.distance.shape, 4)

    @property
    def transform(self) -> Floats:
        """Matrices that scale, turn and place a model whose x is forward and z up, shape (..., 4, 4)."""
        matrices = np.zeros((*self.distance.shape, 4, 4))
        matrices[..., :3, :3] = self._axes() * self.scale[..., None, None]
        matrices[..., :3, 3] = self.position
        matrices[..., 3, 3] = 1
        return matrices

    def _axes(self) -> Floats:
        return np.stack([self.tangent, self.left, self.up], axis=-1)
