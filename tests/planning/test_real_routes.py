"""Routes through meshes that other people made."""

import json

import numpy as np
import pytest
from support import oracles
from support.worlds import METHODS, each_method

import navkit as nk


@pytest.fixture(scope="module")
def cases(shared_data):
    """For each mesh: its entry in routes.json, its triangles, and its routes by method."""
    found = []
    for entry in json.loads((shared_data / "routes.json").read_text()):
        mesh = nk.read(shared_data / entry["file"], up=entry["up"])
        volume = nk.build(mesh, voxel_size=entry["voxel_size"], radius_tiers=entry["radius"], bounds=entry["bounds"])
        routes = {m: [nk.plan(volume, r["start"], r["goal"], method=m) for r in entry["routes"]] for m in METHODS}
        found.append((entry, mesh.vertices[mesh.faces], routes))
    return found


@each_method
@pytest.mark.parametrize("index", range(6))
def test_routes_succeed_and_are_clear_of_the_triangles(cases, index, method):
    entry, triangles, routes = cases[index]
    for listed, route in zip(entry["routes"], routes[method], strict=True):
        assert route.ok, (entry["file"], route.message)
        assert route.points[[0, -1]].tolist() == [listed["start"], listed["goal"]]
        assert oracles.clearance(route.points, triangles) >= entry["radius"], (entry["file"], listed)


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_routes_are_within_a_hundredth_of_the_listed_lengths(cases, method):
    lengths = [route.length for _, _, routes in cases for route in routes[method]]
    listed = [route["length"] for entry, _, _ in cases for route in entry["routes"]]
    assert len(listed) == 48
    assert np.mean(np.divide(lengths, listed)) <= 1.01
