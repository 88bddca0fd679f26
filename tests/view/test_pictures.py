"""Figures, as data and in a browser."""

import dataclasses
import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import trimesh

import navkit as nk

NASTY = '</script><b onmouseover="x">$a$ & b'
UTM = np.array([500_000.0, 5_200_000, 400])
WALLS = [nk.Box(UTM, UTM + np.array([60, 40, 1])), nk.Box(UTM + np.array([28, 0, 0]), UTM + np.array([32, 30, 20]))]
START, GOAL = UTM + np.array([5, 5, 8]), UTM + np.array([55, 5, 9])
RULES = [
    nk.NoFly(nk.Cylinder(UTM[:2] + 15, 3, 0, 8), above="ground", name=NASTY),
    nk.Zone(nk.Prism(UTM[:2] + np.array([[35, 10], [50, 12], [40, 25]]), -np.inf, np.inf), 3),
    nk.Zone(nk.Sphere(UTM + 20, 3), 0.8),
    nk.Flow((1, 0.5, 0)),
    nk.Tabu(START + 3, START + 6),
]


@pytest.fixture(scope="module")
def volume():
    return nk.build(WALLS, chunk_size=32, water=nk.Water(403))


@pytest.fixture(scope="module")
def route(volume):
    return nk.plan(volume, START, GOAL, nk.Hover(max_climb=None, max_descent=None), rules=RULES, record=True)


@pytest.fixture(scope="module")
def figure(volume, route):
    navigator = nk.Navigator(volume)
    navigator.add_obstacle(nk.Sphere(UTM + 9, 1))
    return nk.show(WALLS, navigator, route, RULES, nk.flow_field(volume, GOAL), title=NASTY)


def world_points(figure, layer):
    traces = [trace for trace in figure.data if trace.legendgroup == layer]
    points = (
        np.concatenate([np.column_stack([each.x, each.y, each.z]) for each in traces]) + figure.layout.meta["origin"]
    )
    return points[~np.isnan(points).any(axis=1)]


def test_every_layer_is_there_to_switch(figure):
    layers = [name for name in nk.LAYERS if name not in ("area", "photos", "cameras", "seen", "missed")]  # of plans
    layers = [name for name in layers if name not in ("free", "chunks", "clusters", "portals", "edges")]
    assert [trace.legendgroup for trace in figure.data if trace.showlegend] == [*layers, "places"]
    hidden = {trace.legendgroup for trace in figure.data if trace.visible == "legendonly"}
    assert hidden == {"forbidden", "margin", "path"}


def test_the_octree_is_drawn_when_it_is_asked_for(volume, route):
    layers = ["free", "chunks", "clusters", "portals", "edges"]
    traces = nk.show(volume, route, layers=layers).data
    assert [trace.legendgroup for trace in traces if trace.showlegend and trace.visible is True] == [*layers, "places"]


@pytest.mark.parametrize(("vehicle", "layer"), [(None, "path"), (nk.Hover(), "trajectory")])
def test_routes_have_their_own_colours(vehicle, layer):
    volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=9)
    routes = [nk.plan(volume, (-8, y, 0), (8, y, 0), vehicle, spare=0) for y in (-6, 0, 6)]
    traces = [trace for trace in nk.show(volume, routes).data if trace.legendgroup == layer and trace.showlegend]
    assert [(trace.name, trace.y[0]) for trace in traces] == [("route 1", -6), ("route 2", 0), ("route 3", 6)]
    assert len({trace.line.color for trace in traces}) == 3


def test_things_are_drawn_where_they_are_in_true_proportions(figure, volume, route):
    assert world_points(figure, "path") == pytest.approx(route.points, abs=1e-4, rel=0)
    corners = volume.occupied_centres()
    drawn = world_points(figure, "occupied")
    assert (drawn.min(axis=0).tolist(), drawn.max(axis=0).tolist()) == (
        (corners.min(axis=0) - 0.25).tolist(),
        (corners.max(axis=0) + 0.25).tolist(),
    )
    scene = figure.layout.scene
    scales = [np.ptp(scene[f"{axis}axis"].range) / scene.aspectratio[axis] for axis in "xyz"]
    assert scales == pytest.approx([scales[0]] * 3)
    assert [scene[f"{axis}axis"].title.text for axis in "xyz"] == ["x - 500000 (m)", "y - 5200000 (m)", "z (m)"]


