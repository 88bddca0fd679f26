"""What an inspection must see, from the arguments of `inspect`."""

from __future__ import annotations

import reprlib
from typing import Literal, NamedTuple, get_args

from navkit._utils import validate
from navkit._utils.lengths import Length, in_metres
from navkit._utils.messages import Argument
from navkit.errors import InputError
from navkit.geometry.camera import Camera

Mode = Literal["photos", "video"]
_OVERLAP, _MOST_OVERLAP = 0.7, 0.95
_FARTHEST_BY_GSD = 300  # metres: beyond that, millimetres were surely meant


class InspectionGoal(NamedTuple):
    camera: Camera
    max_range: float  # metres from the camera to a point that counts as seen
    max_incidence_deg: float  # between the line of sight and the surface's normal
    overlap: float  # the share that a photo has in common with its neighbours; 0 for a video
    coverage: float  # the share to be seen, by area, of what any allowed pose can see
    mode: Mode = "photos"
    gsd: float | None = None  # the user's own


def checked_goal(
    camera: Camera,
    gsd: Length | None,
    max_range: Length | None,
    max_incidence_deg: float,
    overlap: float | None,
    coverage: float,
    mode: Mode,
) -> InspectionGoal:
    """Checks the arguments of `inspect` that have these names. With both `gsd` and `max_range`, the nearer holds."""
    if not isinstance(camera, Camera):
        raise InputError(f"camera must be a Camera(...), not {reprlib.repr(camera)}")
    mode = validate.choice(mode, "mode", get_args(Mode))
    if gsd is None and max_range is None:
        raise InputError(f"give {Argument('gsd')} or {Argument('max_range')}, to say from how far a point counts")
    ranges = [] if max_range is None else [_metres(max_range, "max_range")]
    if gsd is not None:
        gsd = _metres(gsd, "gsd")
        ranges.append(camera.distance_for(gsd))
        if max_range is None and ranges[0] > _FARTHEST_BY_GSD:
            raise InputError(
                f"{Argument('gsd', gsd)} is in metres, and allows a distance of {ranges[0]:,.0f} m: for millimetres "
                f"give {Argument('gsd', f'{gsd:g}mm')}, and to look from so far give {Argument('max_range')}"
            )
    name = str(Argument("max_incidence_deg", is_noun=True))
    if (incidence := validate.positive(max_incidence_deg, name)) > 90:
        raise InputError(f"{name} is from the surface's normal, so it must be at most 90, not {incidence:g}")
    if (coverage := validate.positive(coverage, "coverage")) > 1:
        raise InputError(f"coverage is a share of what can be seen, so it must be at most 1, not {coverage:g}")
    return InspectionGoal(camera, min(ranges), incidence, _checked_overlap(overlap, mode), coverage, mode, gsd)


def _metres(length: Length, name: str) -> float:
    return validate.positive(in_metres(length), str(Argument(name, is_noun=True)))


def _checked_overlap(overlap: float | None, mode: Mode) -> float:
    if overlap is None:
        return _OVERLAP if mode == "photos" else 0.0
    if mode == "video":
        raise InputError(f"{Argument('overlap', is_noun=True)} is between stills: leave it out for a video")
    if (share := validate.not_negative(overlap, "overlap")) > _MOST_OVERLAP:
        raise InputError(f"overlap must be one share from 0 to {_MOST_OVERLAP}, such as {_OVERLAP}, not {share:g}")
    return share
