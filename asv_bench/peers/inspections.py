"""Inspects real structures, and scores each plan with Open3D's ray caster on the triangles.

    python -m asv_bench.peers.inspections [photos] [video] [plant] [crane] [line] [tank] [hull]

What can be seen is decided by a lattice of poses that keep the clearance from the triangles themselves, and are joined
to the flight through their neighbours. A side is exposed if it is in sight of air that is joined to the flight through
openings wider than a voxel. The exit status is 1 if a plan sees under 98% of what can be seen, or reports a coverage
that is over one point from the caster's.
"""

from __future__ import annotations

import math
import sys
from typing import NamedTuple

import numpy as np
import open3d as o3d
import trimesh
from scipy import ndimage, sparse
from scipy.spatial import KDTree

import navkit as nk

from ..benchmarks.common import DATA, timed

CAMERA = nk.Camera(fov_deg=(75, 55), pixels=(4000, 2714), pitch_deg=(-90, 70))
RADIUS, SAMPLES, LIFT, NEIGHBOURS = 0.3, 8000, 1e-3, 24


class Case(NamedTuple):
    file: str
    voxel_size: float
    spare: float
    max_range: float
    step: float  # of the lattice
    where: str = "on the ground"


CASES = {
    "plant": Case("powerplant.dae", 0.25, 1, 10, 0.7),
    "crane": Case("tower_crane.dae", 0.25, 1, 10, 0.7),
    "line": Case("powerline.dae", 0.25, 1, 10, 1),
    "tank": Case("bwt_4x3.stl", 0.025, 0.2, 2, 0.08, "inside"),  # 5 cm voxels keep poses back from the manholes
    "hull": Case("aurora_collision.stl", 0.1, 0.2, 2, 0.15, "under water"),
}


def bounds_of(mesh: nk.Mesh, case: Case) -> np.ndarray:
    low, high = mesh.bounds + np.array([[-1], [1]]) * (0 if case.where == "inside" else case.max_range)
    return np.array([(*low[:2], mesh.bounds[0, 2] if case.where == "on the ground" else low[2]), high])


def planned(mesh: nk.Mesh, case: Case, mode: str) -> tuple[float, nk.CoveragePlan]:
    bounds, is_wet = bounds_of(mesh, case), case.where == "under water"
    water = {"water": nk.Water(level=bounds[1, 2] + 1)} if is_wet else {}
    volume = nk.build(mesh, voxel_size=case.voxel_size, bounds=bounds, radius_tiers=[RADIUS + case.spare], **water)
    options = {"max_range": case.max_range, "spare": case.spare, "domain": "underwater" if is_wet else "air"}
    return timed(lambda: nk.inspect(volume, mesh, nk.Hover(radius=RADIUS), CAMERA, mode=mode, **options))


