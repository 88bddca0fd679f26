"""The flight report, read as a browser would read it, against figures that are worked out by hand."""

import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from plotly.offline import get_plotlyjs
from pyproj import Geod

import navkit as nk

ORIGIN = nk.LatLon(47.5, 8.5, 400)
PLOTLY = get_plotlyjs()
HOSTILE = '</script><img src=x onerror=alert(1)> & "$a$"'


@pytest.fixture(scope="module")
def volume():
    """Level ground at z = 0, a mast whose nearest face is at y = 50, and a bridge whose underside is at z = 45."""
    solids = [nk.Box((0, 0, -2), (200, 100, -0.01)), nk.Box((140.1, 50.01, 0), (141.9, 52, 40))]
    solids.append(nk.Box((60, 0, 45.01), (80, 100, 47)))
    return nk.build(solids, bounds=((0, 0, -2), (200, 100, 70)), voxel_size=1)


@pytest.fixture(scope="module")
def route(volume):
    return nk.plan(volume, (20, 40, 0), (180, 40, 25), nk.Hover(endurance=900), via=[(20, 40, 25)])


@pytest.fixture
def page(volume, tmp_path):
    def written(flight, volume=volume, **options):
        nk.report(volume, flight, tmp_path / "a.html", **options)
        before, after = (tmp_path / "a.html").read_text("utf-8").split(PLOTLY)
        return BeautifulSoup(before + after, "html.parser")

    return written


def verdict(page):
    first = page.body.find(True)
    return first["class"][1], first.strong.text


def figures(page):
    return {card.dt.text: (card.b.text, card.small.text) for card in page.select(".figures div")}


def numbers(text):
    return [float(each) for each in re.findall(r"-?\d+\.?\d*", text)]


def facts(page):
    return {row.th.text: row.td.text for row in page.select(".facts tr")}


def place(x, y):
    lon, lat, _ = Geod(ellps="WGS84").fwd(ORIGIN.lon, ORIGIN.lat, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return lat, lon


def foreign(y):
    items = [nk.MissionItem(22, 3, alt=25), nk.MissionItem(16, 3, (0, 0, 0, 0), *place(180, y), 25)]
    return nk.Mission(nk.LatLon(*place(20, y), 400), tuple(items), autopilot="px4", vehicle="copter")


def test_a_missions_figures_are_those_of_the_scene(page, route, tmp_path):
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=0, return_height=27, parameters={"WPNAV_ACCEL": 200})
    found = page([route, mission])
    assert verdict(found) == ("proved", "The mission is proved clear")
    shown = figures(found)
    assert numbers(shown["Least clearance"][0]) == pytest.approx([10], abs=0.15)
    assert numbers(shown["Least clearance"][1])[:2] == pytest.approx(place(141, 40), abs=3e-5)
    assert numbers(shown["Greatest height above ground"][0]) == pytest.approx(
        [26.2], abs=0.3
    )  # the ground may be a voxel lower
    minutes, seconds = numbers(shown["Time (min:s)"][0])
    assert 60 * minutes + seconds == pytest.approx(
        nk.simulate(mission, parameters={"WPNAV_ACCEL": 200}).duration, abs=1
    )
    assert shown["Battery"][0] == f"{mission.battery:.0%}"
    assert facts(found)["Return height"] == "27 m above home: RTL_ALT_M = 27 (RTL_ALT = 2700)"
    assert [each.parent.text for each in found.select(".parameters b")] == ["WP_ACC = 2 (WPNAV_ACCEL = 200) yours"]
    for row in found.select("details tbody tr"):
        number, _, lat, lon, *_ = (cell.text for cell in row)
        item = mission.items[int(number) - 1]
        assert (float(lat), float(lon)) == pytest.approx((item.lat, item.lon) if item.lat else place(20, 40), abs=2e-7)
    assert number in [label.text for label in found.select(".map .label")]


