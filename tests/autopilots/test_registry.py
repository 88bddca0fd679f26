"""An autopilot is one object: a new row of the table is exported, read, simulated and checked with no other change."""

import json
import re
from dataclasses import replace

import pytest
from support.mission_samples import ORIGIN, at, mission_of, up

import navkit as nk
from navkit.autopilots.ardupilot import ARDUPILOT, ArduCopter
from navkit.autopilots.autopilot import Parameter
from navkit.autopilots.registry import AUTOPILOTS


class ToyCopter(ArduCopter):
    parameters = ArduCopter.parameters | {"return_height": Parameter(12, {"TOY_RETURN_DM": 0.1}, 0, 500)}
    return_parameter = "TOY_RETURN_DM"
    failsafes = ("hover", "return", "continue")
    holds_whole_seconds = False


TOY = replace(ARDUPILOT, name="toy", title="Toy", mavlink_id=99, max_items=12, models={"copter": ToyCopter})


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(AUTOPILOTS, TOY.name, TOY)


@pytest.fixture(scope="module")
def yard():
    ground, wall = nk.Box((-20, -40, -1), (80, 40, 0)), nk.Box((28, -5, 0), (32, 5, 25))
    return nk.build([ground, wall], voxel_size=1, bounds=((-20, -40, -1), (80, 40, 60)))


def route_with_holds(yard, count):
    via = [nk.Waypoint((5 * k, 25, 10), hold=1.5) for k in range(count)]
    return nk.plan(yard, (0, 0, 10), (60, 0, 10), nk.Hover(), via=via)


def test_its_mission_is_written_read_and_checked_as_its_own(yard, tmp_path):
    file = tmp_path / "a.plan"
    written = nk.export(route_with_holds(yard, 1), file, ORIGIN, autopilot="toy")
    assert "items for Toy" in written.message
    assert json.loads(file.read_text())["mission"]["firmwareType"] == 99
    mission = nk.read_mission(file)
    assert mission.autopilot == "toy"
    assert 1.5 in [waypoint.hold for waypoint in nk.read_waypoints(file)]
    assert nk.simulate(mission).duration == pytest.approx(written.duration, abs=0.2)
    found = nk.check(yard, file, origin=ORIGIN)
    assert found.ok
    assert found.message.startswith("As Toy flies a copter")
    assert "failsafe set to hover" in found.message


def test_its_item_limit_holds(yard, tmp_path):
    route = route_with_holds(yard, 8)
    assert len(nk.export(route, tmp_path / "a.plan", ORIGIN, failsafe="hover").items) > 12
    with pytest.raises(nk.InputError, match="max_items is 12"):
        nk.export(route, tmp_path / "a.plan", ORIGIN, autopilot="toy")


def test_a_remedy_names_its_parameter_in_its_unit(yard):
    mission = mission_of(up(10), at(30, 25, 10), at(60, 0, 10), autopilot="toy")
    found = nk.check(yard, mission, origin=ORIGIN, failsafe="return")
    assert found.message.startswith("A failsafe return at 12 m")
    setting, metres = map(int, re.search(r"Toy's TOY_RETURN_DM to (\d+) .*return_height=(\d+)", found.message).groups())
    assert setting == 10 * metres
    assert nk.check(yard, mission, origin=ORIGIN, failsafe="return", parameters={"TOY_RETURN_DM": setting})


def test_what_it_lacks_is_refused(yard):
    with pytest.raises(nk.InputError, match="no failsafe='land'"):
        nk.check(yard, mission_of(up(10), autopilot="toy"), origin=ORIGIN, failsafe="land")
    with pytest.raises(nk.InputError, match="no model of a plane under Toy"):
        nk.simulate(mission_of(up(10), autopilot="toy", vehicle="plane"))


@pytest.mark.parametrize(("parameters", "title"), [({"TOY_RETURN_DM": 90}, "Toy"), ({"WPNAV_SPEED": 500}, "ArduPilot")])
def test_only_a_parameter_of_its_own_tells_that_a_mission_is_its(yard, parameters, title):
    found = nk.check(yard, mission_of(up(10), autopilot=None), origin=ORIGIN, parameters=parameters)
    assert found.message.startswith(f"As {title} flies")


def test_a_mission_with_an_unknown_autopilot_is_refused():
    with pytest.raises(nk.InputError, match="autopilot must be one of 'ardupilot', 'px4', 'dji', 'toy'"):
        nk.simulate(mission_of(up(10), autopilot="other"))