def test_free_cells_are_free_and_layers_can_be_chosen(volume):
    figure = nk.show(volume, layers="free")
    assert {(trace.legendgroup, trace.visible) for trace in figure.data} == {("free", True)}
    boxes = world_points(figure, "free").reshape(-1, 16, 3)
    assert volume.segment_free(boxes.min(axis=1) + 0.01, boxes.max(axis=1) - 0.01).all()


@pytest.mark.parametrize("axis", range(3))
def test_a_slice_shows_the_voxels_that_it_cuts(volume, route, axis):
    figure = nk.show(volume, route, RULES, **{"xyz"[axis]: UTM[axis] + 15.2})
    (occupied,) = (trace for trace in figure.data if trace.legendgroup == "occupied")
    assert np.array_equal(occupied.z.T, volume.to_array().take(30, axis))
    assert figure.layout.yaxis.scaleanchor == "x"


@pytest.mark.parametrize(
    ("goal", "status"), [(UTM + np.array([30, 9, 9]), "GOAL_OCCUPIED"), (UTM + 50, "OUT_OF_BOUNDS")]
)
def test_a_failure_is_marked_and_explained(volume, goal, status):
    failed = nk.plan(volume, START, goal)
    figure = nk.show(volume, failed)
    assert failed.failed_at == tuple(goal)
    assert world_points(figure, "failure")[0].tolist() == goal.tolist()
    assert f"{status}: The goal" in figure.layout.title.text
    assert figure.layout.scene.zaxis.range[1] > goal[2]


@pytest.mark.parametrize("with_volume", [True, False])
def test_a_far_place_is_pinned_to_the_edge(volume, with_volume):
    figure = nk.show(volume if with_volume else WALLS, nk.plan(volume, START, START + np.array([1e5, 0, 0])))
    assert np.ptp(figure.layout.scene.xaxis.range) < 1.6 * np.ptp(volume.bounds[:, 0])
    assert world_points(figure, "failure")[0, 0] - UTM[0] == pytest.approx(90, abs=5)
    assert figure.data[-1].text[0].startswith("OUT_OF_BOUNDS (99.9")
    assert any(trace.name == "bounds" for trace in figure.data) == with_volume


def test_many_failures_have_no_labels(volume):
    failed = [nk.plan(volume, START, UTM + np.array([30, y, 9])) for y in range(2, 20)]
    assert not any(trace.mode == "text" for trace in nk.show(volume, failed, layers=[]).data)


def test_points_and_waypoints_are_marked(volume):
    figure = nk.show(volume, START, tuple(GOAL), nk.Waypoint(START + 1), layers=[])
    assert world_points(figure, "places")[:3].tolist() == [START.tolist(), GOAL.tolist(), (START + 1).tolist()]


def test_an_empty_layer_and_two_flows_get_one_note_each(volume):
    figure = nk.show(volume, nk.Flow((1, 0, 0)), nk.Flow((0, 2, 0)), layers=["flow", "visited"])
    assert [trace.name for trace in figure.data] == ["flow (up to 2 m/s)"]
    assert "nothing to draw here for: visited." in figure.layout.title.text


@pytest.mark.parametrize(("heights", "is_hidden"), [((20, 21), True), ((0, 1), False)])
def test_a_source_alone_is_see_through_if_it_hides_the_route(route, heights, is_hidden):
    slab = nk.Box(UTM + np.array([-99, -99, heights[0]]), UTM + np.array([99, 99, heights[1]]))
    assert (nk.show(slab, route).data[0].opacity < 1) == is_hidden


