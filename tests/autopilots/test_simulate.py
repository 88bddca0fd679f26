"""The flight models, against logs of the autopilots' own simulator and against what can be worked out by hand."""

import json
import math

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.mission_samples import LAND, LOITER, LOITER_TO_ALTITUDE, SPLINE, at, mission_of, speed, up

import navkit as nk

CORNER = up(20), at(100, 0, 20), at(100, 100, 20)
RETURN = nk.MissionItem(20)


def plane(*items, **options):
    return nk.simulate(mission_of(speed(20, 0), *items, vehicle="plane"), **options)


def nearest(flight, point):
    return np.linalg.norm(flight.positions - point, axis=1).min()


@pytest.fixture(scope="module")
def logs(shared_data):
    """Each entry, with the logged positions, the modelled flight and its nearest row to each."""
    folder, flights = shared_data.parent / "flights" / "logs", {}
    for name, entry in json.loads((folder / "index.json").read_text()).items():
        source, strength = math.radians(entry["params"]["SIM_WIND_DIR"]), entry["params"]["SIM_WIND_SPD"]
        wind = -strength * math.sin(source), -strength * math.cos(source), 0
        flight = nk.simulate(folder / entry["mission"], vehicle=entry["vehicle"], parameters=entry["params"], wind=wind)
        log = np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1)
        flights[name] = entry, flight, *KDTree(flight.positions).query(log[log[:, 0] >= 0, 1:4])
    return flights


def test_every_log_stays_within_the_error(logs):
    assert len(logs) > 80
    assert [name for name, (_, flight, gaps, rows) in logs.items() if (gaps > flight.error[rows]).any()] == []


def test_the_error_and_the_duration_of_logged_flights_are_close(logs):
    for name, (entry, flight, *_) in logs.items():
        if name.startswith("p_"):
            is_sharp = (flight.items >= 9) & ("corners" in name)
            assert flight.error[~is_sharp].max() <= 20, name
        elif entry["vehicle"] != "plane" and not name.startswith("s_") and entry["params"]["WPNAV_ACCEL"] <= 250:
            assert flight.error.max() <= 1.5, name
            if entry["vehicle"] == "copter" and not entry["params"]["SIM_WIND_SPD"]:
                left = 0 if entry.get("from_arming") else flight.times[flight.items <= 2].max()
                assert flight.duration - left == pytest.approx(
                    entry.get("whole_s") or entry["last_waypoint_s"], rel=0.05
                ), name


def test_a_long_leg_takes_its_length_at_its_speed_and_the_time_to_reach_that():
    flight = nk.simulate(mission_of(speed(5), at(0, 0, 20), at(1000, 0, 20)))
    assert flight.duration == pytest.approx(1000 / 5 + 5 / 2.24 + 2.24 / 1 + 0.3, abs=0.3)
    assert flight.positions[[0, -1]] == pytest.approx(np.array([(0, 0, 20), (1000, 0, 20)]), abs=0.3)
    assert flight.times.shape == flight.error.shape == flight.positions.shape[:1]


def test_a_corner_is_cut_by_its_radius_unless_it_has_a_hold():
    assert nearest(nk.simulate(mission_of(*CORNER)), (100, 0, 20)) == pytest.approx(1.8, abs=0.4)
    assert nearest(nk.simulate(mission_of(*CORNER), parameters={"WPNAV_RADIUS": 30}), (100, 0, 20)) < 0.5
    held = nk.simulate(mission_of(up(20), at(100, 0, 20, params=(30, 0, 0, 0)), CORNER[-1]))
    assert np.ptp(held.times[np.linalg.norm(held.positions - (100, 0, 20), axis=1) < 0.3]) == pytest.approx(32, abs=2)


def test_a_spline_swings_out_and_is_doubted_more():
    flight = nk.simulate(mission_of(up(20), at(100, 0, 20, SPLINE), at(100, 100, 20, SPLINE)))
    assert flight.positions[:, 0].max() > 105
    assert flight.error.max() > 2


@pytest.mark.parametrize(
    ("autopilot", "height", "level"), [("ardupilot", 5, 15), ("ardupilot", 40, 40), ("px4", 5, 30)]
)
def test_a_return_climbs_if_it_is_low_and_lands_at_home(autopilot, height, level):
    flight = nk.simulate(mission_of(up(height), at(100, 0, height), RETURN, autopilot=autopilot))
    assert nearest(flight, (50, 0, level)) < 0.5
    assert flight.positions[-1] == pytest.approx((0, 0, 0), abs=0.05)


def test_px4_is_doubted_more():
    for vehicle, items in (("copter", CORNER), ("plane", (at(0, 0, 80), at(900, 0, 80), at(900, 900, 80)))):
        known, unlogged = (
            nk.simulate(mission_of(*items, vehicle=vehicle, autopilot=name)) for name in ("ardupilot", "px4")
        )
        assert unlogged.error.min() > known.error.min()


