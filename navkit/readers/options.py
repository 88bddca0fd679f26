"""The options of `read`, checked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from navkit._utils import validate
from navkit._utils.validate import Triple
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.geometry.mesh import FILLS, Fill
from navkit.geometry.voxels import UNKNOWN
from navkit.readers.units import metres_per_unit, up_axis

if TYPE_CHECKING:
    from pyproj import CRS


class Options(NamedTuple):
    up: str | None = None
    units: float | None = None
    crs: CRS | None = None
    fill: Fill = None
    unknown: str = "blocked"
    depths: bool | None = None
    offset: Triple | None = None

    def allow(self, kind: str, *names: str) -> None:
        """Refuses any other option that was given, since ignoring it would hide a misunderstanding."""
        for name, default in self._field_defaults.items():
            if name not in names and getattr(self, name) not in (default, False):
                raise InputError(f"{name} does not apply to {kind}, which takes only {', '.join(names)}")


def checked(
    up: object, units: object, crs: object, fill: Fill, unknown: str, depths: object, offset: object
) -> Options:
    return Options(
        None if up is None else up_axis(up),
        None if units is None else metres_per_unit(units),
        None if crs is None else geodesy.as_crs(crs),
        validate.choice(fill, "fill", FILLS),
        validate.choice(unknown, "unknown", UNKNOWN),
        None if depths is None else validate.flag(depths, "depths"),
        None if offset is None else validate.point(offset, "offset"),
    )