def test_a_fault_that_check_found_is_marked(volume):
    fault = nk.check(volume, [START, GOAL])
    assert world_points(nk.show(volume, fault), "failure")[0] == pytest.approx(fault.failed_at, abs=1e-4, rel=0)


def test_a_mission_is_drawn_with_the_parameters_that_it_was_proved_with(tmp_path):
    origin, wide = nk.LatLon(47.5, 8.5, 400), {"WPNAV_RADIUS": 1000}
    yard = nk.build(nk.Box((-90, -90, -1), (90, 90, 0)), voxel_size=2, headroom=60)
    items = [nk.MissionItem(22, 3, alt=25)]
    items += [nk.MissionItem(16, 3, (0, 0, 0, 0), 47.5005, lon, 25) for lon in (8.5, 8.5008)]
    mission = nk.Mission(origin, tuple(items), autopilot="ardupilot", vehicle="copter")

    def length(points):
        return np.nansum(np.linalg.norm(np.diff(points, axis=0), axis=1))

    flown = length(nk.simulate(mission, parameters=wide).positions)
    assert flown < length(nk.simulate(mission).positions) - 2
    exported = dataclasses.replace(mission, conditions={"home": origin, "parameters": wide})
    for given in ([mission, nk.check(yard, mission, origin=origin, parameters=wide)], exported):
        drawn = world_points(nk.show(yard, given, origin=origin), "mission")
        assert length(drawn) == pytest.approx(flown, abs=0.5)


def test_a_mission_is_drawn_from_the_home_that_was_checked(tmp_path):
    origin = nk.LatLon(47.5, 8.5, 400)
    yard = nk.build(nk.Box((-30, -30, -1), (30, 30, 0)))
    route = nk.plan(yard, (-20, 0, 0), (20, 5, 8), nk.Hover(), snap=2)
    mission = nk.export(route, tmp_path / "a.plan", origin)
    drawn = world_points(nk.show(yard, tmp_path / "a.plan", origin=origin), "mission")
    assert drawn[[0, -1]] == pytest.approx(route.points[[0, -1]], abs=0.3)
    raised = nk.check(yard, mission, origin=origin, home=3)
    assert world_points(nk.show(yard, mission, raised, origin=origin), "mission")[-1, 2] == pytest.approx(11, abs=0.03)
    with pytest.raises(nk.InputError, match="showing a mission needs origin="):
        nk.show(yard, mission)
    with pytest.raises(nk.InputError, match="with the volume"):
        nk.show(mission)


def test_a_large_world_is_coarser_and_says_so_but_a_region_is_not(tmp_path):
    city = nk.scenes.city(1024)
    volume = nk.build(city.mesh, bounds=city.bounds)
    figure = nk.show(volume, city.mesh, nk.plan(volume, *city.queries[0], nk.Hover(), record=True))
    nk.save_html(figure, tmp_path / "city.html")
    assert "drawn coarser" in figure.layout.title.text
    assert (tmp_path / "city.html").stat().st_size < 20e6
    part = nk.show(volume, region=nk.Box((100, 100, 0), (200, 200, 128)), layers=["occupied"])
    assert "coarser" not in part.layout.title.text
    assert (world_points(part, "occupied") % 1 == 0.5).any()


@pytest.mark.parametrize(
    "source",
    [
        trimesh.creation.icosphere(2, 3),
        np.random.default_rng(0).uniform(-3, 3, (500, 3)),
        nk.Terrain(np.where(np.eye(13), np.nan, np.arange(-3, 3.5, 0.5)), (-3.25, -3.25), 0.5),
        nk.Voxels(np.ones((2, 2, 2)), (-3, -3, -3), 3),
        nk.Sphere((0, 0, 0), 3),
    ],
    ids=lambda source: type(source).__name__,
)
def test_a_source_is_shown_by_itself(source):
    points = world_points(nk.show(source), "source")
    assert np.ravel([points.min(axis=0), points.max(axis=0)]) == pytest.approx([-3] * 3 + [3] * 3, abs=0.1)


