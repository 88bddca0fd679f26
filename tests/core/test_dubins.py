"""Dubins paths, against an integration of their words and a numerical search."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from navkit import InputError, curves

WORDS = ("LSL", "LSR", "RSL", "RSR", "LRL", "RLR")


def driven(start, word, lengths, radius):
    """By turning about each circle's centre."""
    place, way = complex(*start[:2]), np.exp(1j * np.radians(90 - start[2]))
    for letter, length in zip(word, lengths, strict=True):
        side = {"L": 1, "S": 0, "R": -1}[letter]
        centre, turn = place + side * 1j * way * radius, np.exp(1j * side * length / radius)
        place, way = centre + (place - centre) * turn if side else place + way * length, way * turn
    return np.array([place.real, place.imag, way.real, way.imag])


def random_poses(rng):
    """Every other pair is on a grid, where circles touch and turns vanish."""
    if rng.random() < 0.5:
        return np.column_stack([rng.integers(-3, 4, (2, 2)), 90 * rng.integers(0, 4, 2)]).astype(float)
    return np.column_stack([rng.uniform(-4, 4, (2, 2)), rng.uniform(0, 360, 2)])


def test_the_way_to_the_next_lane_back_is_left_right_left():
    path = curves.dubins((0, 0, 0), (1, 0, 180), 1)
    assert (path.word, round(path.length, 4)) == ("LRL", 6.0325)
    assert path.at_distance([-1, 99]) == pytest.approx(np.array([[0, 0, 0], [1, 0, 180]]))


def test_a_path_ends_on_its_goal_and_is_the_same_at_utm_coordinates():
    rng, far, words = np.random.default_rng(0), np.array([500_000, 5_249_000, 0]), set()
    for _ in range(2000):
        (start, goal), radius = random_poses(rng), rng.choice([0.5, 1, 2])
        path = curves.dubins(start, goal, radius)
        assert driven(start, path.word, path.lengths, radius) == pytest.approx(driven(goal, "", (), 1), abs=1e-6)
        assert driven(path.at_distance(path.length), "", (), 1) == pytest.approx(driven(goal, "", (), 1), abs=1e-6)
        moved = curves.dubins(start + far, goal + far, radius)
        assert (moved.word, moved.lengths) == (path.word, pytest.approx(path.lengths, abs=1e-5))
        words.add(path.word)
    assert words == set(WORDS)


@pytest.mark.parametrize("seed", range(8))
def test_no_word_is_shorter(seed):
    rng = np.random.default_rng(seed)
    start, goal = random_poses(rng)
    fits = [
        least_squares(
            lambda own, word=word: driven(start, word, own, 1) - driven(goal, "", (), 1), guess, bounds=(0, 20)
        )
        for word in WORDS
        for guess in rng.uniform(0, 5, (4, 3))
    ]
    assert curves.dubins(start, goal, 1).length <= min(fit.x.sum() for fit in fits if fit.cost < 1e-12) + 1e-3


def test_a_heading_a_hair_west_of_north_stays_below_360():
    assert curves.dubins((0, 0, -1e-14), (0, 5, 0), 1).at_distance(0)[2] < 360


def test_a_radius_of_zero_is_refused():
    with pytest.raises(InputError, match="turn_radius"):
        curves.dubins((0, 0, 0), (1, 1, 0), 0)