def test_the_map_puts_home_at_its_latitude_and_longitude(page):
    found = page(foreign(40), origin=ORIGIN)
    home = found.select_one(".home").parent
    for letter, axis, degrees in zip("NE", "yx", place(20, 40), strict=True):
        ticks = [each for each in found.select(".map .tick") if each.text.endswith(letter)]
        line = np.polyfit([float(each.parent[axis][:-1]) for each in ticks], [float(e.text[:-3]) for e in ticks], 1)
        assert np.polyval(line, float(home[axis][:-1])) == pytest.approx(degrees, abs=1e-6)


def test_the_profile_has_the_bridge_and_the_error(page):
    found = page(foreign(40), origin=ORIGIN).select_one(".heights")
    ticks = found.select(".tick")
    to_z = np.polyfit([100 * float(each.parent["y"][:-1]) for each in ticks], [float(each.text) for each in ticks], 1)
    x, y = np.reshape(numbers(found.select_one("path.above")["d"]), (-1, 2)).T
    assert np.polyval(to_z, y.max()) == pytest.approx(45, abs=0.05)
    assert [x.min(), x.max()] == pytest.approx(np.array([25 + 40, 25 + 60]) / 185 * 10_000, abs=120)
    top = np.polyval(to_z, min(numbers(found.select_one("path.error")["d"])[1::2]))
    assert top == pytest.approx(25 + 4 + nk.simulate(foreign(40)).error.max(), abs=0.3)


def test_a_thin_post_between_the_samples_is_the_least_clearance(page):
    volume = nk.build(nk.Box((7003.1, 12.01, 0), (7003.9, 12.9, 9)), bounds=((0, 0, 0), (15000, 20, 10)), voxel_size=1)
    shown = figures(page(nk.plan(volume, (1, 10, 5), (14999, 10, 5)), volume))
    assert (shown["Least clearance"][0], shown["Greatest height above ground"][0]) == ("2.0 m", "not known")


def test_only_a_proved_mission_is_green(page, volume, route, tmp_path):
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=0)
    moved = replace(mission, items=tuple(item._replace(alt=46) if item.alt else item for item in mission.items))
    odd = replace(foreign(40), items=(*foreign(40).items, nk.MissionItem(31000)))
    assert verdict(page(route)) == ("planned", "Planned only: not proved as a mission")
    assert verdict(page([route, route, mission]))[0] == "planned"
    assert verdict(page(moved)) == ("failed", "DO NOT FLY: not clear")
    assert verdict(page(mission, rules=nk.NoFly(nk.Box((90, 0, 0), (99, 100, 70)))))[0] == "failed"
    assert verdict(page(route, rules=nk.NoFly(nk.Box((90, 0, 0), (99, 100, 70)))))[0] == "failed"
    assert verdict(page(odd, origin=ORIGIN)) == ("failed", "DO NOT FLY: not proved")
    assert verdict(page(nk.plan(volume, (20, 40, 25), (70, 40, 46)))) == ("failed", "DO NOT FLY: no route")
    both = page(nk.check(volume, [foreign(40), foreign(51)], origin=ORIGIN))
    assert (verdict(both)[0], "Only 1 of 2" in both.header.text, len(both.select(".cross"))) == ("failed", True, 2)
    assert both.title.text.startswith("DO NOT FLY")


def test_missions_that_fly_only_part_of_a_plan_are_not_green(page, tmp_path):
    volume = nk.build(nk.Terrain(np.zeros((30, 30)), cell_size=10), voxel_size=4, headroom=80)
    camera = nk.Camera(fov_deg=74, pixels=(4000, 3000))
    plan = nk.survey(volume, nk.Box((60, 60, 0), (240, 240, 0)), nk.Hover(endurance=450), camera, height=50)
    flights = nk.sorties(volume, plan, (150, 150, 0), origin=ORIGIN)
    missions = nk.export(flights, tmp_path / "a.plan", ORIGIN)
    assert len(missions) == 2
    whole, part = page([plan, missions], volume), page([plan, missions[:-1]], volume)
    assert verdict(whole)[0] == "proved"
    for shown in part, page([flights, missions[:-1], missions[0]], volume):
        assert verdict(shown) == ("planned", "Not all of the job is proved")
    assert figures(whole)["Coverage"][0] == figures(part)["Planned coverage"][0] == facts(whole)["Covered"]
    assert not {"Coverage", "Covered"} & {*figures(part), *facts(part)}