def test_a_large_mesh_is_thinned():
    figure = nk.show(trimesh.creation.icosphere(7, 3))
    assert 10_000 < len(figure.data[0].i) <= 120_000
    assert np.linalg.norm(world_points(figure, "source"), axis=1) == pytest.approx(3, abs=1e-3)
    assert "thinned" in figure.layout.title.text


@pytest.mark.parametrize("is_rule", [True, False])
def test_many_spheres_get_fewer_corners(is_rule):
    spheres = [nk.Sphere((x, 0, 0), 0.4) for x in range(500)]
    figure = nk.show([nk.NoFly(each) for each in spheres] if is_rule else spheres)
    assert len(figure.data[0].i) <= 120_000
    assert "12 corners" in figure.layout.title.text


@pytest.mark.filterwarnings("ignore:.*too sparse")
def test_loose_triangles_and_their_volume_fit_a_file(tmp_path):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 100, (119_000, 1, 3)) + random.uniform(0, 0.3, (119_000, 3, 3))
    mesh = nk.Mesh(corners.reshape(-1, 3), np.arange(357_000).reshape(-1, 3))
    figure = nk.show(nk.build(corners[:19_900, 0], hierarchy=False), mesh)
    nk.save_html(figure, tmp_path / "leaves.html")
    assert len(figure.data[0].x) <= 120_000
    assert (tmp_path / "leaves.html").stat().st_size < 20e6


@pytest.mark.parametrize(
    "source", [nk.Terrain(np.ones((600, 600)), (0, 0), 1), nk.Voxels(np.indices((200, 200, 2)).sum(axis=0) % 2)]
)
def test_a_region_brings_back_a_sources_detail(source):
    assert "thinned" in nk.show(source).layout.title.text
    part = nk.show(source, region=((101, 101, 0), (121, 121, 2)))
    assert "thinned" not in part.layout.title.text
    xs = np.unique(world_points(part, "source")[:, 0])
    assert (set(np.diff(xs)), 100 <= xs[0] <= 101, 121 <= xs[-1] <= 122) == ({1}, True, True)
    assert not nk.show(source, region=((-9, -9, -9), (-5, -5, -5))).data


def test_a_profile_has_a_title_and_names_a_failure(volume):
    wall = nk.NoFly(nk.Box(UTM + np.array([40, -99, -99]), UTM + np.array([42, 99, 99])))
    failed = nk.plan(volume, START, GOAL, rules=wall, partial=True)
    assert nk.show_profile(volume, failed).layout.title.text.startswith(failed.status.name)
    text = nk.show_profile(volume, failed, title=NASTY).layout.title.text
    assert text.startswith("&lt;/script&gt;")
    assert failed.status.name in text


def test_the_profile_shows_values_and_limits(volume, route):
    figure = nk.show_profile(volume, route, [*RULES, nk.HeightBand(2, 30)])
    curves = {trace.name: np.array(trace.y) for trace in figure.data}
    assert curves["over ground (m)"][0] == pytest.approx(6.5, abs=1e-3)
    assert 0.5 <= curves["clearance (m)"].min() < 2
    assert 5 < curves["speed in flow (m/s)"].max() <= 10 + 1e-9
    assert [shape.y0 for shape in figure.layout.shapes] == [2, 30, 0.5, 10, 4]


@pytest.mark.parametrize(
    "vehicle",
    [None, nk.FixedWing(airspeed=5, turn_radius=4), nk.Walker(height=3, max_step=1.5), nk.Hybrid(air=nk.Hover())],
    ids=lambda vehicle: type(vehicle).__name__,
)
def test_every_vehicle_has_a_picture_and_a_profile(vehicle):
    volume, z = nk.build(nk.Box((0, 0, 0), (40, 40, 1))), 1.5 if isinstance(vehicle, nk.Walker) else 6
    route = nk.plan(volume, (9, 9, z), (30, 25, z), vehicle)
    assert world_points(nk.show(volume, route), "places")[:2].tolist() == [[9, 9, z], [30, 25, z]]
    assert nk.show_profile(volume, route).data[-1].x[-1] == pytest.approx(route.length, rel=0.02)


