"""From the features of any vector file to zones.

Heights come from a feature's properties, or else from the solid that KML draws:

- A polygon that is clamped to the ground has no floor or ceiling.
- An extruded polygon has its altitude as its ceiling.
- One outline at two altitudes in a `MultiGeometry` has the lower as its floor and the upper as its ceiling.
- A floating polygon gives a ceiling at its lowest altitude, but only with `kind="ceiling"`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.fences import Fence, Reference
from navkit.readers.fences.zone_limits import (
    NO_CEILING,
    NO_FLOOR,
    Limit,
    ZoneOptions,
    limits_of,
    radius_of,
    states_ceiling,
    with_whole_names,
)
from navkit.readers.fences.zones import Limits, Zones, has_area
from navkit.readers.vectors.model import Feature, Part

_REFERENCES: dict[str | None, Reference] = {"sea level": "datum", "ground": "ground"}


def fences_of(features: Sequence[Feature], zones: Zones) -> list[Fence]:
    layers: dict[str | None, None] = {}
    for feature in features:
        with zones.feature(feature.position, feature.name):
            parts = [_uncut(part, zones.options) for part in feature.parts] if feature.has_cut_names else feature.parts
            if _add(parts, zones):
                layers[feature.layer] = None
    if zones.options.keep_in and len(layers) > 1:  # a layer of no-fly zones would be allowed too
        names = ", ".join(map(repr, layers))
        raise InputError(f"it has areas in the layers {names}: name the one to keep in with {Argument('layer')}")
    return zones.fences()


def _uncut(part: Part, options: ZoneOptions) -> Part:
    return part._replace(properties=with_whole_names(part.properties, options, is_point=part.kind == "Point"))


def _add(parts: Sequence[Part], zones: Zones) -> bool:
    """Adds the areas among a feature's parts, and tells whether there are any."""
    drawn, has_areas = [], False
    for part in parts:
        if part.kind == "Polygon":
            has_areas = True
            if part.mode:
                drawn.append(part)
                continue
            if any(_heights(ring).any() for ring in part.rings) and not states_ceiling(part.properties):
                zones.options.warn("the corners' altitudes are neither a floor nor a ceiling, and are not used")
            zones.add_polygon(part.rings, _limits([part], zones.options), part.crs)
        elif part.kind != "Point":
            zones.leave_out(part.kind, marks_place=part.kind in ("LineString", "Model"))
        elif (radius := radius_of(part.properties, zones.options)) is None:
            zones.add_points(part.rings[0], part.crs)
        elif not len(part.rings[0]):
            raise InputError("a Point must have one position, not 0")
        else:
            has_areas = True
            zones.add_circle(part.rings[0][0], radius, _limits([part], zones.options), part.crs)
    _add_solids(drawn, zones)
    return has_areas


def _add_solids(polygons: list[Part], zones: Zones) -> None:
    stacks: dict[frozenset[tuple[float, ...]], list[Part]] = {}  # a solid is drawn as its top, bottom and walls
    for sheet in polygons:
        plan = frozenset(tuple(corner) for ring in sheet.rings for corner in ring[:, :2].tolist())
        stacks.setdefault(plan, []).append(sheet)
    corners = {corner for plan in stacks if len(plan) > 2 for corner in plan}
    for plan, sheets in stacks.items():
        if has_area(sheets[0].rings[0]):
            limits = _limits(sheets, zones.options)
            # The same corners in another order are another polygon.
            for rings in {sheet.rings[0][:, :2].tobytes(): sheet.rings for sheet in sheets}.values():
                zones.add_polygon(rings, limits)
        elif not (plan and plan <= corners):
            zones.leave_out("polygon of under 3 corners", marks_place=bool(plan))


def _heights(ring: Floats) -> Floats:
    return np.nan_to_num(ring[:, 2])


def _limits(sheets: list[Part], options: ZoneOptions) -> Limits:
    properties = sheets[0].properties
    drawn = _drawn(sheets, options)
    if drawn is None and not states_ceiling(properties):
        options.unclear("it floats without being extruded, and its altitude may be a floor or a ceiling")
    options = options._replace(units="m") if _is_layered(properties) else options  # ED-318's default
    return limits_of(properties, options, drawn or (NO_FLOOR, NO_CEILING))


def _is_layered(properties: Mapping[str, object]) -> bool:
    layer = properties.get("layer")
    return isinstance(layer, dict) and not layer.keys().isdisjoint(("lowerReference", "upperReference"))


def _drawn(sheets: list[Part], options: ZoneOptions) -> Limits | None:
    """Returns the heights of sheets with one outline; `None` where they enclose nothing."""
    aloft = [(_heights(sheet.rings[0]), _REFERENCES[sheet.mode]) for sheet in sheets if sheet.mode in _REFERENCES]
    raised = [(heights, above) for heights, above in aloft if heights.any()]
    if not raised:
        return NO_FLOOR, NO_CEILING
    lows = [Limit(float(heights.min()), above) for heights, above in raised]
    highs = [Limit(float(heights.max()), above) for heights, above in raised]
    floor, ceiling = (min(highs), max(lows)) if options.allows else (min(lows), max(highs))
    if len({above for _, above in raised}) > 1:
        return None
    is_lid = options.kind == "ceiling" and len(sheets) == 1
    if is_lid or len(raised) < len(sheets) or any(sheet.is_extruded for sheet in sheets):
        return NO_FLOOR, ceiling
    return (floor, ceiling) if min(highs) < max(lows) else None
