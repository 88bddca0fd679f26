"""Keeps the stress command alive, and shows that it can fail."""

import dataclasses

import numpy as np
import pytest
from stress import sources
from stress.default_missions import run_site
from stress.queries import judge_volume
from stress.running import run_world
from stress.tally import COLUMNS, ROWS, Tally
from stress.world import World
from support.worlds import mesh_of

import navkit as nk

WORLDS, OPEN_WORLD = (5, 20), 12


def failures_of(number):
    return "\n".join(failure.summary for failure in run_world(0, number, 40).failures)


def test_a_few_worlds_keep_the_promises():
    total = Tally()
    for number in WORLDS:
        total.add(run_world(0, number, 50))
    assert not total.failures, total.failures[0].details
    assert all(total.counts[row, "plans"] for row in ROWS), total.table()
    assert all(any(total.counts[row, column] for row in ROWS) for column in COLUMNS[:-1]), total.table()


@pytest.mark.parametrize(
    ("fault", "words"),
    [("blind", ["a leg is within", "a checked path is within"]), ("walled", ["there is a way", "is blocked far"])],
)
def test_a_wrong_volume_is_caught(monkeypatch, fault, words):
    def wrong_mesh(triangles, fill=None):
        return mesh_of(triangles[:1] if fault == "blind" else [*triangles, *triangles[..., [1, 2, 0]]], fill)

    monkeypatch.setattr("stress.sources.mesh_of", wrong_mesh)
    monkeypatch.setattr("stress.running._SHARES", (0, 0, 0, 1))
    failures = failures_of(OPEN_WORLD)
    assert all(each in failures for each in words), failures


@pytest.mark.parametrize("maker", [*dict.fromkeys(sources.CLUTTER), sources.terrain])
def test_each_kind_of_source_is_where_the_oracle_has_it(maker):
    rng = np.random.default_rng([0, WORLDS[1]])
    world = World(rng)
    without, world = world.volume, world.with_part(maker(rng, world))
    world.volume = world.build(world.sources)
    judge_volume(world)
    world.volume = without
    with pytest.raises(AssertionError, match="a free point is within"):
        judge_volume(world)


def test_a_world_too_high_for_a_grid_of_heights_has_its_ground(monkeypatch):
    monkeypatch.setattr("stress.world.OFFSETS", [(1e9,) * 3])
    monkeypatch.setattr("stress.scenery.GROUNDS", ["terrain"])
    judge_volume(World(np.random.default_rng(0)))


def test_a_route_that_is_wrongly_said_to_hold_is_caught(monkeypatch):
    monkeypatch.setattr(nk.Navigator, "is_valid", lambda *_: True)
    monkeypatch.setattr("stress.running._SHARES", (0, 0, 1, 0))
    assert "of the geometry" in failures_of(OPEN_WORLD)


def test_a_trajectory_over_its_limits_is_caught(monkeypatch):
    def hasty(volume, vehicle, plan=nk.plan, **request):
        if isinstance(vehicle, nk.Hover):
            vehicle = dataclasses.replace(vehicle, max_jerk=1.02 * vehicle.max_jerk)
        return plan(volume, vehicle=vehicle, **request)

    monkeypatch.setattr(nk, "plan", hasty)
    assert "jerk is over" in failures_of(OPEN_WORLD)


def test_a_few_default_missions_keep_the_promises():
    tallies = [run_site(0, number, count) for number, count in ((0, 3), (1, 1), (2, 4), (3, 1))]
    assert not (failures := [failure for tally in tallies for failure in tally.failures]), failures[0].details
    assert all(any(tally.counts[row, "missions"] for row in tally.rows) for tally in tallies)


@pytest.mark.parametrize("site", [(7, 394), (2, 74)], ids=["legs that bend", "a speed that changes during a turn"])
def test_a_video_keeps_its_limits_and_its_coverage(site):
    tally = run_site(*site)
    assert (tally.counts["Video, Litchi", "missions"], tally.failures) == (1, [])


def test_a_home_at_the_top_of_its_voxel_is_caught(monkeypatch):
    for module in "missions.home", "volume.ground_queries":
        monkeypatch.setattr(f"navkit.{module}.depth_in_doubt", lambda *_: 0)
    assert any("the flight misses" in failure.summary for failure in run_site(0, 0, 2).failures)
