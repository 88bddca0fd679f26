"""Litchi's CSV, as waypoints and as a mission."""

import pytest
from support.waypoint_samples import LITCHI

import navkit as nk
from navkit import Gimbal, Photo, PhotoEvery, Video

HEADER = (
    "latitude,longitude,altitude(m),heading(deg),gimbalmode,gimbalpitchangle,"
    + "".join(f"actiontype{k},actionparam{k}," for k in (1, 2, 3))
    + "altitudemode,poi_latitude,poi_longitude,poi_altitude(m),poi_altitudemode,photo_timeinterval,photo_distinterval"
)


def read(folder, *rows, header=HEADER):
    (folder / "a.csv").write_text("\n".join([header, *(f"47.5,8.5,30,90,{row}" for row in rows)]))
    return nk.read_waypoints(folder / "a.csv", home=400)


def test_actions_waits_turns_targets_and_triggers_are_read(tmp_path):
    stops = read(
        tmp_path,
        "2,-60,0,1500,1,0,2,0,0,0,0,0,0,-1,20",
        "2,-60,-1,0,-1,0,-1,0,0,0,0,0,0,-1,20",
        "0,0,3,0,4,-90,5,-10,0,0,0,0,0,-1,-1",
        "1,0,1,0,-1,0,-1,0,0,47.6,8.6,5,0,-1,-1",
    )
    assert [(stop.heading_deg, stop.hold, stop.actions) for stop in stops] == [
        (90, 1.5, (Gimbal(-60), Photo(), Video(True), PhotoEvery(20))),
        (90, 0, ()),
        (90, 0, (Video(False),)),
        (270, 0, (Gimbal(-10), PhotoEvery(0))),
        (None, 0, (Photo(),)),
    ]
    assert stops[-1].look_at == nk.LatLon(47.6, 8.6, 405)


def test_what_has_no_action_is_not_lost_in_silence(tmp_path):
    with pytest.raises(nk.InputError, match=r"line 2.*actiontype1"):
        read(tmp_path, "0,0,9,0,-1,0,-1,0,0,0,0,0,0,-1,-1")
    for intervals, header, remedy in ("2,20", HEADER, "set one"), ("-1,20", HEADER.replace("(m)", "(ft)"), "in metres"):
        with pytest.raises(nk.InputError, match=f"line 2.*{remedy}"):
            read(tmp_path, f"0,0,-1,0,-1,0,-1,0,0,0,0,0,0,{intervals}", header=header)
        assert nk.read_mission(tmp_path / "a.csv").size == 1  # its path is known all the same
    assert read(tmp_path, "0,0,-1,0,-1,0,-1,0,0,0,0,0,0,2,-1")[0].actions == (PhotoEvery(seconds=2),)


def test_a_mission_is_proved_only_on_straight_legs_above_the_take_off(tmp_path):
    field, home = nk.build(nk.Box((-40, -40, -2), (120, 160, 0)), voxel_size=2, headroom=130), nk.LatLon(47.5, 8.5, 400)

    def verdict(text):
        (tmp_path / "a.csv").write_text(text)
        return nk.check(field, tmp_path / "a.csv", origin=home, home=home).verdict

    assert verdict(LITCHI) == "clear"
    assert "holds for RTH" in nk.check(field, tmp_path / "a.csv", origin=home, home=home).message
    unknown = verdict(LITCHI.replace("90,0.2,1", "90,15,1")), verdict(LITCHI.replace("-10,0,0", "-10,1,0"))
    assert {"clear", "not clear"}.isdisjoint(unknown)
    with pytest.raises(nk.InputError, match="lacks Litchi's columns"):
        verdict("lat,lon,alt\n47.5,8.5,30\n47.5,8.501,30\n")


def test_a_mission_in_feet_is_converted(tmp_path):
    (tmp_path / "a.csv").write_text(LITCHI.replace("(m)", "(ft)"))
    items = nk.read_mission(tmp_path / "a.csv").items
    assert [item.alt for item in items if item.command == 16] == pytest.approx([9.2964, 12.192, 12.192])
    assert [item.params[1] for item in items if item.command == 178] == [7.5, -2]


def test_a_real_mission_keeps_its_heights_above_the_ground(shared_data):
    items = nk.read_mission(shared_data / "missions" / "litchi.csv").items
    assert [(item.frame, item.alt) for item in items if item.command == 16] == [(10, 100)] * 52


def test_a_turn_takes_the_camera_off_its_point_of_interest(tmp_path):
    (stop,) = read(tmp_path, "1,0,4,180,1,0,-1,0,0,47.6,8.6,5,0,-1,-1")
    assert (stop.heading_deg, stop.look_at, stop.actions) == (180, None, (Photo(),))


@pytest.mark.parametrize(("old", "new"), [("_", " "), ("mode", " Mode"), ("(", "\uff08"), ("(", " (")])
def test_headings_may_be_spelled_in_other_ways(tmp_path, old, new):
    (tmp_path / "a.csv").write_text(LITCHI)
    (tmp_path / "b.csv").write_text(LITCHI.replace(old, new), encoding="utf-8")
    first, second = (repr(nk.read_waypoints(tmp_path / name, home=0)) for name in ("a.csv", "b.csv"))
    assert first == second
