"""DJI missions from other programs."""

import zipfile

import numpy as np
import pyproj
import pytest
from support.wpml_samples import BUSY, action, group, kmz, template, waylines

import navkit as nk
from navkit import Gimbal, Photo, PhotoEvery, Video

HOME = nk.LatLon(47.5, 8.5, 400)
PASS = "toPointAndPassWithContinuityCurvature"


@pytest.fixture
def saved(tmp_path):
    def save(*files):
        (tmp_path / "a.kmz").write_bytes(kmz(*files))
        return tmp_path / "a.kmz"

    return save


@pytest.fixture(scope="module")
def field():
    return nk.build(nk.Box((-40, -40, -2), (120, 160, 0)), voxel_size=2, headroom=110)


def test_djis_own_sample(shared_data, saved):
    path = shared_data / "missions" / "dji_mavic3e.kmz"
    mission = nk.read_mission(path)
    lat, lon, alt = np.array([item[-3:] for item in mission.items if item.command == 16]).T
    assert (len(lat), set(alt)) == (14, {100})
    # The file states 1,017.5 m, which is on a sphere. On the ellipsoid it is 1,015.6 m.
    assert pyproj.Geod(a=6_371_000, f=0).line_length(lon, lat) == pytest.approx(1017.5, abs=0.5)
    assert (mission.aircraft.name, mission.failsafe, mission.return_height, mission.home) == (
        "M3E",
        "return",
        None,
        None,
    )
    with zipfile.ZipFile(path) as archive:
        unzoomed = archive.read("wpmz/waylines.wpml").decode().replace("Length>48<", "Length>24<")
    stops = nk.read_waypoints(saved(unzoomed, ""), home=10)
    assert [stop.place for stop in stops] == [nk.LatLon(*place, 110) for place in zip(lat, lon, strict=True)]
    assert [stop.actions for stop in stops[:3]] == [(Photo(),), (Video(True), Video(False)), (Gimbal(0),)]


@pytest.mark.parametrize("space", ["dji.com/wpmz/1.0.2", "dji.com/wpmz/1.0.6", "uav.com/wpmz/1.0.2"])
def test_the_waylines_and_the_template_each_give_the_mission(saved, space):
    flown, edited = (text.replace("dji.com/wpmz/1.0.6", space) for text in (waylines(), template()))
    for files in (flown, edited), (flown, ""), ("", edited), (flown, template(kind="mapping2d", height=80)):
        mission = nk.read_mission(saved(*files))
        rows = [(item.command, item.params[1], item.alt) for item in mission.items]
        assert rows == [(22, 0, 20), (178, 8, 0), (16, 0, 50.5), (178, 6, 0), (16, 0, 50.5), (16, 0, 50.5), (20, 0, 0)]
        assert (mission.aircraft.name, mission.return_height) == ("M30T", 70)


@pytest.mark.parametrize(
    ("finish", "lost", "failsafe"),
    [("goHome", "goBack", "continue"), ("noAction", "goBack", "return"), ("goHome", "landing", "land")],
)
def test_a_lost_action_that_follows_the_last_waypoint_is_proved(saved, finish, lost, failsafe):
    flown = waylines(exitOnRCLost="goContinue", finishAction=finish, executeRCLostAction=lost)
    assert nk.read_mission(saved(flown, "")).failsafe == failsafe


@pytest.mark.parametrize("name", ["zoom", "orientedShoot"])
def test_a_zoom_is_checked_but_never_dropped_from_waypoints(saved, name):
    path = saved(waylines(group(0, 0, action(name, focalLength=168, gimbalPitchRotateAngle=0, gimbalYawRotateAngle=0))))
    assert nk.read_mission(path).size == 3
    with pytest.raises(nk.InputError, match=r"waypoint 1.*zoom"):
        nk.read_waypoints(path, home=400)


def test_heights_are_read_in_their_datum(saved):
    geoid = float(nk.geoid_height(47.5, 8.5))
    assert geoid == pytest.approx(47.3, abs=0.5)

    def first(*files):
        return nk.read_waypoints(saved(*files))[0].place

    assert first(waylines(mode="WGS84"), template("EGM96", height=50.5 - geoid)).alt == pytest.approx(50.5 - geoid)
    planned = template(height=30, takeOffRefPoint="47.5,8.5,20.5")
    assert first(waylines(mode="WGS84"), planned).alt == pytest.approx(50.5 - geoid)
    assert first("", template("EGM96")).alt == 50.5
    assert first("", template("aboveGroundLevel")) == nk.AboveGround(nk.LatLon(47.5, 8.5, 0), 50.5)
    assert first(None, template(takeOffRefPoint="47.5,8.5,500")).alt == pytest.approx(550.5 - geoid)
    with pytest.raises(nk.InputError, match=r"above the take-off.*give home"):
        first()


