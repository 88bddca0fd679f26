"""WPML and Litchi files, as other parsers read them, and as navkit reads them back."""

import zipfile
from xml.etree import ElementTree

import numpy as np
import pyproj
import pytest

import navkit as nk
from navkit import Gimbal, Photo, PhotoEvery, Video, Waypoint

ORIGIN = nk.LatLon(47.5, 8.5, 400)
PLACES = [
    Waypoint((20, 20, 30), 45, actions=[Video(), Photo(), Video(False)]),
    Waypoint((60, 20, 35), 90, hold=40.5, actions=[Gimbal(-60), Photo(), Gimbal(-30), Photo()]),
    Waypoint((100, 20, 30), 200, actions=[Photo()]),
    Waypoint((100, 60, 30), 270, actions=[PhotoEvery(7.5)]),
    Waypoint((60, 60, 30), 270, actions=[PhotoEvery(seconds=2)]),
    Waypoint((20, 60, 30), 270, actions=[PhotoEvery(0)]),
]
FILES = {"a.kmz": {"model": "M3E"}, "fly.kmz": {"model": "Mini 4 Pro"}, "a.csv": {"format": "litchi"}}


@pytest.fixture(scope="module")
def field():
    return nk.build(nk.Box((-40, -40, -2), (160, 120, 0)), voxel_size=2, headroom=130)


@pytest.fixture
def written(field, tmp_path):
    def write(name, places=PLACES, **options):
        route = nk.plan(field, places[0], places[-1], nk.Hover(), via=places[1:-1])
        return tmp_path / name, nk.export(route, tmp_path / name, ORIGIN, home=0, **FILES.get(name, {}) | options)

    return write


def document(path, name):
    with zipfile.ZipFile(path) as archive:
        return ElementTree.fromstring(archive.read(f"wpmz/{name}"))


def values(root, tag):
    return [element.text for element in root.iterfind(f".//{{*}}{tag}")]


def orders(element, path=""):
    """Yields each element's path, with the names of its children in order. An action's parameters go by its name."""
    names = list(dict.fromkeys(child.tag.rpartition("}")[2] for child in element))
    yield path, names
    for child in element:
        name = child.tag.rpartition("}")[2]
        kind = element.findtext("{*}actionActuatorFunc") if name == "actionActuatorFuncParam" else ""
        yield from orders(child, f"{path}/{name}{kind}")


@pytest.mark.parametrize("name", ["template.kml", "waylines.wpml"])
def test_a_file_has_the_elements_of_djis_sample_in_their_order(written, shared_data, name):
    ours = {}
    for path, names in orders(document(written("a.kmz")[0], name)):
        ours[path] = max(ours.get(path, []), names, key=len)
    theirs = list(orders(document(shared_data / "missions" / "dji_mavic3e.kmz", name)))
    unused = ("focus", "zoom", "customDirName")
    for path, names in theirs:
        if not any(f"Param{action}" in path for action in unused):
            assert [each for each in ours[path] if each in names] == names, path


@pytest.mark.parametrize("name", FILES)
def test_a_round_trip_keeps_the_flight_and_the_camera(written, field, name):
    places = PLACES[:3] if name == "fly.kmz" else PLACES
    path, mission = written(name, places)
    back = nk.read_waypoints(path, home=None if name == "a.kmz" else 400)
    assert [(each.hold, each.actions) for each in back] == [(each.hold, each.actions) for each in places]
    assert [each.heading_deg for each in back] == pytest.approx([each.heading_deg for each in places], abs=0.1)
    east, north, up = np.array([each.place for each in places]).T
    lon, lat = pyproj.Proj(proj="aeqd", lat_0=47.5, lon_0=8.5, ellps="WGS84")(east, north, inverse=True)
    found = np.array([(each.place.lat, each.place.lon, each.place.alt) for each in back])
    assert found == pytest.approx(np.column_stack([lat, lon, up + 400]), abs=2e-7, rel=0)
    read = nk.read_mission(path, home=mission.home)
    if name != "a.csv":  # which holds neither
        assert (read.failsafe, read.items[-1].command == 20) == (mission.failsafe, mission.items[-1].command == 20)
        assert nk.simulate(read).times[-1] == pytest.approx(mission.duration, abs=2 * len(places))  # for the turns
    assert nk.check(field, read, origin=ORIGIN).verdict == "clear"
    first = path.read_bytes()
    assert written(name, places)[0].read_bytes() == first


def test_pilots_file_holds_the_aircraft_home_and_the_return(written):
    path, mission = written("a.kmz", return_height=55, failsafe="land", model="M30T")
    read = nk.read_mission(path)
    assert (read.aircraft.name, read.return_height, read.failsafe) == ("M30T", 55, "land")
    assert (read.home.lat, read.home.lon, read.home.alt) == pytest.approx((mission.home.lat, mission.home.lon, 400))
    edited, flown = document(path, "template.kml"), document(path, "waylines.wpml")
    for tag in "globalRTHHeight", "coordinates", "waypointSpeed", "actionActuatorFunc", "aircraftHeading":
        assert values(edited, tag) == values(flown, tag) != []
    assert values(edited, "height") == values(flown, "executeHeight") == ["30", "35", "30", "30", "30", "30"]
    assert float(values(flown, "distance")[0]) == pytest.approx(2 * np.hypot(40, 5) + 120, abs=0.02)
    assert values(flown, "actionGroupId") == [str(number) for number in range(len(values(flown, "actionGroupId")))]


