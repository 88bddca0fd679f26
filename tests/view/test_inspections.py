"""Pictures of an inspection, and of what `coverage` measured."""

import numpy as np
import pytest

import navkit as nk

CAMERA = nk.Camera(fov_deg=(90, 53.13), pixels=(4000, 2000))


def places(trace):
    return np.column_stack([trace.x, trace.y, trace.z])


def test_a_camera_is_drawn_as_its_frame_and_the_surface_by_what_is_seen():
    wall = nk.Mesh([(0, 0, 0), (4, 0, 0), (0, 0, 4)], [(0, 1, 2)])
    volume = nk.build(wall, padding=9)
    found = nk.coverage(volume, wall, CAMERA, [(2, -6, 2, 0, 0)], max_range=10)
    traces = {trace.name.partition(":")[0]: trace for trace in nk.show(volume, found).data}
    rays = places(traces["cameras"]) - (2, -6, 2)
    rays = rays[rays.any(axis=1)]
    assert np.abs(rays / rays[:, 1:2]) == pytest.approx(np.tile((1, 1, 0.5), (len(rays), 1)), abs=1e-3)
    assert (rays[:, 1] > 0).all()
    assert traces["seen"].marker.color != traces["too oblique"].marker.color
    assert np.abs(places(traces["too oblique"])[:, 1]).max() < 0.01  # on the wall, and not lifted as ground is


@pytest.mark.parametrize("mode", ["photos", "video"])
def test_an_inspection_shows_its_cameras(mode):
    tower = nk.Box((0, 0, 0), (2, 2, 4))
    volume = nk.build(tower, padding=8)
    plan = nk.inspect(volume, tower, nk.Hover(), CAMERA, max_range=7, spare=1, mode=mode)
    assert {"cameras", "seen"} <= {trace.legendgroup for trace in nk.show(volume, plan).data if trace.visible is True}
    assert "seen" in {trace.legendgroup for trace in nk.show(volume, plan, z=2).data}
