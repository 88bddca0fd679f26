"""Exact distances between paths and triangles, in NumPy and SciPy alone. Nothing here comes from navkit.

Every candidate distance is measured between two points that really lie on the two shapes. So rounding in a sliver
or in parallel lines cannot make it too small, and no triangle needs an area.
"""

import numpy as np
from scipy.spatial import KDTree

PAIRS_AT_ONCE = 2000


def clearance(points, triangles):
    """The least distance from a polyline, shape (n, 3), to triangles, shape (m, 3, 3). One point is a polyline too."""
    points = np.asarray(points, float).reshape(-1, 3)
    triangles = np.asarray(triangles, float).reshape(-1, 3, 3) - points[0]
    points = np.vstack([points, points[-1:]] if len(points) == 1 else [points]) - points[0]
    lows, highs = triangles.min(axis=1), triangles.max(axis=1)
    best = KDTree(points).query(triangles[:: 1 + len(triangles) // 5000, 0])[0].min()
    shortest_piece = np.ptp(points, axis=0).max() / 256
    pieces = [(points, np.arange(len(triangles)))]
    while pieces:
        piece, near = pieces.pop()
        near = near[_box_gaps(piece.min(axis=0), piece.max(axis=0), lows[near], highs[near]) < best]
        if not len(near):
            continue
        is_short = len(piece) == 2 and _length(piece[1] - piece[0]) <= shortest_piece
        if is_short or (len(piece) - 1) * len(near) <= PAIRS_AT_ONCE:
            a, b = piece[:-1, None], piece[1:, None]
            legs, faces = np.nonzero(_box_gaps(np.minimum(a, b), np.maximum(a, b), lows[near], highs[near]) < best)
            if len(legs):
                best = min(best, segment_triangle_distance(piece[legs], piece[legs + 1], triangles[near[faces]]).min())
            continue
        if len(piece) == 2:
            piece = np.array([piece[0], piece.mean(axis=0), piece[1]])
        middle = len(piece) // 2
        pieces += [(piece[middle:], near), (piece[: middle + 1], near)]
    return float(best)


def _box_gaps(low, high, lows, highs):
    return _length(np.maximum(np.maximum(lows - high, low - highs), 0))


def segment_triangle_distance(a, b, triangles):
    """The ends have shape (..., 3) and the triangles (..., 3, 3). They broadcast."""
    p, q, r = np.moveaxis(triangles, -2, 0)
    normal = np.cross(q - p, r - p)
    crossing = a + _share(_dot(p - a, normal), _dot(b - a, normal)) * (b - a)
    candidates = [_point_face_distance(point, p, q, r) for point in (a, b, crossing)]
    candidates += [segment_segment_distance(a, b, *edge) for edge in ((p, q), (q, r), (r, p))]
    return np.min(np.broadcast_arrays(*candidates), axis=0)


def point_triangle_distance(point, triangles):
    p, q, r = np.moveaxis(triangles, -2, 0)
    edges = [point_segment_distance(point, *edge) for edge in ((p, q), (q, r), (r, p))]
    return np.min([_point_face_distance(point, p, q, r), *edges], axis=0)


def segment_segment_distance(a, b, p, q):
    normal = np.cross(b - a, q - p)
    closest = a + _share(_dot(np.cross(p - a, q - p), normal), _dot(normal, normal)) * (b - a)
    candidates = [point_segment_distance(point, p, q) for point in (a, b, closest)]
    candidates += [point_segment_distance(point, a, b) for point in (p, q)]
    return np.min(np.broadcast_arrays(*candidates), axis=0)


def point_segment_distance(point, a, b):
    return _length(a + _share(_dot(point - a, b - a), _dot(b - a, b - a)) * (b - a) - point)


def _point_face_distance(point, p, q, r):
    """To the foot of the perpendicular where that is in the triangle, and else to some other point of it."""
    normal = np.cross(q - p, r - p)
    u = _share(_dot(np.cross(point - p, r - p), normal), _dot(normal, normal))
    v = _share(_dot(np.cross(q - p, point - p), normal), _dot(normal, normal))
    return _length(p + u * (q - p) + np.minimum(v, 1 - u) * (r - p) - point)


def _share(part, whole):
    """part / whole held to [0, 1], with a last axis to multiply vectors by."""
    with np.errstate(all="ignore"):
        return np.fmin(np.fmax(part / whole, 0), 1)[..., None]  # fmax takes NaN to 0


def _dot(u, v):
    return np.einsum("...i,...i", u, v)


def _length(vectors):
    return np.sqrt(_dot(vectors, vectors))