def test_actions_headings_and_triggers(saved):
    stops = nk.read_waypoints(saved(waylines(*BUSY)), home=400)
    assert [(round(stop.heading_deg), stop.hold, stop.actions) for stop in stops] == [
        (270, 3, (Video(True), PhotoEvery(seconds=2.5))),
        (34, 0, (PhotoEvery(0),)),
        (90, 0, (Gimbal(-20), Video(False))),
        (10, 0, (Gimbal(-45), Photo())),
    ]


@pytest.mark.parametrize("start", [{"kind": "betweenAdjacentPoints"}, {}])
def test_a_mapping_missions_time_lapse_is_a_trigger(saved, start):
    lapse = group(0, int(bool(start)), action("startTimeLapse", minShootInterval=2), **start)
    stops = nk.read_waypoints(saved(waylines(lapse, group(1, 1, action("stopTimeLapse")))), home=400)
    assert [stop.actions for stop in stops] == [(PhotoEvery(seconds=2),), (PhotoEvery(0),), ()]


@pytest.mark.parametrize(
    ("options", "is_clear"),
    [
        ({}, True),
        ({"flyToWaylineMode": "pointToPoint", "finishAction": "noAction"}, True),
        ({"turn": "coordinateTurn", "damping": 10}, False),
        ({"turn": "coordinateTurn"}, False),
        ({"turn": PASS, "damping": 10}, False),
        ({"turn": "toPointAndStopWithContinuityCurvature"}, False),
        ({"mode": "realTimeFollowSurface"}, False),
        ({"finishAction": "gotoFirstWaypoint"}, False),
    ],
)
def test_only_a_published_path_is_proved(saved, field, options, is_clear):
    report = nk.check(field, saved(waylines(**options), ""), origin=HOME, home=HOME)
    assert (report.verdict == "clear") == is_clear, report.message
    assert report.verdict != "not clear"


def twice(text):
    folder = text[text.index("<Folder>") : text.index("</Document>")]
    return text.replace(folder, folder * 2)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ((twice(waylines()), ""), "2 waylines"),
        (("", template(kind="mapping2d")), "mapping template"),
        ((None, template(height=30)), "differ at waypoint 1"),
        ((waylines(mode="WGS84"),), "differ at waypoint 1"),
        ((None, template(turn=PASS)), "differ at waypoint 2"),
        ((None, template().replace("8.501,47.501", "8.502,47.501")), "differ at waypoint 3"),
        ((None, template(globalRTHHeight=30)), "differ in <globalRTHHeight>"),
        ((None, template(finishAction="autoLand")), "differ in <finishAction>"),
        ((waylines(mode="pressure"),), "executeHeightMode.*'pressure'"),
        ((waylines(turn=""),), "waypoint 2.*no <waypointTurnMode>"),
        ((waylines().replace("index>1<", "index>5<"),), "index is 5"),
        ((waylines().replace("50.5", "50,5"),), "executeHeight.*decimals with a point"),
        ((waylines().replace("50.5", "nan"),), "executeHeight"),
        ((waylines(group(0, 0, action("flyAway"))),), "'flyAway'"),
        ((waylines(group(7, 7, action("takePhoto"))),), "from index 7"),
        ((waylines().replace("<kml", '<!DOCTYPE a [<!ENTITY b "c">]><kml'),), "entities"),
        ((" " * (2**26 + 1),), "unpacks to over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(saved, files, cause):
    with pytest.raises(nk.InputError, match=cause):
        nk.read_mission(saved(*files))


def test_a_shot_without_an_action_has_a_path_but_no_waypoint(saved):
    path = saved(waylines("", group(1, 1, action("panoShot"))))
    assert nk.read_mission(path).size == 3
    with pytest.raises(nk.InputError, match=r"waypoint 2.*panoShot"):
        nk.read_waypoints(path, home=400)
