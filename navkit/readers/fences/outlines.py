"""A zone's outlines: taken from a map to degrees, repaired where they cross, and joined where they meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from navkit._utils import extras
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.geometry.rings import divided, steps
from navkit.geometry.self_intersection import winding

if TYPE_CHECKING:
    from pyproj import CRS

Rings = Sequence[Floats]  # an outline, and then its holes

_STEP = 200  # map units between the corners of an edge that is straight on a map, which then bends by millimetres
_MAX_CORNERS = 1_000_000
_MAX_EDGE = 1e6  # metres; a longer one leads to a stray corner
_HAIR_ON_MAP, _HAIR_IN_DEGREES = 0.01, 1e-7  # about a centimetre


def in_degrees(ring: Floats, crs: CRS | None) -> Floats:
    """In WGS 84, with corners added so that its edges stay where they are."""
    if crs is None:
        return ring
    return geodesy.moved(_divided(ring, crs) if crs.is_projected else ring, crs, geodesy.WGS84)


def _divided(ring: Floats, crs: CRS) -> Floats:
    if (np.abs(ring) <= (180, 90)).all():
        raise InputError(f"its coordinates look like degrees, but its crs is {crs.name}: correct or remove that")
    lengths = np.hypot(*steps(ring).T)
    pieces = lengths // _STEP + 1
    if not pieces.sum() <= len(ring) + _MAX_CORNERS:
        raise InputError(f"its coordinates are too large for {crs.name}")
    if lengths.max() * crs.axis_info[0].unit_conversion_factor > _MAX_EDGE:
        raise InputError(f"an edge is over {_MAX_EDGE / 1000:g} km long: look for a stray corner, or convert to WGS 84")
    return divided(ring, pieces.astype(np.int64))


def repaired(rings: Rings, fault: str, *, keep_in: bool, is_degrees: bool) -> list[Rings]:
    """Cuts the plane along all edges, and keeps the pieces that are on the safe side."""
    shapely = extras.geo("shapely", f"repairing an outline that {fault}")

    def is_kept(piece: object) -> bool:
        point = shapely.get_coordinates(shapely.point_on_surface(piece))[0]
        outer, *inner = (abs(winding(ring - point, np.roll(ring, -1, axis=0) - point)) for ring in rings)
        return (outer, sum(inner)) == (1, 0) if keep_in else (outer, sum(inner)) != (1, 1)

    hair = _HAIR_IN_DEGREES if is_degrees else _HAIR_ON_MAP
    # Without a grid, edges that nearly coincide are cut inconsistently, and whole pieces go missing.
    edges = shapely.union_all([shapely.LinearRing(ring) for ring in rings], grid_size=hair / 1000)
    pieces = [piece for piece in shapely.get_parts(shapely.polygonize(shapely.get_parts(edges))) if is_kept(piece)]
    area = shapely.union_all([piece for piece in pieces if not shapely.buffer(piece, -hair).is_empty])
    if area.is_empty:
        raise InputError(f"the outline {fault}, and has no clear inside: redraw it")
    if not keep_in:  # spikes and slivers enclose nothing, yet they are walls
        area = shapely.union_all([*pieces, shapely.buffer(shapely.difference(edges, area), hair, quad_segs=1)])
    polygons = _polygons_of(shapely, area)
    return list(map(_wrapped, polygons)) if is_degrees else polygons


def united(polygons: Sequence[Rings]) -> list[Rings]:
    """Polygons in degrees, with those that abut or overlap made one."""
    shapely = extras.geo("shapely", "joining keep-in areas")
    middles = np.array([rings[0][:, 0].min() + rings[0][:, 0].max() for rings in polygons]) / 2
    shifts = np.outer(np.round((middles[0] - middles) / 360), (360, 0))  # GeoJSON cuts areas at the antimeridian
    areas = [
        shapely.Polygon(outline + shift, [hole + shift for hole in holes])
        for (outline, *holes), shift in zip(polygons, shifts, strict=True)
    ]
    union = shapely.union_all(shapely.make_valid(areas))  # an outline may touch itself
    return list(map(_wrapped, _polygons_of(shapely, union)))


def _polygons_of(shapely: Any, geometry: object) -> list[Rings]:
    parts = shapely.get_parts(geometry)
    return [list(map(shapely.get_coordinates, shapely.get_rings(part))) for part in parts[shapely.area(parts) > 0]]


def _wrapped(rings: Rings) -> Rings:
    return [ring - (360 * round(rings[0][0, 0] / 360), 0) for ring in rings]