def test_a_missions_file_is_checked_against_the_zones_of_its_route(page, volume):
    zone = nk.NoFly(nk.Box((100, 30, 0), (110, 45, 70)))
    route = nk.plan(volume, (20, 40, 25), (180, 40, 25), nk.Hover(), rules=zone)
    assert verdict(page([route, foreign(40)], origin=ORIGIN)) == ("failed", "DO NOT FLY: not clear")


def test_a_battery_does_not_count_in_another_wind(page, volume, tmp_path):
    start = np.datetime64("2026-06-01T12:00")
    wind = nk.Flow([(-1, 0, 0), (-2, 0, 0)], times=[start, start + np.timedelta64(1, "h")])
    vehicle, depart = nk.Hover(max_speed=4, endurance=900), start + np.timedelta64(30, "m")
    route = nk.plan(volume, (20, 20, 25), (180, 20, 25), vehicle, rules=wind, depart=depart)
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=0, failsafe="hover")
    assert verdict(page(mission))[0] == verdict(page(mission, rules=wind))[0] == "proved"
    found = page(mission, rules=nk.Flow((-4, 0, 0)))
    assert (verdict(found)[0], "Battery" in figures(found)) == ("planned", False)


def test_a_mission_without_a_takeoff_says_where_its_proof_begins(page):
    items = [nk.MissionItem(16, 3, (0, 0, 0, 0), *place(x, 20), 25) for x in (150, 180)]
    found = page(replace(foreign(20), items=tuple(items)), origin=ORIGIN)
    assert verdict(found)[1] == "The mission is proved clear from the first waypoint"
    assert found.select_one(".map .home") is not None


def test_a_flight_off_the_map_has_no_clearance(page):
    found = page(foreign(900), origin=ORIGIN)
    assert (verdict(found)[0], "Least clearance" in figures(found)) == ("failed", False)


def test_a_dive_has_its_depth(page, tmp_path):
    volume = nk.build(nk.Box((0, 0, -32), (90, 40, -30.01)), voxel_size=1, headroom=40, water=nk.Water(0))
    route = nk.plan(volume, (10, 20, 0), (80, 20, -18), nk.Hover(max_speed=1), domain="underwater")
    found = page(nk.export(route, tmp_path / "a.plan", nk.LatLon(47.5, 8.5, 0)), volume)
    assert verdict(found)[0] == "proved"
    assert numbers(figures(found)["Greatest depth"][0]) == pytest.approx([18], abs=0.15)
    assert numbers(figures(found)["Least clearance"][0]) == pytest.approx([12], abs=0.15)


def test_text_stays_text_and_nothing_is_fetched(page):
    found = page({HOSTILE: foreign(40), "b": foreign(51)}, origin=ORIGIN, title=HOSTILE)
    assert (found.h1.text, found.select_one("tbody td").text) == (HOSTILE, HOSTILE)
    assert (len(found.select("script")), found.select("[onerror], [src]")) == (3, [])
    assert all(each["href"].startswith("data:") for each in found.select("[href]"))
    traces = json.loads(found.select_one("#figure").string)["data"]
    assert not any("<" in trace["name"] or "$" in trace["name"] for trace in traces)


def test_bad_input_writes_nothing(page, volume, tmp_path):
    other = nk.build(nk.Box((0, 0, -2), (200, 100, 0)), voxel_size=2, headroom=60)
    answer = nk.check(other, foreign(40), origin=ORIGIN)
    for flight, words in [
        ([], "needs a route"),
        (answer, "another volume"),
        (pickle.loads(pickle.dumps(answer)), "needs"),
    ]:
        with pytest.raises(nk.InputError, match=words):
            page(flight)
    with pytest.raises(nk.InputError, match=r"ends in \.html"):
        nk.report(volume, foreign(40), tmp_path / "a.plan")
    assert not list(tmp_path.iterdir())
