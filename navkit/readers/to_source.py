"""From what a file holds, in its own coordinates, to a source in metres with Z up.

A photogrammetry model is stored about an offset, since its formats have no coordinate system and often only float32.
The files beside it say where on the map it is.

A file whose coordinates are beyond 5,000 gets no offset from those files. Any other is refused if only one of its
system and its offset is known.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from navkit._utils import text, validate
from navkit._utils.files import within
from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import Mesh, Points, Terrain, Voxels, geodesy
from navkit.geometry.mesh import mesh_owning
from navkit.geometry.points import not_all_noise, points_of
from navkit.readers import units
from navkit.readers.model import NEAR_ORIGIN, Cloud, Model, Options
from navkit.readers.rasters.terrain import Grid, terrain_of

if TYPE_CHECKING:
    from pyproj import CRS

Content = Model | Cloud | Grid | Voxels | Mesh  # what a reader returns; a source is taken as it is


def to_source(
    content: Content, file: Path, options: Options, *, has_sidecars: bool
) -> Mesh | Points | Terrain | Voxels:
    """Applies the options, and the place that the files beside `file` give it."""
    if isinstance(content, Model):
        crs = options.crs or (None if content.crs is None else geodesy.as_crs(content.crs))
        options = options._replace(crs=crs, offset=options.offset or content.offset)
        return _mesh(content, _with_sidecars(file, content.part.vertices, options) if has_sidecars else options)
    if isinstance(content, Cloud):
        if has_sidecars and content.crs is None:
            options = _with_sidecars(file, content.points.sample(1), options)
        return _points(content, file, options)
    if isinstance(content, Grid):
        return terrain_of(content, options)
    if isinstance(content, Voxels):
        return units.upright_voxels(content, options.up or "z", options.units or 1.0, options.unknown)
    return content


def _mesh(model: Model, options: Options) -> Mesh:
    vertices, faces = model.part
    if len(faces) == 0:
        raise InputError(
            f"it has {len(vertices)} vertices but no faces or lines: it is cut off, or a cloud to save as PLY or XYZ"
            if len(vertices)
            else "it holds no geometry"
        )
    unit = options.units or (None if options.crs else model.unit)
    convert, crs, rounding = _metric(
        vertices, model.rounding, options.up or model.up, options.offset, options.crs, unit, unit
    )
    return mesh_owning(convert(vertices), faces, options.fill, crs, rounding)


def _points(cloud: Cloud, file: Path, options: Options) -> Points:
    if options.fill == "inside":
        raise InputError(
            f"{Argument('fill', 'inside')} does not apply to a point cloud, which seals nothing off: leave it out"
        )
    if cloud.crs is not None and options.up not in (None, "z"):
        raise InputError(
            f"{Argument('up', options.up)} does not apply to a file whose coordinate system says that Z is up"
        )
    replaces_heights = options.crs is not None and len(options.crs.axis_info) > 2
    height_unit = options.units or (None if replaces_heights else cloud.height_unit)
    system, unit = options.crs or cloud.crs, options.units or cloud.unit
    _, centre, survey_spacing = options.window or (None, None, 0.0)
    points = not_all_noise(cloud.points)
    sample = points.sample(geodesy.SAMPLE)
    convert, crs, rounding = _metric(
        sample, cloud.rounding, options.up or "z", options.offset, system, unit, height_unit, centre
    )
    if left_out := cloud.not_finite:
        warn(f"{file}: left out {left_out} of {left_out + len(points)} points for having NaN or infinity")
    points = points.mapped(convert)
    points.survey_spacing = survey_spacing
    return points_of(points, options.fill, crs, rounding)


def _metric(
    sample: Floats,
    rounding: Triple,
    up: str,
    offset: Triple | None,
    system: object,
    unit: float | None,
    height_unit: float | None,
    centre: Floats | None = None,
) -> tuple[Callable[[Floats], Floats], CRS | None, float]:
    """Returns the function that takes points to metres, their system and their rounding.

    `unit` counts only where there is no system. A new map is made about `centre`, or else about the sample.
    """

    def placed(xyz: Floats, scales: Floats | float = 1.0) -> Floats:
        upright = xyz if up == "z" and np.all(scales == 1) else units.upright(xyz, up, scales)
        return upright if offset is None else upright + offset

    slack = np.abs(units.upright(np.array([rounding]), up, 1.0))[0]
    if system is None:
        scales = np.array([unit or 1.0, unit or 1.0, height_unit or unit or 1.0])
        return partial(placed, scales=scales), None, float((slack * scales).max())
    crs = geodesy.as_crs(system)
    level = geodesy.metres_per_unit(crs)
    slack *= (level, level, height_unit or (1 if crs.is_geographic else level))
    conversion = geodesy.conversion_for(placed(sample) if centre is None else centre[None], crs, height_unit)
    return lambda xyz: conversion.apply(placed(xyz)), conversion.target, float(slack.max())


def _with_sidecars(file: Path, xyz: Floats, options: Options) -> Options:
    """Fills in the system and the offset from the files beside it, where none is given.

    An offset of 0 leaves them unread.
    """
    if options.offset == (0, 0, 0):
        return options
    projection, shift = _beside(file, r"(_wkt)?\.prj"), _beside(file, r"_?offset\.xyz")
    crs, offset = options.crs, options.offset
    if crs is None and projection:
        with within(projection.name):
            crs = geodesy.as_crs(text.decode(projection.read_bytes()).strip())
    is_local = bool(np.abs(xyz[:1]).max(initial=0) < NEAR_ORIGIN) and not (crs and crs.is_geographic)
    if offset is None and is_local and shift:  # an export that has the whole coordinates may lie beside it too
        offset = _offset_in(shift)
        if crs is None:
            raise InputError(
                f"{shift.name} places it on a map that no .prj file names: pass {Argument('crs')}, or "
                f"{Argument('offset', (0, 0, 0))} to leave it in its own coordinates"
            )
    if offset is None and is_local and projection and options.crs is None:
        raise InputError(
            f"{projection.name} names a map, but its coordinates lie about (0, 0): pass {Argument('offset')}, the "
            f"place of that on the map, or {Argument('offset', (0, 0, 0))} to leave it in its own coordinates"
        )
    return options._replace(crs=crs, offset=offset)


def _beside(file: Path, ending: str) -> Path | None:
    """Finds a sidecar named as the file is, or as its first words are: Pix4D names them after the project alone."""
    name = file.name.lower()
    stems = [name[: mark.start()] for mark in re.finditer(r"[\W_]", name)][::-1]
    found = {
        match[1]: other
        for other in sorted(file.parent.glob("*.[pPxX][rRyY][jJzZ]"))
        if other != file and (match := re.fullmatch(f"(.*?){ending}", other.name.lower()))
    }
    return next((found[stem] for stem in (*stems, "") if stem in found), None)


def _offset_in(file: Path) -> Triple:
    with within(file.name):
        return validate.point(text.floats(text.decode(file.read_bytes()).split()), "the offset")
