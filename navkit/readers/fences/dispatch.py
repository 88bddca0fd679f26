"""A path to `NoFly` and `KeepIn` rules."""

from __future__ import annotations

import os
from typing import Any, Literal

from navkit._utils import text, validate
from navkit._utils.messages import warn
from navkit._utils.opening import opening, within
from navkit.errors import InputError
from navkit.geometry.fences import Fence, Reference
from navkit.readers import json_values
from navkit.readers.fences import geojson, kml, kmz
from navkit.readers.fences.qgc_plan import fences_of
from navkit.readers.fences.zone_limits import Kind
from navkit.readers.fences.zones import Zones

SUFFIXES = (".geojson", ".json", ".kml", ".kmz", ".plan")


def read_fences(
    path: str | os.PathLike[str],
    *,
    kind: Kind | None = None,
    above: Reference | None = None,
    units: Literal["m", "ft"] | None = None,
) -> list[Fence]:
    """Reads the zones of a GeoJSON, KML or KMZ file, or the geofence of a QGroundControl plan, as rules.

    Whatever is left out, or is taken on the safe side for being unclear, gives a `NavkitWarning`.

    Args:
        path: The file. Its suffix, in any case, tells the format.
        kind: `"no-fly"` gives a `NoFly` for each zone. `"keep-in"` gives one `KeepIn` for all areas together.
            `"ceiling"` takes each zone's ceiling as the highest allowed there, and gives a `NoFly` from it upward.
            The default is `"no-fly"`, but refuses a ceiling or a maximum without a floor, which may mean either.
            A plan says the kind of each fence itself.
        above: `"ground"` or `"datum"`, for heights whose file does not say what they are measured from.
        units: `"m"` or `"ft"`, for heights whose file gives no unit, which are otherwise refused. Not for a radius.

    Raises:
        FileError: The file cannot be opened.
        InputError: An argument is wrong, a zone cannot be read, or the file holds none.
        MissingExtraError: A coordinate system, a crossed outline or joining keep-in areas needs the `geo` extra.
    """
    zones = Zones(
        validate.choice(kind, "kind", (None, "no-fly", "keep-in", "ceiling")),
        validate.choice(above, "above", (None, "datum", "ground")),
        validate.choice(units, "units", (None, "m", "ft")),
    )
    with opening(path, SUFFIXES) as (file, suffix):
        if suffix == ".kmz":
            for name, data in kmz.documents(file):
                with within(name):
                    kml.read(data, zones)
        elif suffix == ".kml":
            kml.read(file.read_bytes(), zones)
        else:
            document = json_values.parse(text.decode(file.read_bytes()))
            if suffix == ".plan" or (isinstance(document, dict) and document.get("fileType") == "Plan"):
                if kind or above or units:
                    raise InputError(
                        "kind, above and units do not apply to a plan, whose fences each say what they are"
                    )
                return _of_plan(json_values.as_object(document, "a plan"))
            geojson.read(document, zones)
        fences = zones.fences()
    for doubt in zones.doubts():
        warn(f"{file}: {doubt}")
    return fences


def _of_plan(document: dict[str, Any]) -> list[Fence]:
    fences = fences_of(document)
    if not fences:
        raise InputError("it has no geoFence polygon or circle")
    return fences
