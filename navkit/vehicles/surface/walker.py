"""The ground domain: a walker's limits in voxels, and the words for where it cannot go.

Off a terrain, a floor must pass two tests of slope. Its gradient, measured over 2 to 128 voxels, must be surely within
the limit. And no line through it, in eight directions, may climb more than a step at nearly that gradient. A* runs over
the columns in eight directions, which can cost 8% of length, and the path is then pulled taut.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from navkit._core.octree.tier import Tier
from navkit._core.walk.walk import Floors, FloorStatus, WalkSearch
from navkit._utils.messages import Argument
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.planning.explain.failures import snap_remedy
from navkit.planning.failure import Remedy
from navkit.planning.request import Request
from navkit.rules.rulebook import with_barriers
from navkit.vehicles.surface.surface import Reason

if TYPE_CHECKING:
    from navkit.vehicles.surface.vehicle import Walker

_ROUNDING = 1e-9  # voxels: 0.3 m is three voxels of 0.1 m
_LEAST_HEIGHT = 3  # voxels
_MOST_VOXELS = 1 << 28  # more than any volume is high, and safe to add up


class WalkSurface:
    def __init__(self, vehicle: Walker, request: Request) -> None:
        self._request, self._vehicle = request, vehicle
        self._limits = _limits(vehicle, request.radius, request.volume.voxel_size)
        base, rules = request.base, (_rules(request, False), _rules(request, True))
        terrain = base.internal.context.ground.terrain
        remedy = _checked_voxel_size(vehicle, base.voxel_size, int(self._limits["step"]) + 1, terrain is not None)
        note = f"Voxels this coarse hide steps, so only the terrain is walked on: {remedy}."
        self._notes = (note,) if remedy else ()
        self._floors = Floors(
            base.internal.occupancy, *rules, self._limits, terrain, base.internal.objects, bool(remedy)
        )

    def settled(self, place: Triple, reach: float) -> Triple | None:
        floor, height = self._floors.status(place)
        if floor == FloorStatus.FIRM:
            return (place[0], place[1], height)
        return self._floors.nearest(place, reach + self._request.volume.voxel_size) if reach else None

    def why_not(self, place: Triple) -> Reason:
        floor, height = self._floors.status(place)
        walker, volume = self._vehicle, self._request.volume
        if floor == FloorStatus.LOW and height + walker.height + volume.voxel_size > volume.bounds[1, 2]:
            cause = f"has less than the walker's {walker.height:g} m up to the top of the bounds"
            return Reason(cause, (Remedy("build with more {}", "headroom"),))
        notes = self._notes if floor in (FloorStatus.NO_FLOOR, FloorStatus.EDGE) else ()
        causes: dict[int, str] = {
            FloorStatus.NO_FLOOR: "is not on a floor, and a walker's places are those of its feet",
            FloorStatus.STEEP: f"is on a slope that may be over {walker.max_slope_deg:g} degrees",
            FloorStatus.LOW: f"has less than {walker.height:g} m of headroom over the walker's footprint",
            FloorStatus.EDGE: f"is within {self._request.radius:g} m of a wall or a drop, as far as the voxels show",
            FloorStatus.RULED_OUT: "is ruled out by a hard rule",
        }
        return Reason(causes[floor], (Remedy("move it"), snap_remedy(self._request)), notes)

    def search(self, start: Triple, goal: Triple, max_expansions: int) -> WalkSearch:
        costs = self._request.rulebook.costs
        return WalkSearch(self._floors, costs, start, goal, self._request.heuristic_scale, max_expansions)

    def why_cut_off(self) -> Reason:
        finer = Remedy("if one is near the walker's limits, build with a smaller {}", "voxel_size")
        cause = "Every way is too steep, too narrow or too low, or has a gap or too high a step."
        return Reason(cause, (Remedy("change the limits"), Remedy("add a Link"), finer), self._notes)

    def ruled_heights(self, keeps_in: bool) -> tuple[float, float]:
        """Gives the middles of the first and the last voxel, as `Floors` has them."""
        low, size = self._limits["waist"] if keeps_in else -1, self._request.volume.voxel_size
        return (low + 0.5) * size, (max(self._limits["height"], low + 1) - 0.5) * size

    def normals(self, points: Floats) -> None:
        return None


def _limits(walker: Walker, radius: float, voxel_size: float) -> dict[str, float]:
    """Converts a walker's limits to voxels, each rounded to the safe side."""
    height, step = (min(length / voxel_size, _MOST_VOXELS) for length in (walker.height, walker.max_step))
    slope = math.tan(math.radians(walker.max_slope_deg))
    # Floors whose voxel tops differ by n are less than n + 1 apart. The steepest ramp must still be possible.
    rise = max(math.floor(step + _ROUNDING) - 1, math.ceil(slope - _ROUNDING), 1)
    return {
        "radius": radius / voxel_size,
        "height": math.ceil(height - _ROUNDING),
        "step": rise,
        "slope": slope,
        "drop": max(step, 1) + _ROUNDING,
        "waist": math.ceil(max(step, radius / voxel_size)) + 1,
    }


def _checked_voxel_size(walker: Walker, voxel_size: float, step_voxels: int, has_terrain: bool) -> str:
    """Gives a remedy if only the terrain can be walked on. `step_voxels` is the lowest step that is surely refused."""
    allowed = walker.max_step or walker.height / 10  # no voxel is small enough for no step at all
    remedy = f"build with a {Argument('voxel_size', is_noun=True)} of {allowed / max(step_voxels, 3):.2g} or less"
    hides_body = walker.height / voxel_size + _ROUNDING < _LEAST_HEIGHT
    hides_steps = step_voxels > allowed / voxel_size + _ROUNDING
    if has_terrain:
        return remedy if hides_body or hides_steps else ""
    if hides_body:
        raise InputError(f"voxels of {voxel_size:g} m are too coarse for a Walker {walker.height:g} m high: {remedy}")
    if hides_steps:
        raise InputError(
            f"with voxels of {voxel_size:g} m the walker could take steps of up to {step_voxels * voxel_size:g} m, "
            f"and its {Argument('max_step', is_noun=True)} is {walker.max_step:g} m: {remedy}"
        )
    return ""


def _rules(request: Request, keeps_in: bool) -> Tier | None:
    """Returns the hard rules of one kind. Keep-ins hold from a walker's waist, and the others from its soles."""
    barriers = request.rulebook.barriers
    chosen = [barrier for barrier in barriers if barrier.mask.keeps_in == keeps_in]
    if len(chosen) in (0, len(barriers)):
        return request.space.tier if chosen else None
    return (
        with_barriers(request.base, request.base.internal.open_space(request.space.radius), chosen)
        .internal.spaces[0]
        .tier
    )
