"""The options of `read`, checked."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from navkit import _checks
from navkit._checks import Triple
from navkit.errors import InputError
from navkit.geometry import frames
from navkit.geometry.mesh import FILLS, Fill
from navkit.geometry.voxels import UNKNOWN
from navkit.readers import _frame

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
        None if up is None else _frame.up_axis(up),
        None if units is None else _frame.metres_per_unit(units),
        None if crs is None else frames.as_crs(crs),
        _checks.choice(fill, "fill", FILLS),
        _checks.choice(unknown, "unknown", UNKNOWN),
        None if depths is None else _checks.flag(depths, "depths"),
        None if offset is None else _checks.point(offset, "offset"),
    )
