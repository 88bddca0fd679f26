"""The volume of a job: built from its sources, or loaded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

import navkit as nk
from navkit._utils import extras
from navkit.cli.jobs.calls import Call, Spot, made, within
from navkit.cli.jobs.job import MISSION_SUFFIXES, Job
from navkit.cli.jobs.places import by_origin
from navkit.cli.terminal import working_on
from navkit.volume.building.settings import default_headroom

DEFAULT_RADIUS = 0.5
_GEOGRAPHIC_SUFFIXES = (*MISSION_SUFFIXES, ".geojson", ".kml")


class Site(NamedTuple):
    volume: nk.Volume
    sources: list[Any]  # none for a saved volume


def radii_of(job: Job) -> list[float]:
    """The radius of the request, or else of the vehicle or of a hybrid's parts that fly or swim."""
    if job.plan.get("radius") is not None:
        return [job.plan.get("radius")]
    if job.vehicle is None or job.vehicle.function is not nk.Hybrid:
        return [job.vehicle.get("radius") if job.vehicle else DEFAULT_RADIUS]
    parts = [each for each in within(job.vehicle) if isinstance(each, Call) and each.function is nk.Hover]
    return sorted({part.get("radius") for part in parts}) or [DEFAULT_RADIUS]


def tiers_of(job: Job) -> list[float]:
    return [radius + (job.plan.get("spare") or 0) for radius in radii_of(job)]


def site_of(
    job: Job, tiers: Sequence[float], highest: Callable[[float], float | None], outputs: Sequence[Call] = ()
) -> Site:
    """`tiers` are the default ones. `highest` gives a z that the default bounds must hold, from the map's top.

    `outputs` that the map cannot give are refused before it is built.
    """
    if job.saved_volume:
        volume = _loaded(job)
        _check_origin(job, [volume], outputs)
        return Site(volume, [])
    settings = {"radius_tiers": tiers} | made(job.build.arguments)
    with working_on("Reading"):
        sources = made(job.sources)
    _check_origin(job, sources, outputs)
    if "bounds" in settings:
        settings["bounds"] = by_origin(settings["bounds"], job.origin)
    elif "headroom" not in settings:
        settings["headroom"] = _headroom(sources, highest, settings["radius_tiers"], job.build.get("voxel_size"))
    with job.build.spot.named(), _client(settings.pop("scheduler", None)) as client, working_on("Building"):
        return Site(nk.build(sources, executor=client, **settings), sources)


def _loaded(job: Job) -> nk.Volume:
    unused = [spot for key, spot in (job.read.spots | job.build.spots).items() if key != "max_bytes"]
    unused += [spot for key, spot in job.sources[0].spots.items() if key != "path"]
    if unused or len(job.sources) > 1:
        what = unused[0].key if unused else "another map"
        raise Spot(job.file).error(f"a .nav file is built already, and cannot be combined with {what}")
    with job.sources[0].spot.named(), working_on("Loading"):
        return nk.load(job.sources[0].get("path"), job.build.arguments.get("max_bytes"))


def _check_origin(job: Job, maps: Sequence[Any], outputs: Sequence[Call]) -> None:
    has_crs = any(getattr(each, "crs", None) for each in maps)
    if job.origin and has_crs:
        name = f"{job.file}: origin" if job.file else "--origin"
        raise nk.InputError(f"{name} is for a map without a coordinate system, and this one has its own")
    for output in () if job.origin or has_crs else outputs:
        if (path := output.arguments["path"]).suffix.lower() in _GEOGRAPHIC_SUFFIXES:
            origin, crs = ("origin = [lat, lon, alt]", "crs") if job.file else ("--origin LAT,LON,ALT", "--crs")
            raise output.spot.error(
                f"{path} needs {origin}, the place of 0,0,0, since the map states no coordinate system. If it is in "
                f"one, as a survey usually is, name that with {crs} instead"
            )


def _headroom(
    sources: Sequence[Any], highest: Callable[[float], float | None], tiers: Any, voxel_size: float
) -> float | None:
    """What is above a voxel map is unknown, so it gets no room unasked."""
    boxes = [source.bounds for source in sources if not getattr(source, "is_geographic", False)]
    corners = np.array([box for box in boxes if np.isfinite(box).all()])
    if not len(corners) or any(isinstance(source, nk.Voxels) for source in sources):
        return None
    top = float(corners[:, 1, 2].max())
    if (z := highest(top)) is None:
        return None
    sides, tier = (0, np.ptp(corners, axis=(0, 1)).max()), np.max(tiers, initial=0)
    least, usual = (default_headroom(side, tier, voxel_size) for side in sides)
    return float(max(z - top + least, usual))


def _client(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    distributed = extras.imported("distributed", "a scheduler", "dask")
    try:
        client: AbstractContextManager[Any] = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise nk.InputError(f"the scheduler {address} cannot be used: {error}") from error
    return client