def test_a_mission_that_continues_without_its_link_ends_as_it_was_proved(written):
    path, _ = written("a.kmz", failsafe="continue")
    flown = document(path, "waylines.wpml")
    assert values(flown, "finishAction") + values(flown, "executeRCLostAction") == ["noAction", "hover"]
    assert nk.read_mission(path).failsafe == "continue"


def test_an_m30t_is_told_which_lenses_to_store(written):
    edited = document(written("a.kmz", model="M30T")[0], "template.kml")
    shots = [name for name in values(edited, "actionActuatorFunc") if name.endswith(("Photo", "Record"))]
    assert values(edited, "payloadLensIndex") + values(edited, "imageFormat") == ["wide,ir"] * (len(shots) + 1)


def test_absolute_heights_are_ellipsoidal_in_the_waylines(written):
    path, _ = written("a.kmz", altitude="amsl")
    edited, flown = document(path, "template.kml"), document(path, "waylines.wpml")
    assert values(flown, "executeHeightMode") + values(edited, "heightMode") == ["WGS84", "EGM96"]
    assert float(values(edited, "height")[0]) == pytest.approx(430)
    assert float(values(flown, "executeHeight")[0]) == pytest.approx(430 + nk.geoid_height(47.5, 8.5), abs=0.01)
    assert nk.read_waypoints(path)[0].place.alt == pytest.approx(430)


def test_dji_flys_file_has_that_apps_form(written):
    path, _ = written("fly.kmz", PLACES[:3])
    edited, flown = document(path, "template.kml"), document(path, "waylines.wpml")
    assert [child.tag.rpartition("}")[2] for child in edited[0]] == [
        "author",
        "createTime",
        "updateTime",
        "missionConfig",
    ]
    assert flown[0][0].tag == "{http://www.uav.com/wpmz/1.0.2}missionConfig"
    assert values(flown, "droneEnumValue") + values(flown, "payloadInfo") + values(flown, "globalRTHHeight") == ["68"]


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
def test_litchi_wp_reads_every_row(written):
    library = pytest.importorskip("litchi_wp.waypoint")
    rows = [library.Waypoint.from_line(line) for line in written("a.csv")[0].read_text().splitlines()[1:]]
    assert [(row.altitude.value, row.altitude.mode.value) for row in rows] == [(each.place[2], 0) for each in PLACES]
    assert [row.heading for row in rows] == pytest.approx([each.heading_deg for each in PLACES], abs=0.1)
    actions = [(each.type.value, each.param) for each in rows[1].actions if each.type.value not in (-1, 4)]
    assert actions == [(0, 32_000), (0, 8500), (5, -60), (1, 0), (5, -30), (1, 0)]
    triggers = [(row.photo.distance_interval, row.photo.time_interval) for row in rows[2:]]
    assert triggers == [(-1, -1), (7.5, -1), (-1, 2), (-1, -1)]


@pytest.mark.parametrize("name", ["a.kmz", "a.csv"])
def test_a_trigger_that_ends_where_it_starts_still_takes_its_photo(written, name):
    path, _ = written(name, [Waypoint((20, 20, 30)), Waypoint((60, 20, 30), actions=PhotoEvery(5))])
    assert [action for each in nk.read_waypoints(path, home=400) for action in each.actions] == [Photo()]


def test_litchi_faces_along_a_lane_from_end_to_end(written):
    lane = [Waypoint((20, 60, 30), actions=PhotoEvery(5)), Waypoint((100, 60, 30), actions=PhotoEvery(0))]
    path, _ = written("a.csv", [Waypoint((20, 20, 30)), *lane, Waypoint((100, 20, 30))])
    assert np.loadtxt(path, delimiter=",", skiprows=1)[1:3, 3] == pytest.approx(90, abs=0.1)


@pytest.mark.parametrize(
    ("name", "actions", "options", "cause"),
    [
        ("a.csv", [Photo()] * 16, {}, "Litchi holds 15"),
        ("a.csv", [], {"altitude": "amsl"}, "above the take-off|relative"),
        ("fly.kmz", [PhotoEvery(seconds=2)], {}, "DJI Fly"),
        ("a.kmz", [Gimbal(60)], {}, "-90 to 35"),
        ("b.csv", [], {"model": "Air 3"}, "format='litchi'"),
        ("b.csv", [], {"autopilot": "DJI"}, "format='litchi'"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(written, tmp_path, name, actions, options, cause):
    with pytest.raises(nk.InputError, match=cause):
        written(name, [Waypoint((20, 20, 30), actions=actions), Waypoint((60, 20, 30))], **options)
    assert not list(tmp_path.iterdir())
