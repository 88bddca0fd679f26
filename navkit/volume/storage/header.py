"""All of a volume but its chunks, as JSON."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navkit import _checks
from navkit.errors import InputError
from navkit.geometry import Water, frames
from navkit.volume import settings
from navkit.volume.grid import Grid
from navkit.volume.limits import MAX_CHUNKS, MAX_SIDE, MAX_SLACK, MAX_TIER

if TYPE_CHECKING:
    from pyproj import CRS


class Header(NamedTuple):
    grid: Grid
    tiers: tuple[float, ...]
    has_links: bool
    overhangs: tuple[bool, ...]
    crs: CRS | None
    water: tuple[Water, ...]


def text_of(header: Header, inputs: str | None = None) -> str:
    """`inputs` tells what a file is built from, so that its build can go on after an interruption."""
    fields = {
        "bounds": [header.grid.low, header.grid.high],
        "voxel_size": header.grid.voxel_size,
        "chunk_level": header.grid.chunk_level,
        "radius_tiers": header.tiers,
        "links": header.has_links,
        "overhangs": header.overhangs,
        "crs": header.crs and header.crs.to_wkt(),
        "water": [
            {"level": body.level, "bounds": body.bounds[:, np.isfinite(body.bounds[0])].tolist()}
            for body in header.water
        ],
    }
    return json.dumps(fields | ({"inputs": inputs} if inputs else {}), allow_nan=False)


def header_of(text: str) -> Header:
    try:
        return _parsed(json.loads(text))
    except InputError:
        raise
    except (LookupError, TypeError, OverflowError, ValueError, RecursionError) as error:
        raise InputError(f"its settings are not those of a volume ({error!r})") from None


def _parsed(fields: Any) -> Header:
    low, high = settings.checked_bounds(fields["bounds"]).bounds.tolist()
    level = _checks.count(fields["chunk_level"], "chunk_level")
    grid = Grid(tuple(low), tuple(high), _checks.positive(fields["voxel_size"], "voxel_size"), level)
    tiers = settings.checked_tiers(fields["radius_tiers"])
    if (
        level not in settings.CHUNK_LEVELS
        or grid.slack > MAX_SLACK
        or max(grid.size) > MAX_SIDE
        or math.prod(grid.chunks) > MAX_CHUNKS
        or tiers[-1] > (MAX_TIER + 1) * grid.voxel_size
    ):
        raise InputError("its settings are beyond the limits of a volume")
    overhangs = tuple(_checks.flag(fields["overhangs"][face], "overhangs") for face in range(6))
    water = tuple(Water(body["level"], body["bounds"] if body["bounds"][0] else None) for body in fields["water"])
    crs = None if fields["crs"] is None else frames.as_crs(fields["crs"])
    return Header(grid, tiers, _checks.flag(fields["links"], "links"), overhangs, crs, water)
