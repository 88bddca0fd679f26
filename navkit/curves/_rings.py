"""Where a sweep puts its rings of vertices. This is the one place outside `Curve` that reads a curve's tables."""

from __future__ import annotations

import numpy as np

from navkit._utils import validate
from navkit._utils.validate import Floats
from navkit.curves._vectors import dot, norm, ratio
from navkit.curves.curve import MAX_SAMPLES, Curve
from navkit.curves.samples import Samples
from navkit.errors import InputError

_PROBES = 32  # intervals of a segment over which its turning is added up
_SHARPEST_MITRE = np.radians(150)  # which reaches out to about four times the section's size


def rings(curve: Curve, max_turn_deg: float, spacing: float | None) -> tuple[Samples, Floats, Floats]:
    """The m places of the rings, and each ring's y and z axes, (m, 3), which a corner shears into a mitre.

    Every anchor has a ring. The last ring of a closed curve is its first again.
    """
    if not isinstance(curve, Curve):
        raise InputError(f"curve must be a Bezier or a CatmullRom, not a {type(curve).__name__}")
    max_turn = np.radians(validate.positive(max_turn_deg, "max_turn_deg"))
    longest = np.inf if spacing is None else curve._spacing(spacing)
    if not curve.length:
        raise InputError("curve has no length to sweep along")
    moving = np.flatnonzero(curve._cubics.moving)

    # The need for rings, added up along each segment; the rings then share it equally.
    segments, t = np.meshgrid(moving, np.linspace(0, 1, _PROBES + 1), indexing="ij")
    probes = curve._sample(segments, t, curve._arc.distance_at(segments + t))
    moved = np.sqrt(sum(norm(np.diff(axis, axis=1)) ** 2 for axis in (probes.tangent, probes.left, probes.up)))
    turns = 2 * np.arcsin(np.minimum(moved / np.sqrt(8), 1))  # the angle between two frames
    steps = np.maximum(turns / max_turn, np.diff(probes.distance) / longest)
    need = np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0)))
    if need[:, -1].sum() > MAX_SAMPLES:
        raise InputError(f"max_turn_deg of {max_turn_deg:g} needs over {MAX_SAMPLES:,} rings")
    least = 2 if curve.closed and len(moving) < 3 else 1  # two rings cannot make a loop
    counts = np.maximum(np.ceil(need[:, -1] - 1e-6), least).astype(np.intp)
    spread = [
        np.interp(np.arange(count) / count * needed[-1], needed, along)
        if needed[-1] > 1e-6
        else np.linspace(along[0], along[-1], count, endpoint=False)
        for count, needed, along in zip(counts, need, probes.distance, strict=True)
    ]
    distances = np.concatenate([*spread, [curve.length]])

    segments, t = curve._arc.locate(distances)
    joints = np.cumsum(counts) - counts
    segments[joints], t[joints] = moving, 0  # the frame that leaves the anchor
    places = curve._sample(segments, t, distances)

    arriving = places.tangent.copy()
    arriving[joints] = np.roll(probes.tangent[:, -1], 1, axis=0)
    if not curve.closed:
        arriving[0] = places.tangent[0]
    halfway = arriving + places.tangent
    cosine = dot(arriving, places.tangent)
    slide = ratio(places.tangent, np.where(cosine > np.cos(_SHARPEST_MITRE), 1 + cosine, 0)[:, None])
    left, up = (axis - dot(axis, halfway)[:, None] * slide for axis in (places.left, places.up))
    return places, left, up