def test_a_plane_takes_a_small_change_of_height_as_a_step():
    stepped, ramped = (plane(at(0, 0, 80), at(2000, 0, 80 - drop)) for drop in (14, 16))
    assert nearest(stepped, (500, 0, 66)) < 1.5
    assert nearest(ramped, (500, 0, 76.5)) < 1.5


def test_a_plane_is_carried_by_the_wind_in_time_but_not_in_place():
    calm, tail, cross = (plane(at(0, 0, 80), at(3000, 0, 80), wind=wind) for wind in (None, (7, 0, 0), (0, 7, 0)))
    assert calm.duration / tail.duration == pytest.approx(1 + 7 / 20.9, abs=0.02)
    assert np.abs(cross.positions[:, 1]).max() < 2


def test_a_loiter_is_wider_in_thin_air_and_climbs_before_its_circle():
    high = nk.simulate(
        mission_of(
            speed(20, 0),
            at(0, 0, 80),
            at(900, 0, 80, LOITER, params=(0, 0, 150, 0)),
            planned=(0, 0, 2000),
            vehicle="plane",
        )
    )
    assert np.hypot(*(high.positions[-1, :2] - (900, 0))) == pytest.approx(150 * math.exp(2568 / 10_000), rel=0.08)
    helix = plane(at(0, 0, 80), at(2000, 0, 200, LOITER_TO_ALTITUDE, params=(1, 100, 0, 1)), at(2000, 900, 200))
    assert nearest(helix, (1000, 0, 137)) < 3


def test_a_plane_lands_short_of_its_point():
    flight = plane(up(40), at(900, 0, 60), at(1500, 0, 44), at(2000, 0, 0, LAND))
    assert 1940 < flight.positions[(flight.positions[:, 2] <= 0) & (flight.items == 5), 0].min() < 1985


@pytest.mark.parametrize(
    "text",
    [
        "#NOTE: saved\r\nWPNAV_SPEED,300\r\nBATT_LOW_VOLT,10.5\r\n",
        "\ufeffWPNAV_SPEED      300.000000 # slow\n",
        "# Vehicle-Id Component-Id Name Value Type\n1\t1\tWPNAV_SPEED\t300.000000000000000000\t9\n",
        "WP_SPD,3\nWP_SPD,3\n",
    ],
)
def test_a_ground_stations_file_gives_the_parameters(tmp_path, text):
    (tmp_path / "a.param").write_text(text, encoding="utf-8")
    flight = nk.simulate(mission_of(*CORNER), parameters=tmp_path / "a.param")
    assert np.linalg.norm(np.diff(flight.positions, axis=0), axis=1).max() / 0.05 == pytest.approx(3, abs=0.2)


def test_px4s_parameters_tell_the_autopilot():
    flight = nk.simulate(mission_of(up(5), at(100, 0, 5), RETURN, autopilot=None), parameters={"RTL_RETURN_ALT": 44})
    assert flight.positions[:, 2].max() == pytest.approx(44)


@pytest.mark.parametrize(
    ("items", "options", "words"),
    [
        (CORNER, {"parameters": {"WPNAV_SPEED": 0}}, "WPNAV_SPEED is 0"),
        (CORNER, {"parameters": {"WPNAV_SPEED": 500, "WP_SPD": 7}}, "disagree"),
        (CORNER, {"parameters": {"NAVL1_PERIOD": 17}}, "none of the parameters"),
        (CORNER, {"parameters": 3}, "a dict or a file"),
        (CORNER, {"wind": (20, 0, 0)}, "no more than"),
        (CORNER, {"wind": 3}, "wind"),
        ((up(9), at(9, 0, 9, frame=10)), {}, "item 2.*above terrain"),
        ((up(9), at(9, 0, 9, command=192)), {}, "item 2.*command 192"),
        ((up(9), at(9, 0, 9, params=(60_000, 0, 0, 0))), {}, "12 hours"),
        ((speed(3),), {}, "no item"),
    ],
)
def test_what_cannot_be_flown_is_named(items, options, words):
    with pytest.raises(nk.InputError, match=words):
        nk.simulate(mission_of(*items), **options)


def test_the_vehicle_is_never_assumed():
    with pytest.raises(nk.InputError, match="give vehicle="):
        nk.simulate(mission_of(*CORNER, vehicle=None))
    assert nk.simulate(mission_of(*CORNER, vehicle=None), vehicle="copter").duration > 20


@pytest.mark.parametrize("text", ["WPNAV_SPEED 3,5\n", "WPNAV_SPEED\n", "WPNAV_SPEED,1\nWPNAV_SPEED,2\n", "# none\n"])
def test_a_damaged_parameter_file_is_refused(tmp_path, text):
    (tmp_path / "a.param").write_text(text)
    with pytest.raises(nk.InputError, match=r"a\.param"):
        nk.simulate(mission_of(*CORNER), parameters=tmp_path / "a.param")
