"""What `build` makes of its settings, and how it reports and stops."""

import subprocess
import sys
import threading

import numpy as np
import pytest
from support.worlds import box_triangles, mesh_of, quad

import navkit as nk

BALL = nk.Sphere((8, 8, 8), 5)
BOUNDS = ((0, 0, 0), (16, 16, 16))

ENDLESS_BUILD = """
import os, signal, threading, time
import numpy as np
import navkit as nk

def interrupt():
    while not any(thread.name.startswith("navkit") for thread in threading.enumerate()):
        time.sleep(0.01)
    time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
mesh = nk.Mesh(np.eye(3) * 400, np.tile([0, 1, 2], (1_000_000, 1)))
try:
    nk.build(mesh, bounds=([0] * 3, [256] * 3), chunk_size=256)
except KeyboardInterrupt:
    print("stopped", sum(thread.name.startswith("navkit") for thread in threading.enumerate()))
"""


def test_a_volume_describes_itself():
    volume = nk.build(BALL, bounds=((-1, 0, 2), (16, 16.2, 16)), radius_tiers=[2, 0.5])
    assert volume.bounds.tolist() == [[-1, 0, 2], [16, 16.2, 16]]
    assert volume.anchor.tolist() == [-1, 0, 2]
    assert (volume.shape, volume.voxel_size, volume.chunk_size) == ((34, 33, 28), 0.5, 128)
    assert (volume.radius_tiers, volume.has_hierarchy, volume.crs) == ((0.5, 2), True, None)
    assert "17 x 16.2 x 14 m" in repr(volume)
    assert 0 < nk.build(BALL, bounds=volume.bounds, hierarchy=False).nbytes < volume.nbytes


def test_a_volume_cannot_be_changed():
    volume = nk.build(BALL)
    with pytest.raises(AttributeError):
        volume.voxel_size = 1
    with pytest.raises(ValueError, match="read-only"):
        volume.bounds[0, 0] = 1


@pytest.mark.parametrize(
    ("source", "settings", "expected"),
    [
        (nk.Box((0, 0, 0), (100, 20, 10)), {}, [[0, 0, 0], [100, 20, 35]]),
        (nk.Box((0, 0, 0), (600, 2, 1)), {}, [[0, 0, 0], [600, 2, 121]]),
        (nk.Box((0, 0, 0), (2, 2, 2)), {"radius_tiers": (1, 3)}, [[0, 0, 0], [2, 2, 9]]),
        (nk.Box((0, 0, 0), (2, 2, 2)), {"padding": 1, "headroom": 2}, [[-1, -1, -1], [3, 3, 5]]),
        (mesh_of(quad((0, 0, 0), (4, 0, 0), (0, 4, 0))), {"headroom": 0}, [[0, 0, 0], [4, 4, 0.5]]),
        ([BALL, nk.Cylinder((0, 0), 1, -np.inf, np.inf)], {"headroom": 0}, [[-1, -1, 3], [13, 13, 13]]),
        (nk.Voxels(np.zeros((2, 3, 4)), (1, 1, 1)), {}, [[1, 1, 1], [3, 4, 5]]),
    ],
)
def test_default_bounds(source, settings, expected):
    assert nk.build(source, **settings).bounds.tolist() == expected


def test_a_chunk_size_is_a_power_of_two_to_within_rounding():
    assert nk.build(BALL, voxel_size=1 / 3, chunk_size=10.66667).chunk_size == 32 / 3


def test_the_digest_follows_the_content():
    def digest(source=BALL, **settings):
        return nk.build(source, **{"bounds": BOUNDS} | settings).digest

    assert digest() == digest([BALL, BALL, nk.Box((7, 7, 7), (9, 9, 9))]) == digest(bounds=((-0.0, 0, 0), BOUNDS[1]))
    others = [
        digest([BALL, nk.Box([1.2] * 3, [1.2] * 3)]),
        digest([BALL, nk.Box([-0.2] * 3, [-0.2] * 3)]),
        digest(radius_tiers=0.4),
        digest(hierarchy=False),
        digest(chunk_size=8),
        digest(bounds=((0, 0, 0), (16, 16, 15.9))),
    ]
    assert len({digest(), *others}) == len(others) + 1


def test_a_vast_empty_world_stays_small():
    volume = nk.build(BALL, bounds=((0, 0, 0), (8000, 8000, 1000)))
    assert volume.nbytes < 10e6
    assert nk.plan(volume, (1, 1, 1), (7999, 7999, 7999 / 8)).ok


@pytest.mark.parametrize("source", [BALL, mesh_of(box_triangles((2, 2, 2), (9, 9, 9)), "inside")])
def test_progress_counts_up_to_the_total_in_the_calling_thread(source):
    calls = []
    nk.build(source, bounds=BOUNDS, chunk_size=4, progress=lambda *call: calls.append((*call, threading.get_ident())))
    done, totals, threads = np.array(calls).T
    assert done.tolist() == list(range(1, totals[-1] + 1))
    assert len(done) > 20
    assert (done <= totals).all()
    assert set(threads) == {threading.get_ident()}


@pytest.mark.parametrize("progress", [True, False, None])
def test_a_short_build_shows_a_bar_only_if_asked(capsys, progress):
    nk.build(BALL, bounds=BOUNDS, chunk_size=8, progress=progress)
    out, err = capsys.readouterr()
    assert out == ""
    assert "8/8" in err if progress else err == ""


def test_an_interrupt_between_chunks_leaves_no_thread_behind():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nk.build(BALL, chunk_size=2, workers=3, progress=interrupt)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("navkit")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_build_within_a_chunk():
    """Left alone, the one chunk would take many minutes."""
    result = subprocess.run([sys.executable, "-c", ENDLESS_BUILD], capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("stopped 0\n", "")
