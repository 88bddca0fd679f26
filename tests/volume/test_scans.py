"""A cloud that was seen from above is solid below, and any other stays as its points are."""

import warnings

import numpy as np
import pytest
import trimesh
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import KDTree
from support.worlds import box_triangles, cells_of, quad

import navkit as nk

pytestmark = pytest.mark.filterwarnings("ignore:.*too sparse")
HOUSE, POND = ((20, 20), (40, 35)), ((50, 10), (75, 40))


def within(xy, box, margin=0):
    return ((np.add(box[0], margin) < xy[..., :2]) & (xy[..., :2] < np.subtract(box[1], margin))).all(axis=-1)


def village(spacing=0.5, seed=0):
    """Ground that rises to the east, a flat roof at 15 m, a pond without returns, and a tree that hangs over it."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, (100, 60), (int(6000 / spacing**2), 2))
    xy = xy[~within(xy, POND)]
    is_roof = within(xy, HOUSE)
    crown = rng.uniform((46, 21, 14), (54, 29, 20), (int(200 / spacing**2), 3))
    points = np.vstack([np.column_stack([xy, np.where(is_roof, 15, xy[:, 0] / 20)]), crown])
    return points, np.concatenate([np.where(is_roof, 6, 2), np.ones(len(crown), int)])


def sampled(triangles, count, seed=0):
    mesh = trimesh.Trimesh(np.reshape(triangles, (-1, 3)), np.arange(np.size(triangles) // 3).reshape(-1, 3))
    return trimesh.sample.sample_surface(mesh, count, seed=seed)[0] + np.random.default_rng(seed).normal(
        0, 0.005, (count, 3)
    )


def is_solid_below(points, **options):
    """Whether all is blocked under it, or round it, where there is no point."""
    low, high = points.min(axis=0), points.max(axis=0)
    size = (high - low).max() / 40
    volume = nk.build(nk.Points(points, **options), voxel_size=size, radius_tiers=0, padding=8 * size, hierarchy=False)
    answers = volume.is_free([(*points[0, :2], low[2] - 6 * size), (*volume.anchor[:2], high[2])])
    assert answers[0] == answers[1]
    return not answers[0]


@pytest.mark.parametrize(("spacing", "voxel"), [(0.3, 0.2), (0.3, 2), (1, 0.25), (1, 0.5), (2, 0.3)])
@pytest.mark.parametrize("is_classed", [False, True])
def test_all_under_roofs_crowns_ground_and_water_is_blocked(spacing, voxel, is_classed):
    points, classes = village(spacing)
    with warnings.catch_warnings(action="error"):
        volume = nk.build(nk.Points(points, classes=classes if is_classed else None), voxel_size=voxel, radius_tiers=0)
    xy = np.random.default_rng(1).uniform(3, (97, 57), (20_000, 2))
    tops = np.where(within(xy, HOUSE, spacing), 15, xy[:, 0] / 20)
    assert not volume.is_free(np.column_stack([xy, tops - spacing / 10])).any()
    assert not volume.is_free(points - (0, 0, 0.01)).any()
    assert volume.is_free(np.column_stack([xy, np.full(len(xy), 23)])).all()
    assert volume.is_free([(10, 50, 3), (90, 30, 7)]).all()


def test_a_tree_beside_a_pond_does_not_fill_it_where_the_classes_tell_it_from_a_roof():
    points, classes = village()
    assert nk.build(nk.Points(points, classes=classes)).segment_free((57, 25, 5.5), (73, 25, 5.5))


def test_a_patch_of_roof_without_returns_is_closed_at_the_roof():
    points, classes = village()
    is_kept = ~within(points, HOUSE, 3)
    for own in (None, classes[is_kept]):
        assert not nk.build(nk.Points(points[is_kept], classes=own)).is_free((30, 27, 14.9), 0)


@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_beyond_the_outline_is_unknown_and_a_river_across_it_is_not(degrees):
    xy = np.random.default_rng(0).uniform(0, 200, (40_000, 2))
    xy = xy[~within(xy, ((110, 110), (201, 201))) & ~within(xy, ((30, -1), (60, 201)))]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    volume = nk.build(np.column_stack([xy, 0 * xy[:, 0]]) @ turn, voxel_size=1, padding=30)
    assert volume.is_free(np.array([(45, 100, 3), (45, 190, 3), (100, 190, 3)]) @ turn).all()
    assert not volume.is_free(np.array([(170, 170, 40), (140, 190, 40), (-10, 100, 40)]) @ turn).any()
    assert np.isnan(volume.ground(np.array([170, 170, 0]) @ turn))
    assert "beyond a scan's outline" in nk.plan(volume, (0, 0, 5), np.array([170, 170, 40]) @ turn).message


def test_tiles_join_and_a_terrain_stands_in_beyond_them():
    points, _ = village()
    tiles = [points[points[:, 0] < 85], points[points[:, 0] >= 85]]
    assert nk.build(tiles).segment_free((80, 50, 7), (95, 50, 7))
    volume = nk.build([*tiles, nk.Terrain(np.zeros((20, 6)), cell_size=10)])
    assert volume.segment_free((80, 50, 7), (190, 50, 7))


def test_a_stray_point_far_away_changes_nothing_near_by():
    points, _ = village()
    volume = nk.build(np.vstack([points, (9e4, -7e4, 0)]), bounds=((0, 0, -2), (100, 60, 40)))
    assert volume.is_free([(30, 27, 10), (30, 27, 17), (10, 50, 3)]).tolist() == [False, True, True]


def soundings(kind):
    rng = np.random.default_rng(0)
    xy = {
        "grid": cells_of((30, 30)).reshape(-1, 2) * 5.0,
        "scattered": rng.uniform(0, 145, (900, 2)),
        "lines": cells_of((290, 8)).reshape(-1, 2) * (0.5, 20.0),
    }[kind]
    return np.column_stack([xy, -20 + 4 * np.sin(xy[:, 0] / 17) + 3 * np.cos(xy[:, 1] / 13)])


@pytest.mark.parametrize("kind", ["grid", "scattered", "lines"])
@pytest.mark.parametrize("form", [nk.Points, nk.Terrain.from_points])
def test_the_bed_between_soundings_is_blocked_and_the_water_is_free(kind, form):
    points = soundings(kind)
    volume = nk.build(form(points), water=nk.Water())
    xy = np.random.default_rng(1).uniform(12, 130, (5000, 2))
    bed = LinearNDInterpolator(points[:, :2], points[:, 2])(xy)
    assert not volume.is_free(np.column_stack([xy, bed])).any()
    shoals = [points[near, 2].max() for near in KDTree(points[:, :2]).query_ball_point(xy[:500], 30)]
    assert volume.is_free(np.column_stack([xy[:500], np.add(shoals, 1.1)])).all()


def test_soundings_on_a_grid_become_that_grid():
    points = soundings("grid")
    terrain = nk.Terrain.from_points(points)
    assert terrain.heights.tolist() == points[:, 2].reshape(30, 30).tolist()
    assert terrain.origin.tolist() == [-2.5, -2.5]
    with pytest.raises(nk.InputError, match="covers no area"):
        nk.Terrain.from_points(points[:30])
    with pytest.raises(nk.InputError, match="too small"):
        nk.Terrain.from_points(points, 1e-4)


def tube(radius, length):
    return trimesh.creation.cylinder(radius, segment=((0, 0, 0), (length, length / 3, 1))).triangles


NOT_FROM_ABOVE = {
    "room": box_triangles((0, 0, 0), (12, 8, 3)),
    "hall": box_triangles((0, 0, 0), (80, 50, 6)),
    "furnished rooms": np.vstack(
        [box_triangles((x, y, 0), (x + 5, y + 4, 2.8)) for x in (0, 5, 10) for y in (0, 4)]
        + [box_triangles((x + 1, y + 1, 0), (x + 3, y + 2, 0.8)) for x in (0, 5, 10) for y in (0, 4)]
    ),
    "two storeys": np.vstack([box_triangles((0, 0, z), (15, 10, z + 3)) for z in (0, 3)]),
    "tunnel": tube(3, 60),
    "pipe": tube(0.3, 20),
    "ball": trimesh.creation.icosphere(radius=2).triangles,
    "column with no foot": np.delete(box_triangles((0, 0, 0), (2, 2, 5)), [8, 9], axis=0),
    "wall": quad((0, 0, 0), (20, 7, 0), (0, 0, 9)),
}


@pytest.mark.parametrize("count", [20_000, 200_000])
@pytest.mark.parametrize("name", NOT_FROM_ABOVE)
def test_interiors_and_objects_stay_surfaces(name, count):
    assert not is_solid_below(sampled(NOT_FROM_ABOVE[name], count))


def wood(ground_share, crowns, has_trunks):
    rng = np.random.default_rng(0)
    points = rng.uniform((0, 0, crowns[0]), (80, 80, crowns[1]), (60_000, 3))
    points[rng.random(len(points)) < ground_share, 2] = 0
    trunks = np.repeat(rng.uniform(0, 80, (150 * has_trunks, 2)), 30, axis=0)
    return np.vstack([points, np.column_stack([trunks, rng.uniform(0, crowns[0], len(trunks))])])


FROM_ABOVE = {
    "closed wood": wood(0.3, (18, 20), False),
    "wood with trunks": wood(0.3, (12, 20), True),
    "jungle": wood(0.02, (3, 30), True),
    "yard with walls": sampled(box_triangles((0, 0, 0), (30, 20, 8))[:-2], 50_000),
    "statue on a square": sampled(
        [*quad((0, 0, 0), (20, 0, 0), (0, 20, 0)), *box_triangles((9, 9, 0), (11, 11, 6))], 9000
    ),
    "island with a sea wall": sampled(np.delete(box_triangles((0, 0, 0), (100, 90, 7)), [8, 9], axis=0), 200_000),
    "steep face": sampled(quad((0, 0, 0), (50, 0, 0), (0, 30, 60)), 20_000),
    "few soundings": soundings("grid").reshape(30, 30, 3)[:7, :7].reshape(-1, 3),
    "long strip": sampled(quad((0, 0, 0), (3000, 3000, 50), (-20, 20, 0)), 300_000),
}


@pytest.mark.parametrize("name", FROM_ABOVE)
def test_where_there_is_ground_it_is_solid(name):
    assert is_solid_below(FROM_ABOVE[name])
    assert not is_solid_below(FROM_ABOVE[name], fill="none")


def test_a_failure_under_the_scan_does_not_advise_opening_it():
    points, classes = village()
    ends = (30, 27, 6), (10, 50, 5)
    volume = nk.build(nk.Points(points, classes=classes))
    for mapped in volume, nk.build(nk.Points(points)):
        for message in nk.plan(mapped, *ends).message, nk.check(mapped, ends[::-1]).message:
            assert "keep to open sky" in message
            assert "fill" not in message
    assert "start (30, 27, 6.333) is" in nk.plan(volume, (30, 27, 19 / 3), ends[1]).message
    assert "start (30, 27.00125, 6) is" in nk.plan(volume, (30, 27.00125, 6), ends[1]).message
    assert "AboveGround" not in nk.plan(volume, *ends).message
    assert "AboveGround" in nk.plan(volume, (90, 30, 0), ends[1]).message
    assert nk.plan(nk.build(nk.Points(points, "none")), *ends).ok


def test_noise_blocks_its_voxel_and_fills_and_stretches_nothing():
    points, classes = village()
    noise = np.array([(10, 50, 25), (10, 10, 900), (90, 30, -300), (-500, 0, 0)])
    plain, noisy = (
        nk.build(cloud)
        for cloud in (
            nk.Points(points, classes=classes),
            nk.Points(np.vstack([points, noise]), classes=[*classes, 7, 18, 7, 18]),
        )
    )
    assert noisy.bounds.tolist() == plain.bounds.tolist()
    assert (noisy.to_array() != plain.to_array()).sum() == 1
    assert not noisy.is_free(noise[0], 0)
    assert noisy.ground((90, 30)) == pytest.approx(4.5, abs=0.1)


def test_a_scan_as_an_obstacle_blocks_nothing_beyond_itself():
    with nk.Navigator(nk.build(nk.Box((0, 0, -1), (200, 60, 0)))) as navigator:
        navigator.add_obstacle(village()[0])
        navigator.update()
        assert navigator.volume.is_free([(30, 27, 10), (150, 30, 3)]).tolist() == [False, True]


def test_the_order_of_points_and_the_size_of_chunks_change_nothing():
    points, _ = village()
    volumes = [nk.build(points), nk.build(points[::-1]), nk.build(points, chunk_size=8)]
    assert volumes[0].digest == volumes[1].digest
    assert np.array_equal(volumes[0].to_array(radius=0.5), volumes[2].to_array(radius=0.5))


@pytest.mark.parametrize(
    ("name", "crs", "unit"), [("delft/delft_ahn3_cropped_1.laz", 7415, 1), ("points/autzen_trim.laz", None, 0.3048)]
)
def test_flights_over_real_lidar_pass_under_no_point(shared_data, name, crs, unit):
    raw = pytest.importorskip("laspy").read(shared_data / name)
    points, rng = np.column_stack([raw.x, raw.y, raw.z]) * unit, np.random.default_rng(1)
    plan = KDTree(points[:, :2])
    ground = rng.choice(points[np.asarray(raw.classification) == 2], 6000)
    pads = [pad for pad in ground if points[plan.query_ball_point(pad[:2], 3), 2].max() < pad[2] + 0.5][:200]
    volume, ceiling = nk.build(nk.read(shared_data / name, crs=crs)), nk.HeightBand(None, 120)
    for start, goal in zip(pads[:100], pads[100:], strict=True):
        for end in (goal, nk.AboveGround(goal[:2], 30)):
            route = nk.plan(volume, start, end, nk.Hover(), snap=2, rules=ceiling)
            assert route.ok, route.message
            flown = route.trajectory.at_distance(np.arange(0, route.trajectory.length, 0.5)).position
            flown = flown[(np.linalg.norm(flown[:, None, :2] - [start[:2], goal[:2]], axis=2) > 1e-6).all(axis=1)]
            pairs = KDTree(flown[:, :2]).sparse_distance_matrix(plan, 0.5, output_type="ndarray")
            assert (points[pairs["j"], 2] < flown[pairs["i"], 2]).all()
    assert volume.ground(ground) == pytest.approx(ground[:, 2], abs=1.5)
    assert np.median(np.abs(volume.ground(ground) - ground[:, 2])) < 0.06


@pytest.mark.parametrize(("name", "unit"), [("delft/delft_ahn3_cropped_1.laz", 1), ("points/autzen_trim.laz", 0.3048)])
def test_real_lidar_is_solid_without_its_classes_and_so_is_any_part(shared_data, name, unit):
    raw = pytest.importorskip("laspy").read(shared_data / name)
    points, rng = np.column_stack([raw.x, raw.y, raw.z]) * unit, np.random.default_rng(0)
    assert not nk.build(points).is_free(points - (0, 0, 1.5), 0).any()
    for middle, reach in zip(rng.choice(points, 60), rng.uniform(10, 50, 60), strict=True):
        assert is_solid_below(points[within(points, (middle[:2] - reach, middle[:2] + reach))])


def test_a_mesh_of_ground_stands_in_beyond_a_scan():
    ground = nk.Mesh([(0, 0, 0), (200, 0, 0), (200, 60, 0), (0, 60, 0)], [(0, 1, 2), (0, 2, 3)])
    volume = nk.build([village()[0], ground], padding=10, headroom=40, chunk_size=16)
    places = (150, 30, 2), (150, 30, 50), (150, 30, -3), (30, 27, 10), (207, 30, 50)
    assert volume.is_free(places).tolist() == [True, True, False, False, False]


def test_no_dive_goes_under_real_soundings(shared_data):
    terrain = nk.read(shared_data / "terrain" / "bathy5m_clip.tif")
    xy = terrain.origin + (cells_of(terrain.heights.shape).reshape(-1, 2) + 0.5) * terrain.cell_size
    bed = LinearNDInterpolator(xy - xy[0], terrain.heights.ravel())
    volume = nk.build(np.column_stack([xy, terrain.heights.ravel()]), water=nk.Water())
    for ends in np.random.default_rng(0).uniform(xy[0], xy[-1], (30, 2, 2)):
        route = nk.plan(
            volume, *np.column_stack([ends, bed(ends - xy[0]) + 2]), nk.Hover(), domain="underwater", snap=3
        )
        points = route.trajectory.at_distance(np.arange(0, route.trajectory.length, 0.5)).position
        assert not (points[:, 2] - bed(points[:, :2] - xy[0]) < 0.5).any()


def test_the_real_pipe_stays_a_surface(shared_data):
    assert not is_solid_below(nk.read(shared_data / "points" / "fc_pipe.pcd").xyz)