def test_users_text_stays_text(volume):
    failed = nk.plan(volume, START, UTM + np.array([15, 15, 6]), rules=RULES[0])
    assert NASTY[:9] in failed.message
    for text in (failed._repr_html_(), nk.show(volume, failed).layout.title.text):
        assert "&lt;/script&gt;" in text
        assert "<b on" not in text
        assert "$a$" not in text


def test_reprs_are_short_and_useful(volume, route):
    for thing, fact in [(volume, "0.5"), (route, "SUCCESS"), (route.trajectory, f"{route.trajectory.duration:.2f} s")]:
        assert fact in repr(thing)
        assert fact in thing._repr_html_()
        assert len(repr(thing)) < 120


def test_slips_are_named(volume, figure, tmp_path):
    for slip, words in [
        (nk.show, "something that has a place"),
        (lambda: nk.show(volume, nk.Hover()), "show takes .* not the Hover"),
        (lambda: nk.show(volume, nk.build(WALLS[1])), "one volume"),
        (lambda: nk.show(volume, layers=["voxels"]), "each of layers must be one of"),
        (lambda: nk.show(volume, z=3), "z=3 is outside the volume"),
        (lambda: nk.show(volume, x=UTM[0], z=405), "one of x, y and z"),
        (lambda: nk.show_profile(volume, nk.plan(volume, START, UTM)), "no points"),
        (lambda: nk.save_html(figure, tmp_path / "site.obj"), "ends in .html"),
    ]:
        with pytest.raises(nk.InputError, match=words):
            slip()


def test_a_kernel_without_nbformat_draws_the_figure():
    program = """
import sys; sys.modules["nbformat"] = None
import IPython.display, navkit as nk
IPython.display.display = lambda bundle, raw: print(*bundle)
nk.show(nk.Sphere((0, 0, 0), 1))._ipython_display_()
"""
    environment = os.environ | {"PLOTLY_RENDERER": "vscode"}
    printed = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True).stdout
    assert b"application/vnd.plotly" in printed


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with playwright.sync_playwright() as driver:
        try:
            flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
            browser = driver.chromium.launch(executable_path=program, args=flags)
        except playwright.Error:
            pytest.skip("no browser: put chromium on the PATH, or run `playwright install chromium`")
        yield browser.new_context(offline=True, viewport={"width": 900, "height": 650}).new_page()
        browser.close()


@pytest.mark.unsanitized
def test_a_browser_draws_the_file_offline_and_switches_a_layer(figure, page, tmp_path):
    from PIL import Image

    def orange_pixels():
        """Of the scene, without the legend."""
        shot = page.screenshot(clip={"x": 0, "y": 90, "width": 600, "height": 500}, timeout=90_000)
        red, green, blue = np.array(Image.open(io.BytesIO(shot)).convert("RGB"), int).transpose(2, 0, 1)
        assert (blue < 235).mean() > 0.05
        return ((red > blue + 30) & (green > blue + 12)).sum()

    complaints, requests = [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    nk.save_html(figure, file := tmp_path / "scene.html")
    page.goto(file.as_uri(), timeout=90_000)
    page.wait_for_selector(".gl-container canvas, #scene canvas")
    before = orange_pixels()
    page.locator(".legend .traces", has_text="margin of 0.5 m").locator(".legendtoggle").click()
    page.wait_for_function(
        "document.getElementById('navkit').data.find(t => t.legendgroup == 'margin').visible === true"
    )
    assert orange_pixels() > before + 3000
    assert page.locator(".gtitle").text_content().startswith(NASTY)
    assert (complaints, [url for url in requests if url.startswith("http")]) == ([], [])
