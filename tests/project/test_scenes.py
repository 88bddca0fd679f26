"""The generated scenes keep their output, and the routes through them are short and clear."""

import json

import numpy as np
import pytest
from support import oracles

import navkit as nk
from navkit import scenes

# The number of vertices, their mean weighted by position, and the sum of the queries.
FINGERPRINTS = {
    "city": (40326, 12809343.915157337, 53939.64583602674),
    "maze": (309798, 84458495.80246301, 52116.0),
}


@pytest.fixture(scope="module", params=["city", "maze"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def scene(name):
    return getattr(scenes, name)()


@pytest.fixture(scope="module")
def routes(scene):
    volume = nk.build(scene.mesh, bounds=scene.bounds)
    return [nk.plan(volume, start, goal) for start, goal in scene.queries]


def test_the_output_is_fixed(name, scene):
    weighted = (scene.vertices.ravel() * np.arange(scene.vertices.size)).mean()
    assert (len(scene.vertices), weighted, scene.queries.sum()) == pytest.approx(FINGERPRINTS[name], rel=1e-12)


def test_routes_are_clear(scene, routes):
    assert len(routes) == 50
    assert all(routes)
    triangles = scene.vertices[scene.faces]
    assert min(oracles.clearance(route.points, triangles) for route in routes[::5]) >= 0.5


def test_routes_are_within_a_hundredth_of_the_listed_lengths(name, routes, shared_data):
    listed = json.loads((shared_data / "scene_lengths.json").read_text())[name]
    assert np.mean(np.divide([route.length for route in routes], listed)) <= 1.01