class Judge:
    """Random points on both sides of the triangles, and the lattice."""

    def __init__(self, mesh: nk.Mesh, case: Case) -> None:
        self.case, (self.low, high) = case, bounds_of(mesh, case)
        self.scene = o3d.t.geometry.RaycastingScene()
        self.scene.add_triangles(mesh.vertices.astype(np.float32), mesh.faces.astype(np.uint32))
        solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        points, faces = trimesh.sample.sample_surface(solid, SAMPLES, seed=1)[:2]
        normals = solid.face_normals[faces] * np.where(solid.face_normals[faces] @ (1, 2.1, 4.3) < 0, -1, 1)[:, None]
        rays = np.hstack([points + LIFT * normals, -normals]).astype(np.float32)
        is_top = self.scene.cast_rays(rays)["primitive_ids"].numpy() == faces  # faces that coincide count once
        points, self.normals = points[is_top], np.vstack([normals[is_top], -normals[is_top]])
        self.points = np.vstack([points, points]) + LIFT * self.normals
        low, beyond = self.low, 4 * case.step * (case.where == "inside")  # the air round an open tank
        self.low = low + case.step / 2 - (beyond, beyond, 0)
        lines = map(np.arange, self.low, high + beyond, [case.step] * 3)
        nodes = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
        self.is_in_bounds = ((nodes >= low) & (nodes <= high)).all(axis=-1)
        self.distances = self.scene.compute_distance(nodes.astype(np.float32)).numpy()

    def joined(self, clearance: float, places: np.ndarray) -> np.ndarray:
        """Tells which nodes keep the clearance, and are joined to the most of the places."""
        labels = ndimage.label(self.distances >= clearance)[0]
        cells = np.round((places - self.low) / self.case.step).astype(int).clip(0, np.array(labels.shape) - 1)
        return labels == 1 + np.bincount(labels[tuple(cells.T)])[1:].argmax()

    def aired(self, nodes: np.ndarray) -> np.ndarray:
        """Tells which points are joined to the nodes along the surface, as in a tube too narrow for the lattice."""
        width, count = self.case.voxel_size, len(self.points)
        near = self.low + self.case.step * np.argwhere(nodes & (self.distances < 2 * self.case.step))
        places = np.vstack([self.points + width * self.normals, near])
        is_over_ground = places[:count, 2] > self.low[2] - self.case.step / 2
        rows = np.flatnonzero(has_room := is_over_ground & self.is_clear(np.arange(count), places[:count]))
        rows, others = rows.repeat(NEIGHBOURS), KDTree(places).query(places[rows], NEIGHBOURS)[1].ravel()
        ways = np.linspace(places[rows], places[others], 8).astype(np.float32)
        is_open = (self.scene.compute_distance(ways).numpy() >= width / 2).all(axis=0)
        is_open &= ~self.scene.test_occlusions(np.hstack([ways[0], ways[-1] - ways[0]]), tfar=1).numpy()
        graph = sparse.coo_array((np.ones(is_open.sum()), (rows[is_open], others[is_open])), (len(places),) * 2)
        labels = sparse.csgraph.connected_components(graph, directed=False)[1]
        return has_room & np.isin(labels[:count], labels[count:])

    def is_clear(self, rows: np.ndarray, eyes: np.ndarray) -> np.ndarray:
        rays = np.hstack([self.points[rows], eyes - self.points[rows]]).astype(np.float32)
        return ~self.scene.test_occlusions(rays, tfar=1).numpy() if len(rows) else np.zeros(0, bool)

    def in_view(self, rows: np.ndarray, eyes: np.ndarray) -> np.ndarray:
        offsets = eyes - self.points[rows]
        lengths = np.linalg.norm(offsets, axis=-1)
        return (lengths <= self.case.max_range) & ((offsets * self.normals[rows]).sum(axis=-1) >= lengths / 2)

    def seen_by(self, poses: nk.Photos) -> np.ndarray:
        is_seen, (wide, high) = np.zeros(len(self.points), bool), np.tan(np.radians(CAMERA.fov_deg) / 2)
        for eye, heading, pitch in zip(poses.position, *np.radians([poses.heading_deg, poses.pitch_deg]), strict=True):
            ahead = np.array([np.sin(heading) * np.cos(pitch), np.cos(heading) * np.cos(pitch), np.sin(pitch)])
            right = np.array([np.cos(heading), -np.sin(heading), 0])
            rows = np.flatnonzero(~is_seen & (np.abs(self.points[:, 0] - eye[0]) <= self.case.max_range))
            depth, across, up = ((self.points[rows] - eye) @ np.array([ahead, right, np.cross(right, ahead)]).T).T
            rows = rows[(np.abs(across) <= depth * wide) & (np.abs(up) <= depth * high)]
            rows = rows[self.in_view(rows, eye)]
            is_seen[rows] = self.is_clear(rows, eye)
        return is_seen

    def seen_from(self, nodes: np.ndarray, wanted: np.ndarray, by_camera: bool) -> np.ndarray:
        """Tells which wanted points any node in range sees: by the camera's rules, or else at any angle."""
        reach = math.ceil(self.case.max_range / self.case.step) + 1
        ball = np.indices((2 * reach + 1,) * 3).reshape(3, -1).T - reach
        ball = np.random.default_rng(0).permutation(ball[np.linalg.norm(ball, axis=1) <= reach])
        is_seen, own = np.zeros_like(wanted), np.round((self.points - self.low) / self.case.step).astype(int)
        low, high = (each(np.argwhere(nodes), axis=0) for each in (np.min, np.max))
        wanted = wanted & ((low - reach <= own) & (own <= high + reach)).all(axis=1)
        nodes = np.pad(nodes, reach + 2)
        for offsets in np.array_split(ball, len(ball) // 100) if by_camera else np.split(ball[:1000], 20):
            rows = np.flatnonzero(wanted & ~is_seen)
            cells, rows = (own[rows, None] + offsets).reshape(-1, 3), rows.repeat(len(offsets))
            is_node = nodes[tuple((cells + reach + 2).T)]
            rows, eyes = rows[is_node], self.low + cells[is_node] * self.case.step
            rays = self.points[rows] - eyes
            is_kept = (rays * self.normals[rows]).sum(axis=1) < 0
            if by_camera:
                elevations = np.degrees(np.arctan2(rays[:, 2], np.hypot(*rays[:, :2].T)))
                is_kept = self.in_view(rows, eyes) & (elevations <= CAMERA.pitch_deg[1] + CAMERA.fov_deg[1] / 2)
            is_seen[rows[is_kept][self.is_clear(rows[is_kept], eyes[is_kept])]] = True
        return is_seen


def scored(judge: Judge, plan: nk.CoveragePlan) -> tuple[float, float]:
    """Returns the shares that the plan sees: of what can be seen, and of the exposed surface."""
    poses = plan.photos if len(plan.photos) else plan.camera(np.arange(0, plan.route.trajectory.duration, 0.1))
    is_seen = judge.seen_by(poses)
    air, free = (judge.joined(each, poses.position) for each in (judge.case.step / 2, RADIUS + judge.case.spare))
    is_exposed = is_seen | judge.aired(air)
    is_exposed |= judge.seen_from(air, ~is_exposed, by_camera=False)
    is_seeable = is_seen | judge.seen_from(free & judge.is_in_bounds, is_exposed & ~is_seen, by_camera=True)
    return is_seen.sum() / is_seeable.sum(), is_seen.sum() / is_exposed.sum()


def main(words: list[str]) -> int:
    is_met = True
    for name in [word for word in CASES if word in words] or CASES:
        mesh = nk.read(DATA / "meshes" / CASES[name].file)
        judge = Judge(mesh, CASES[name])
        for mode in [word for word in ("photos", "video") if word in words] or ("photos", "video"):
            seconds, plan = planned(mesh, CASES[name], mode)
            share, coverage = scored(judge, plan) if plan.route.ok else (0, 0)
            is_met &= plan.ok and share >= 0.98 and abs(plan.coverage - coverage) <= 0.01
            print(f"{name}, {mode}, in {seconds:.1f} s: {plan.message}")
            print(f"  Open3D: {share:.2%} of what can be seen, and {coverage:.2%} against {plan.coverage:.2%}")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
