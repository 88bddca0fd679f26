"""From a survey's camera, height and overlaps to its goal, and to the pattern of lanes that meets that."""

from __future__ import annotations

import math
import reprlib

import numpy as np

from navkit._utils import validate
from navkit._utils.lengths import Length, in_metres
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.camera import Camera
from navkit.surveying.lanes import Pattern, as_complex
from navkit.surveying.measure import SurveyGoal
from navkit.surveying.photos import NADIR

_MOST_OVERLAP = 0.95
_MOST_OBLIQUE = 60  # degrees
_HIGHEST_BY_GSD = 1000  # metres: above that, centimetres were surely meant
_STEEP = 90  # the percentile of the area's slopes that the pattern allows for


def checked_goal(
    camera: Camera | None,
    gsd: Length | None,
    height: Length | None,
    spacing: Length | None,
    overlap: object,
    tolerance: Length | None,
    coverage: float,
) -> SurveyGoal:
    """Checks the arguments of `survey` that have these names."""
    if not isinstance(camera, Camera | None):
        raise InputError(f"camera must be a Camera(...) or None, not {reprlib.repr(camera)}")
    shares = validate.finite(overlap, "overlap")
    if shares.shape != (2,) or not (0 <= shares.min() <= shares.max() <= _MOST_OVERLAP):
        raise InputError(
            f"overlap must be two shares from 0 to {_MOST_OVERLAP}, along the lanes and across them, such as "
            f"(0.8, 0.7), not {reprlib.repr(overlap)}"
        )
    if (coverage := validate.not_negative(coverage, "coverage")) > 1:
        raise InputError(f"coverage is a share of the ground, so it must be at most 1, not {coverage:g}")
    if camera is None and (gsd is not None or height is None or spacing is None):
        raise InputError(
            f"a survey without a camera needs {Argument('height')} and {Argument('spacing')}, and takes no "
            f"{Argument('gsd')}"
        )
    if (gsd is None) == (height is None):
        raise InputError(f"give either {Argument('gsd')} or {Argument('height')}, since each sets the other")
    gsd = None if gsd is None else _metres(gsd, "gsd")
    above = camera.distance_for(gsd) if camera and gsd else _metres(height, "height")
    if gsd and above > _HIGHEST_BY_GSD:
        raise InputError(
            f"{Argument('gsd', gsd)} is in metres, and needs a height of {above:,.0f} m: for centimetres give "
            f"{Argument('gsd', f'{gsd:g}cm')}, and to fly so high give {Argument('height')}"
        )
    off = above / 10 if tolerance is None else _metres(tolerance, "tolerance")
    if off >= above:
        raise InputError(f"tolerance ({off:g} m) must be less than the height ({above:g} m)")
    along, across = shares.tolist()
    apart = None if spacing is None else _metres(spacing, "spacing")
    if camera and apart:
        across = max(1 - apart / camera.footprint(above - off)[0], 0)
    elif camera:
        apart = camera.footprint(above - off)[0] * (1 - across)
    assert apart is not None
    return SurveyGoal(camera, above, off, apart, gsd, (along, across), coverage)


def _metres(length: Length | None, name: str) -> float:
    return validate.positive(length and in_metres(length), name)


def tilts_of(camera: Camera | None, crosshatch: bool, oblique_deg: float | None) -> list[tuple[float, bool]]:
    """Lists the passes: the camera's pitch on each, and whether its lanes lie across the first's."""
    tilts = [(NADIR, False), (NADIR, True)][: 1 + crosshatch]
    if oblique_deg is not None:
        name = str(Argument("oblique_deg", is_noun=True))
        if camera is None:
            raise InputError(f"{name} tilts a camera, and the survey has none")
        if (tilt := validate.positive(oblique_deg, name)) > _MOST_OBLIQUE:
            raise InputError(f"{name} is from straight down, and at most {_MOST_OBLIQUE}, not {tilt:g}")
        tilts += [(NADIR + tilt, False), (NADIR + tilt, True)]
    for pitch, _ in tilts:
        if camera and not camera.pitch_deg[0] <= pitch <= camera.pitch_deg[1]:
            raise InputError(f"the survey needs a pitch of {pitch:g}°, and the camera's range is {camera.pitch_deg}")
    return tilts


def pattern_for(goal: SurveyGoal, gradients: Floats, way: complex | None, pitch_deg: float) -> Pattern:
    """Spaces lanes and photos so that they overlap at the low side of the band, on ground of these gradients.

    Half way to the next photo, a slope has brought the ground nearer to one of the two. `way` is `None` if it varies.
    """
    if goal.camera is None:
        return Pattern(goal.spacing)
    rises = as_complex(gradients)
    slopes = np.abs([rises, rises] if way is None else [(rises / way).real, (rises / way).imag])
    lowest = goal.height - goal.tolerance
    length = goal.camera.footprint(lowest)[1]
    level = np.array([length * (1 - goal.overlap[0]), goal.spacing])
    trigger, spacing = (level / (1 + np.percentile(slopes, _STEEP, axis=1) * level / (2 * lowest))).tolist()
    ahead = goal.height * math.tan(math.radians(pitch_deg - NADIR))
    return Pattern(spacing, max(length / 2 - trigger, trigger) + ahead, trigger)
