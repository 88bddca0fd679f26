"""A route as CSV."""

from __future__ import annotations

from navkit.planning import Route


def as_csv(route: Route) -> bytes:
    """Numbers are written in full, since a rounded corner is no longer proved clear."""
    rows = ["x,y,z", *(",".join(map(repr, point)) for point in route.points.tolist())]
    return "".join(f"{row}\n" for row in rows).encode()
